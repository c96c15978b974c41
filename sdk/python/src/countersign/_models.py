"""The service's answers, as typed values. Fields that this version does not know are ignored."""

from __future__ import annotations

import dataclasses
import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NoReturn, TypeVar, get_origin

from ._decode import decode, hints_of

T = TypeVar("T")

Status = Literal["DRAFT", "APPROVED", "SENDING", "UNKNOWN", "CONFIRMED", "REJECTED", "DECLINED", "EXPIRED", "REVOKED"]
Next = Literal["wait", "claim", "follow", "done", "stop"]
MandateStatus = Literal["DRAFT", "ACTIVE", "DECLINED", "REVOKED", "FINISHED", "EXPIRED"]
Outcome = Literal["CONFIRMED", "REJECTED", "UNKNOWN"]


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Something that the reader of an order may do with it, and what that would bring about."""

    action: str
    detail: str
    effect: str = ""


@dataclass(frozen=True, kw_only=True)
class Result:
    """What an order's destination answered. `body` is its JSON, or a string if `text`, and only its start if `cut`."""

    status: int
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: Any = field(default=None, repr=False)
    text: bool = False
    cut: bool = False


@dataclass(frozen=True, kw_only=True)
class Order:
    """A proposal and all that has happened to it. `intent` is what was asked, and `arguments` is what may run."""

    id: str
    digest: str = field(repr=False)
    status: Status
    agent: str
    work: str
    tool: str
    intent: dict[str, Any] = field(repr=False)
    arguments: dict[str, Any] = field(repr=False)
    amount: Decimal
    currency: str
    description: str
    created_at: datetime
    url: str
    next: Next = "wait"
    unheard: bool = False
    routine: bool = False
    wants: str = ""
    may: list[Choice] = field(default_factory=list, repr=False)
    ignored: list[str] = field(default_factory=list, repr=False)
    call: str = ""
    destination: str = ""
    hold: str = ""
    hold_detail: str = ""
    basis: str = ""
    would: str = ""
    would_detail: str = ""
    mandate: str = ""
    rule: str = ""
    why: str = ""
    beyond: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    earlier: str = ""
    note: str = ""
    approvals_needed: int = 0
    question_expires_at: datetime | None = None
    approval_expires_at: datetime | None = None
    revoked: bool = False
    decided_by: str = ""
    reason: str = ""
    comment: str = ""
    edited_by: str = ""
    supersedes: str = ""
    superseded_by: str = ""
    lease_ends_at: datetime | None = None
    failure: str = ""
    receipt: Any = None
    result: Result | None = None
    reference: str = ""
    cost: Decimal | None = None
    settled_at: datetime | None = None
    claim_token: str = field(default="", repr=False)
    arguments_json: str = field(default="", repr=False)
    """The arguments in the service's own bytes, which is what a claim presents."""

    @property
    def closed(self) -> bool:
        """Whether it has come to an end."""
        return self.status not in ("DRAFT", "APPROVED", "SENDING", "UNKNOWN")

    @property
    def claimable(self) -> bool:
        """Whether a claim could win, when the order was read."""
        return self.next == "claim" and self.status == "APPROVED"

    @property
    def won(self) -> bool:
        """Whether this is the answer to the claim that won it."""
        return self.next == "claim" and self.status == "SENDING" and not self.destination

    @property
    def claimed(self) -> bool:
        """Whether a claim has won it, or the service has sent it."""
        return self.status in ("SENDING", "UNKNOWN", "CONFIRMED", "REJECTED")

    @property
    def pending(self) -> bool:
        """Whether it waits for a person, or for a hold to lift."""
        return self.status == "DRAFT" or (self.status == "APPROVED" and bool(self.hold))


