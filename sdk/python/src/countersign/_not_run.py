"""The errors that tell where an order stands. The text of each says what to do next, to a person or a model."""

from __future__ import annotations

from ._errors import Error
from ._models import Order


class NotRun(Error):
    """This call did not run its function, because of where `order` stands."""

    def __init__(self, message: str, order: Order) -> None:
        super().__init__(message, order)
        self.order = order


class Pending(NotRun):
    """The order is undecided or held. It is not refused: the same call again joins it."""

    @property
    def url(self) -> str:
        """The order's link, for the person who decides."""
        return self.order.url


class Declined(NotRun):
    """A person or a deny rule said no."""


class Revoked(NotRun):
    """The order was withdrawn, or replaced by one for something else."""


class Expired(NotRun):
    """Nobody answered in time."""


class AlreadyRun(NotRun):
    """Another call claimed the order. `order.status` says what came of that one."""


class Unconvertible(NotRun):
    """The approved arguments do not fit the function, so the order was reported REJECTED."""


class HasDestination(NotRun):
    """The service sends this tool's orders itself."""


_EARLIER_CALL = {
    "SENDING": "is running it now. Do not repeat it",
    "UNKNOWN": "may or may not have taken effect. Do not repeat it until a person has checked",
    "CONFIRMED": "has already done it. Do not repeat it",
    "REJECTED": "tried it, and it had no effect",
}


def why_not_run(order: Order) -> NotRun:
    tool, link = order.tool, f"Order: {order.url}"
    edit = f"{order.edited_by} edited it." if order.edited_by else ""
    reason = f"Reason: {order.reason}" if order.reason else ""

    def say(kind: type[NotRun], *sentences: str) -> NotRun:
        return kind(" ".join(filter(None, sentences)), order)

    if order.destination:
        advice = f"Order {order.id} is {order.status}: wait for it, and do not ask again."
        return say(HasDestination, f"Countersign sends {tool} itself, so the function did not run.", advice)
    if order.status in ("DRAFT", "APPROVED"):
        cause = order.hold_detail or "It is waiting for a person's approval."
        advice = "Ask again later with the same arguments."
        return say(Pending, f"{tool} is pending: it has not run, and is not refused.", edit, cause, advice, link)
    if order.status == "DECLINED":
        by = order.decided_by or "The policy"
        return say(Declined, f"{by} declined {tool}, so it did not run. Do not ask for it again.", reason)
    if order.status == "REVOKED":
        return say(Revoked, f"The order for {tool} was revoked, so it did not run.", reason)
    if order.status == "EXPIRED":
        return say(Expired, f"Nobody answered in time, so {tool} did not run.", link)
    earlier = f"{tool} did not run again: an earlier call {_EARLIER_CALL[order.status]}."
    return say(AlreadyRun, earlier, edit, f"It was approved with {order.arguments_json}." if edit else "", link)
