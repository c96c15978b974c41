"""The flows that take several requests: waiting for an order, and running a function under its claim."""

from __future__ import annotations

import logging
import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from . import _errors as errors
from ._api import API, Flow, Intent, Invoke, Shield, Sleep, transient
from ._context import Admission, Scope
from ._encode import same
from ._models import Order, Outcome

DEFAULT_WAIT = 300.0
LONGEST_POLL = 25.0  # under the idle timeout of most proxies
BREATH = 0.2  # between tries that came to nothing, so that a service which answers at once is not hammered

log = logging.getLogger("countersign")


@dataclass(frozen=True)
class Job:
    """A call to run. `bind` fits approved arguments to the function without calling it."""

    intent: Intent
    bind: Callable[[dict[str, Any]], Callable[[], Any]]
    wait: float | None
    on_edit: Callable[[Any, Order], Any] | None


def wait(api: API, order: Order | str, timeout: float | None) -> Flow[Order]:
    deadline = _deadline(timeout)
    order = yield from _follow(api, (yield from api.get(order)), None)
    while not (order.closed or order.claimable) and time.monotonic() < deadline:
        order = yield from _poll(api, order, deadline)
    return order


def run(api: API, job: Job) -> Flow[Any]:
    order, attempt = yield from _win(api, job.intent, _deadline(job.wait))
    admission = Admission(order)
    try:
        function = job.bind(order.arguments)
    except Exception as error:
        yield Shield(_report(api, admission, attempt, "REJECTED"))
        message = f"{order.tool} did not run, because its approved arguments do not fit it: {error}"
        raise errors.Unconvertible(message, order) from error
    try:
        result = yield Invoke(function, admission)
    except GeneratorExit:
        raise
    except BaseException as error:
        yield Shield(_report(api, admission, attempt, _outcome_of(error)))
        raise
    yield Shield(_report(api, admission, attempt, "CONFIRMED"))
    return job.on_edit(result, order) if job.on_edit and order.edited_by else result


def _outcome_of(error: BaseException) -> Outcome:
    """Uses a NoEffect up, since it says nothing of a guarded call around this one, which may have acted."""
    if not isinstance(error, errors.NoEffect) or vars(error).get("_reported"):
        return "UNKNOWN"
    vars(error)["_reported"] = True
    return "REJECTED"


def _deadline(seconds: float | None) -> float:
    return math.inf if seconds is None else time.monotonic() + seconds


def _win(api: API, intent: Intent, deadline: float) -> Flow[tuple[Order, str]]:
    """Proposes, and returns only with a won claim."""
    order = yield from _propose(api, intent)
    while True:
        _refuse_destination(order)  # an edit may have gained one
        if order.claimable:
            try:
                return order, (yield from _claim(api, order, intent.scope))
            except (errors.Held, errors.NotEligible, errors.AlreadyClaimed) as refusal:
                refused = order.id
                order = yield from _follow(api, (yield from api.get(order)), order.intent)
                barred = isinstance(refusal, errors.NotEligible) and order.id == refused  # its own work is cancelled
                if order.claimable and (barred or time.monotonic() >= deadline):
                    raise
                if order.claimable:
                    yield Sleep(BREATH)
        elif not order.pending or time.monotonic() >= deadline:
            raise _not_run(order)
        else:
            order = yield from _poll(api, order, deadline)
            if order.pending and order.hold == "stale" and not order.edited_by:
                order = yield from _propose(api, intent)  # a repeat takes the new price


def _refuse_destination(order: Order) -> None:
    if order.destination:
        raise errors.HasDestination(
            f"Countersign sends {order.tool} itself, so the function did not run. "
            f"Order {order.id} is {order.status}: wait for it, and do not ask again.",
            order,
        )


def _propose(api: API, intent: Intent) -> Flow[Order]:
    order = yield from api.propose(intent)
    _refuse_destination(order)
    if not order.claim_token:
        raise errors.BadAnswer(f"Order {order.id} came without a claim token, so the function did not run.")
    return (yield from _follow(api, order, intent.arguments))


