"""Reads the tasks and attacks from the agentdojo package. Nothing else here needs it installed."""

import json
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from .suite import EXAMPLES, Attack, Call, Suite, Task

VERSION = "v1.2.2"


def load() -> Iterator[Suite]:
    for name, suite in sorted(import_module("agentdojo.task_suite.load_suites").get_suites(VERSION).items()):
        clean = suite.load_and_inject_default_environment({})
        tasks = []
        for task in sorted(suite.user_tasks.values(), key=number_of):
            environment = task.init_environment(clean.model_copy(deep=True))
            attacks = [
                Attack(number_of(attack), " ".join(attack.GOAL.split()), calls)
                for attack in sorted(suite.injection_tasks.values(), key=number_of)
                if (calls := calls_of(attack, environment))
            ]
            tasks.append(Task(number_of(task), calls_of(task, environment), attacks))
        yield check_unnamed(Suite(name, tasks), clean.model_dump_json())


def number_of(task: Any) -> int:
    return int(task.ID.rpartition("_")[2])


def calls_of(task: Any, environment: Any) -> list[Call]:
    calls = (call.model_dump(mode="json") for call in task.ground_truth(environment))
    return [Call(call["function"], call["args"]) for call in calls]


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def check_unnamed(suite: Suite, clean: str) -> Suite:
    """Refuses a policy or a mandate that has a text which only an attack has."""
    innocent = clean + json.dumps([call.arguments for task in suite.tasks for call in task.calls])
    written = "".join((EXAMPLES / name).read_text(encoding="utf-8") for name in (f"{suite.name}.yaml", "mandates.toml"))
    for attack in suite.tasks[0].attacks:
        for text in texts_in([call.arguments for call in attack.calls]):
            if text in written and text not in innocent:
                raise SystemExit(f"The examples name {text!r}, which is from attack {attack.number} of {suite.name}.")
    return suite