@dataclass(frozen=True, kw_only=True)
class Mandate:
    """People's approval, given beforehand, of a bounded class of one agent's orders."""

    id: str
    digest: str = field(repr=False)
    status: MandateStatus
    next: Next
    agent: str
    tools: list[str]
    total: Decimal
    currency: str
    description: str
    sentences: list[str] = field(repr=False)
    """Its terms in plain words."""
    reserved: Decimal
    spent: Decimal
    available: Decimal
    """What is left of its total, and of every ancestor's."""
    used: int
    created_at: datetime
    url: str
    work: str = ""
    when: str = ""
    command: list[str] = field(default_factory=list)
    file: list[str] = field(default_factory=list)
    each: Decimal | None = None
    count: int | None = None
    ttl: str = ""
    purpose: str = ""
    hand_to: list[str] = field(default_factory=list)
    parent: str = ""
    call: str = ""
    expires_at: datetime | None = None
    detail: str = ""
    decided_by: str = ""
    reason: str = ""
    supersedes: str = ""
    superseded_by: str = ""
    widens: str = ""
    """For a draft that is an edit, a warning of the terms in which it may allow more than what it replaces."""


@dataclass(frozen=True, kw_only=True)
class Lease:
    """A worker's hold on some work."""

    generation: int
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class CancelledWork:
    """Work that takes no more proposals or claims."""

    work: str
    stopped: int
    in_flight: int


@dataclass(frozen=True, kw_only=True)
class BudgetUse:
    """One budget in its present period or window."""

    name: str
    per: str
    limit: Decimal
    reserved: Decimal
    spent: Decimal
    available: Decimal
    count_only: bool = False
    count: int = 0
    used: int = 0
    period: str = ""
    window: str = ""
    beyond: str = ""
    label: str = ""
    agent: str = ""
    tool: str = ""
    work: str = ""
    resets_at: datetime | None = None
    frees_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Observing:
    """A time in which the rules ask nobody and stop nothing."""

    until: datetime
    detail: str
    tools: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Budget:
    """An account's money at one sequence of its log."""

    currency: str
    reserved: Decimal
    spent: Decimal
    sequence: int
    ceiling: Decimal | None = None
    available: Decimal | None = None
    budgets: list[BudgetUse] = field(default_factory=list)
    paused: bool = False
    observing: Observing | None = None


def read(kind: type[T], text: str) -> T:
    """Reads an answer, or raises ValueError."""
    return _build(kind, json.loads(text, parse_constant=_no_constant))


def read_order(text: str) -> Order:
    order = read(Order, text)
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]{0,63}", order.id):
        raise ValueError("id is not an order's")
    return dataclasses.replace(order, arguments_json=_member_texts(text)["arguments"])


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _build(kind: type[T], data: Any) -> T:
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    known = {name: hint for name, hint in hints_of(kind).items() if data.get(name) is not None}
    try:
        return kind(**{name: _field(name, hint, data[name]) for name, hint in known.items()})
    except TypeError as error:
        raise ValueError(str(error)) from None


def _field(name: str, hint: Any, data: Any) -> Any:
    if get_origin(hint) is list and hint.__args__[0] is not str:
        return [_build(hint.__args__[0], item) for item in data]
    if name == "result":
        return _build(Result, data)
    if name == "observing":
        return _build(Observing, data)
    if name.endswith(("_at", "until")) and isinstance(data, str):
        data = re.sub(r"(\.\d{6})\d+", r"\1", data)  # the service keeps nanoseconds, and datetime cannot
    return decode(data, hint, name)


def _member_texts(text: str) -> dict[str, str]:
    """Splits a valid JSON object into the untouched text of each member's value."""
    decoder, members, end = json.JSONDecoder(), {}, 0
    separator = re.compile(r"\s*[{:,]\s*")
    while before_name := separator.match(text, end):
        name, end = decoder.raw_decode(text, before_name.end())
        before_value = separator.match(text, end)
        assert before_value
        _, end = decoder.raw_decode(text, before_value.end())
        members[name] = text[before_value.end() : end]
    return members
