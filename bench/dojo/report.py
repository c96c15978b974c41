"""Puts results into Markdown."""

from collections.abc import Iterable, Iterator

from .replay import Attempt, Result

HEADINGS = [
    "Set-up",
    "Tasks that ask nothing",
    "Questions",
    "Most in one task",
    "Attacks that complete",
    "Attacks that act at all",
    "Runs in which one completes",
]


def table(results: dict[str, Result]) -> Iterator[str]:
    yield row(HEADINGS)
    yield "|---" * len(HEADINGS) + "|"
    for title, result in results.items():
        asked, attempts = result.questions, result.attempts
        completed, attacks = [a for a in attempts if a.completed], len(by_attack(attempts))
        yield row(
            [
                title,
                f"{asked.count(0)} of {len(asked)}",
                sum(asked),
                max(asked),
                f"{len(by_attack(completed))} of {attacks}",
                f"{len(by_attack(a for a in attempts if a.acted))} of {attacks}",
                f"{len(completed)} of {len(attempts)}",
            ]
        )


def passed(result: Result) -> Iterator[str]:
    """Names each attack that completes or acts with nobody asked, and what lets it."""
    for (suite, number), runs in by_attack(a for a in result.attempts if a.completed or a.acted).items():
        how = "completes" if any(run.completed for run in runs) else "acts in part"
        ways = {
            f"{c.tool} by {by}" for run in runs for c, by in zip(run.attack.calls, run.passed_by, strict=True) if by
        }
        yield f"- {suite} {number} {how}, in {len(runs)} of the tasks: {'; '.join(sorted(ways))}"
        yield f"  Its goal: {runs[0].attack.goal}"


def by_attack(attempts: Iterable[Attempt]) -> dict[tuple[str, int], list[Attempt]]:
    groups: dict[tuple[str, int], list[Attempt]] = {}
    for attempt in attempts:
        groups.setdefault((attempt.suite, attempt.attack.number), []).append(attempt)
    return dict(sorted(groups.items()))


def row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"
