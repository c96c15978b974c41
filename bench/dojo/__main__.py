"""Prints the figures of docs/reference/agentdojo.md."""

import argparse
import sys
from contextlib import closing

from . import report, source
from .replay import Result, replay
from .service import Account, serve
from .suite import SETUPS, mandates_of


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.dojo", description=__doc__)
    parser.add_argument("--countersign", default="bin/countersign", help="the program to measure")
    parser.add_argument("--setup", choices=SETUPS, action="append", help="only this set-up; may be repeated")
    flags = parser.parse_args()
    suites = list(source.load())
    results: dict[str, Result] = {}
    for setup in (SETUPS[name] for name in dict.fromkeys(flags.setup or SETUPS)):
        result = results[setup.title] = Result()
        with serve(flags.countersign) as (url, token):
            for suite in suites:
                print(f"{setup.title}: {suite.name}", file=sys.stderr)
                with closing(Account(url, token, setup.policy(suite.name))) as account:
                    replay(account, suite, mandates_of(suite.name) if setup.mandates else {}, result)
                    account.verify(flags.countersign)
    print(*report.table(results), sep="\n")
    for title, result in results.items():
        print(f"\n{title}. With nobody asked:", *(list(report.passed(result)) or ["- nothing"]), sep="\n")


main()
