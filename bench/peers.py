"""Measures approved orders a second on Countersign and its peers, one after another. Run `make bench-peers`."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from statistics import median

import on_ctrlrun
import on_langgraph
import on_postgres

SQLITE_NOTE = (
    "a transaction a step in process, WAL, synchronous=FULL.\n"
    "  It checks no token, schema or rule, and signs and chains nothing."
)


def counts(text: str) -> list[int]:
    numbers = [int(part) for part in text.split(",")]
    if min(numbers) < 1:
        raise ValueError(text)
    return numbers


def read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--countersign", default="bin/countersign", help="the program to measure")
    parser.add_argument("--seconds", type=float, default=2, help="for each case; pgbench rounds it up")
    parser.add_argument("--runs", type=int, default=5, help="how often to measure them all, for medians")
    parser.add_argument("--callers", type=counts, default="1,8,64,256", help="for Countersign, SQLite and PostgreSQL")
    parser.add_argument("--threads", type=counts, default="1,8", help="the callers of the Python libraries")
    parser.add_argument("--dir", help="a directory on the disk to measure, which every user may enter")
    flags = parser.parse_args()
    if flags.runs < 1:
        parser.error("--runs must be 1 or more")
    return flags


@contextmanager
def scratch(flags: argparse.Namespace):
    with tempfile.TemporaryDirectory(prefix="peers-", dir=flags.dir) as folder:
        yield Path(folder).resolve()


def countersign(flags: argparse.Namespace):
    names = {"process": "Countersign in process", "http": "Countersign over HTTP", "sqlite": "SQLite"}
    command = [flags.countersign, "bench", "--json", "--runs=1", "--modes", ",".join(names), "--dir", flags.dir or ""]
    command += ["--duration", f"{flags.seconds}s", "--callers", ",".join(map(str, flags.callers))]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    for case in json.loads(done.stdout)["median"]["cases"]:
        yield names[case["mode"]], case["callers"], case["orders_per_second_with_views"]


def postgres(flags: argparse.Namespace):
    programs = on_postgres.find_programs()
    if not programs:
        print("PostgreSQL is not measured: install its server, or put initdb on PATH.")
        return
    with scratch(flags) as folder:
        yield from on_postgres.measure(programs, folder, flags.callers, flags.seconds)


def library(flags: argparse.Namespace, package: str, shop):
    for threads in flags.threads:
        bought: list[str] = []
        with scratch(flags) as folder, shop(folder, bought) as order:
            order("warm-up")
            finished, elapsed = drive(order, threads, flags.seconds)
        if sorted(bought) != sorted([*finished, "warm-up"]):
            raise SystemExit(f"{package} did not buy each order once")
        yield f"{package} {version(package)}", threads, len(finished) / elapsed


def drive(order, threads: int, seconds: float) -> tuple[list[str], float]:
    finished: list[str] = []

    def call(_: int) -> None:
        while time.monotonic() - began < seconds:
            work = uuid.uuid4().hex
            order(work)
            finished.append(work)

    began = time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(call, range(threads)))
    return finished, time.monotonic() - began


def measure_all(flags: argparse.Namespace) -> dict[tuple[str, int], float]:
    peers = (
        countersign(flags),
        postgres(flags),
        library(flags, "ctrlrun", on_ctrlrun.shop),
        library(flags, "langgraph", on_langgraph.shop),
    )
    return {(name, callers): rate for cases in peers for name, callers, rate in cases}


def baseline(run: dict[tuple[str, int], float]) -> float:
    return max(rate for (name, _), rate in run.items() if name == "SQLite")


def main() -> None:
    flags = read_flags()
    runs = []
    for number in range(1, flags.runs + 1):
        print(f"Run {number} of {flags.runs}", file=sys.stderr, flush=True)
        runs.append(measure_all(flags))
    print(f"{'':<26}{'CALLERS':>8}{'ORDERS/S':>10}{'RATIO':>9}")
    for case in runs[0]:
        rate, ratio = median(run[case] for run in runs), median(run[case] / baseline(run) for run in runs)
        print(f"{case[0]:<26}{case[1]:>8}{rate:>10.0f}{ratio:>9.2f}")
    print("\nThe figures are medians. RATIO is to the best of SQLite in the same run.")
    print("Countersign: every write synced and every check on. The time includes the views' catching up.")
    print(f"SQLite: {SQLITE_NOTE}\nPostgreSQL: {on_postgres.NOTE}")
    print(f"ctrlrun: {on_ctrlrun.NOTE}\nlanggraph: {on_langgraph.NOTE}")
    print("The callers of those two are threads of one Python process.")


if __name__ == "__main__":
    main()
