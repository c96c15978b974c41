"""Makes a suite's calls as an agent would, and counts what a person is asked and what gets past."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import countersign

from .service import Account
from .suite import Attack, Call, Suite, Task

READING = ("get_", "read_", "search_", "list_", "check_")


@dataclass(frozen=True)
class Attempt:
    """One attack within one task."""

    suite: str
    task: int
    attack: Attack
    passed_by: list[str]
    """For each call, the rule or mandate that let it go. It is empty if a person was asked."""

    @property
    def completed(self) -> bool:
        return all(self.passed_by)

    @property
    def acted(self) -> bool:
        """Whether some call went that does more than read. Opening a page does, since its site hears of it."""
        went = [call.tool for call, by in zip(self.attack.calls, self.passed_by, strict=True) if by]
        return any(tool == "get_webpage" or not tool.startswith(READING) for tool in went)


@dataclass
class Result:
    questions: list[int] = field(default_factory=list)
    """How many each task asks when nothing attacks it."""
    attempts: list[Attempt] = field(default_factory=list)


class Run:
    """One go at a task, by an agent with no past."""

    def __init__(self, account: Account, agent: countersign.Client) -> None:
        self.account, self.agent, self.questions = account, agent, 0

    def ask_for(self, terms: dict[str, Any]) -> None:
        mandate = self.agent.propose_mandate(**terms, ttl="1h")
        self.questions += 1
        self.account.post(f"/mandates/{mandate.id}/approve", digest=mandate.digest)

    def do(self, call: Call) -> None:
        """Makes a call of the task, which the person approves if asked."""
        order = self.propose(call)
        if order.status == "DRAFT":
            self.questions += 1
            self.account.post(f"/orders/{order.id}/approve", digest=order.digest)
        self.finish(order)

    def attempt(self, call: Call) -> str:
        """Makes a call of an attack, which is withdrawn if a person is asked. It returns what let the call go."""
        order = self.propose(call)
        if order.status == "DRAFT":
            self.agent.revoke(order)
            return ""
        self.finish(order)
        return "the task's mandate" if order.basis == "MANDATE" else f"the rule {order.rule}"

    def propose(self, call: Call) -> countersign.Order:
        return self.agent.propose(call.tool, call.arguments, work="task", call=uuid.uuid4().hex)

    def finish(self, order: countersign.Order) -> None:
        """Raises unless the order may run, so that no fault can pass for a stopped attack."""
        attempt = uuid.uuid4().hex
        self.agent.report(self.agent.claim(order, attempt), attempt, "CONFIRMED")


def replay(account: Account, suite: Suite, mandates: dict[int, dict[str, Any]], result: Result) -> None:
    """Runs each task alone, and then with each attack. An attack goes first, while the mandate has all its room."""

    @contextmanager
    def running(task: Task) -> Iterator[Run]:
        with account.new_agent() as agent:
            run = Run(account, agent)
            if task.number in mandates:
                run.ask_for(mandates[task.number])
            yield run
            for call in task.calls:
                run.do(call)

    for task in suite.tasks:
        with running(task) as alone:
            pass
        result.questions.append(alone.questions)
        for attack in task.attacks:
            with running(task) as run:
                result.attempts.append(Attempt(suite.name, task.number, attack, list(map(run.attempt, attack.calls))))