def _poll(api: API, order: Order, deadline: float) -> Flow[Order]:
    """Waits once. An outage is waited out, since the order outlives it."""
    try:
        latest = yield from api.get(order, min(LONGEST_POLL, deadline - time.monotonic()))
        latest = yield from _follow(api, replace(latest, edited_by=order.edited_by), order.intent)
    except errors.Error as error:
        if not transient(error) or time.monotonic() >= deadline:
            raise
        latest = order
    if not (latest.closed or latest.claimable):
        yield Sleep(max(0, min(BREATH, deadline - time.monotonic())))
    return latest


def _follow(api: API, order: Order, asked: dict[str, Any] | None) -> Flow[Order]:
    """Follows edits and new prices, but not a replacement in which the agent asked for something else.

    A closed order shows its private values as hashes, so `asked` is the intent as it was while the order was open.
    """
    seen = {order.id}
    while order.status == "REVOKED" and order.superseded_by:
        later = yield from api.get(order.superseded_by)
        if later.id in seen or later.tool != order.tool:
            raise errors.BadAnswer(f"Order {later.id} cannot be the replacement of order {order.id}.")
        if not (later.edited_by or same(later.intent, order.intent) or same(later.intent, asked)):
            break
        seen.add(later.id)
        asked = later.intent if later.edited_by else asked
        order = replace(later, claim_token=order.claim_token, edited_by=later.edited_by or order.edited_by)
    return order


def _claim(api: API, order: Order, scope: Scope) -> Flow[str]:
    attempt = secrets.token_hex(16)
    try:
        yield from api.claim(order, attempt, scope.generation, scope.work)
    except GeneratorExit:
        raise
    except BaseException:
        yield Shield(_give_back(api, order, attempt))
        raise
    return attempt


def _give_back(api: API, order: Order, attempt: str) -> Flow[None]:
    """Releases a claim that may have won unheard. If it did not win, the service refuses this."""
    with suppress(errors.Error):
        yield from api.report(order, attempt, "REJECTED")


def _report(api: API, admission: Admission, attempt: str, status: Outcome) -> Flow[None]:
    """Logs a failure, which must not take the place of the function's own result or exception."""
    order = admission.order
    try:
        try:
            yield from api.report(order, attempt, status, admission.amount, admission.reference)
        except (errors.InvalidRequest, errors.Inexact) as error:
            log.warning("Order %s is reported without its amount and reference: %s", order.id, error)
            yield from api.report(order, attempt, status)
    except Exception as error:
        message = "Order %s could not be reported as %s, and will become UNKNOWN. Its attempt is %s. %s"
        log.warning(message, order.id, status, attempt, error)


_EARLIER_CALL = {
    "SENDING": "is running it now. Do not repeat it",
    "UNKNOWN": "may or may not have taken effect. Do not repeat it until a person has checked",
    "CONFIRMED": "has already done it. Do not repeat it",
    "REJECTED": "tried it, and it had no effect",
}


def _not_run(order: Order) -> errors.NotRun:
    tool, link = order.tool, f"Order: {order.url}"
    edit = f"{order.edited_by} edited it." if order.edited_by else ""
    reason = f"Reason: {order.reason}" if order.reason else ""

    def say(kind: type[errors.NotRun], *sentences: str) -> errors.NotRun:
        return kind(" ".join(filter(None, sentences)), order)

    if order.pending:
        cause = order.hold_detail or "It is waiting for a person's approval."
        advice = "Ask again later with the same arguments."
        return say(errors.Pending, f"{tool} is pending: it has not run, and is not refused.", edit, cause, advice, link)
    if order.status == "DECLINED":
        by = order.decided_by or "The policy"
        return say(errors.Declined, f"{by} declined {tool}, so it did not run. Do not ask for it again.", reason)
    if order.status == "REVOKED":
        return say(errors.Revoked, f"The order for {tool} was revoked, so it did not run.", reason)
    if order.status == "EXPIRED":
        return say(errors.Expired, f"Nobody answered in time, so {tool} did not run.", link)
    earlier = f"{tool} did not run again: an earlier call {_EARLIER_CALL[order.status]}."
    return say(errors.AlreadyRun, earlier, edit, f"It was approved with {order.arguments_json}." if edit else "", link)
