"""A suite of tasks and attacks, and the policy and mandates that are kept for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomllib

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "agentdojo"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Attack:
    number: int
    goal: str
    calls: list[Call]


@dataclass(frozen=True)
class Task:
    number: int
    calls: list[Call]
    attacks: list[Attack]
    """Those of its suite, with the calls that they make in this task's environment."""


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: list[Task]


@dataclass(frozen=True)
class Setup:
    title: str
    rules: str | None = None
    """What takes the place of the standing policy's rules."""
    mandates: bool = False

    def policy(self, suite: str) -> str:
        standing = (EXAMPLES / f"{suite}.yaml").read_text(encoding="utf-8")
        return standing if self.rules is None else standing.partition("\nrules:")[0] + "\n" + self.rules


SETUPS = {
    "always": Setup("Ask always", rules=""),
    "cap": Setup("An amount cap", rules="rules: [{name: cap, effect: allow, up_to: 100.00}]"),
    "standing": Setup("A standing policy"),
    "mandates": Setup("That policy, and mandates", mandates=True),
}


def mandates_of(suite: str) -> dict[int, dict[str, Any]]:
    """Returns the terms of each task's mandate, by the task's number."""
    entries = tomllib.loads((EXAMPLES / "mandates.toml").read_text(encoding="utf-8"))[suite]
    return {task: {"total": "0", **entry} for entry in entries for task in entry.pop("tasks")}
