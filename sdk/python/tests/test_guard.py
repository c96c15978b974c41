"""Guarded calls against the real service, sync and async, counted at the tool."""

import asyncio
import copy
import inspect
import pickle
import typing
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from countersign_fixtures import PATIENCE, POLICY, pending

import countersign


@pytest.fixture(params=["sync", "async", "async on Client", "sync on AsyncClient"])
def guard(request, site):
    """Guards a plain function in each of the four ways, and gives back a plain function."""

    def guard(function, tool, **options):
        options = {"work": "monday", "wait": 0} | options

        async def asynchronous(*args, **kwargs):
            return function(*args, **kwargs)

        async def on_async_client(inner, args):
            async with countersign.AsyncClient(site.url, site.token) as client:
                result = client.guard(tool, **options)(inner)(*args)
                return await result if inspect.isawaitable(result) else result

        asynchronous.__wrapped__ = function
        return {
            "sync": site.client.guard(tool, **options)(function),
            "async": lambda *args: asyncio.run(on_async_client(asynchronous, args)),
            "async on Client": lambda *args: asyncio.run(site.client.guard(tool, **options)(asynchronous)(*args)),
            "sync on AsyncClient": lambda *args: asyncio.run(on_async_client(function, args)),
        }[request.param]

    return guard


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(amount: Decimal) -> str:
        paid.append(amount)
        return "paid"

    return pay


@pytest.fixture
def refund(site, pay):
    """Calls a guarded refund with the given options."""
    return lambda amount, **options: site.client.guard("refund", **{"work": "monday", "wait": 0} | options)(pay)(amount)


def test_pending_is_no_refusal_and_a_retry_joins_the_order(site, guard, pay, paid):
    refund = guard(pay, "refund")
    with pytest.raises(countersign.Pending, match="pending") as raised:
        refund(Decimal(6))
    assert not isinstance(raised.value, countersign.Refused)
    assert raised.value.order.id in raised.value.url and raised.value.url in str(raised.value)
    assert pickle.loads(pickle.dumps(raised.value)).order == raised.value.order
    assert pending(refund, Decimal(6)) == raised.value.order.id
    site.approve(raised.value.order.id)
    assert refund(Decimal(6)) == "paid"
    with pytest.raises(countersign.AlreadyRun, match="already done it"):
        refund(Decimal(6))
    assert (paid, site.statuses()) == ([6], ["CONFIRMED"])


def test_a_waiting_call_follows_an_edit(site, guard, pay, paid):
    refund = guard(pay, "refund", wait=PATIENCE, on_edit=countersign.mention_edit)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(refund, Decimal(60))
        edit = site.edit(site.proposed(), amount=4.1)
        assert site.client.get(edit).status == "DRAFT"
        site.approve(edit)
        assert 'admin edited this call, and it ran with {"amount": 4.1}' in call.result()
    with pytest.raises(countersign.AlreadyRun, match="admin edited it"):
        refund(Decimal(60))
    assert (paid, site.statuses()) == ([Decimal("4.1")], ["REVOKED", "CONFIRMED"])


@pytest.mark.parametrize(
    ("error", "status", "reserved"),
    [(OSError("reset"), "UNKNOWN", 4), (SystemExit(1), "UNKNOWN", 4), (countersign.NoEffect("no"), "REJECTED", 0)],
)
def test_only_no_effect_rejects(site, guard, error, status, reserved):
    error = copy.copy(error)  # a NoEffect counts once

    def fail(amount):
        raise error

    with pytest.raises(type(error)) as raised:
        guard(fail, "refund")(4)
    assert raised.value is error
    assert (site.statuses(), site.client.budget().reserved) == ([status], reserved)


def test_a_task_cancelled_while_it_acts_is_unknown_and_while_it_waits_is_withdrawn(site):
    acted = []

    async def main():
        async with countersign.AsyncClient(site.url, site.token) as client:
            acting = asyncio.Event()

            @client.guard(work="monday")
            async def refund(amount: int):
                acted.append(amount)
                acting.set()
                await asyncio.Event().wait()

            running = asyncio.create_task(refund(4))
            await asyncio.wait_for(acting.wait(), PATIENCE)
            waiting = asyncio.create_task(refund(6))
            await asyncio.to_thread(site.proposed, 2)
            for task in running, waiting:
                task.cancel()
                await asyncio.sleep(0)
                task.cancel()  # a second cancellation does not stop the report
                with pytest.raises(asyncio.CancelledError):
                    await task

    asyncio.run(main())
    assert (acted, site.statuses()) == ([4], ["UNKNOWN", "REVOKED"])


def test_of_fifty_calls_at_once_one_runs(site, refund, paid):
    site.approve(pending(refund, 6))
    with ThreadPoolExecutor(50) as pool:
        calls = [pool.submit(refund, 6) for _ in range(50)]
    assert [type(call.exception()) for call in calls].count(countersign.AlreadyRun) == 49
    assert paid == [6]


def test_parallel_calls_decided_out_of_order(site, refund, paid):
    with ThreadPoolExecutor() as pool:
        calls, orders = [], []
        for number in range(3):
            calls.append(pool.submit(refund, 6, call=f"call-{number}", wait=PATIENCE))
            orders.append(site.proposed(number + 1))
        site.approve(orders[2])
        assert calls[2].result() == "paid"
        site.decide(orders[0], "decline", reason="Asked for twice")
        site.decide(orders[1], "revoke", reason="Wrong card")
    with pytest.raises(countersign.Declined, match=r"admin declined.*Asked for twice"):
        calls[0].result()
    with pytest.raises(countersign.Revoked, match="Wrong card"):
        calls[1].result()
    assert paid == [6]


def test_a_value_changed_while_waiting_does_not_run(site):
    cart = {"quantity": 6}
    with ThreadPoolExecutor() as pool:
        call = pool.submit(site.client.guard("order", work="monday", wait=PATIENCE)(lambda cart: cart), cart)
        order = site.proposed()
        cart["quantity"] = 700
        site.approve(order)
        assert call.result() == {"quantity": 6}


def test_a_deny_rule_gives_its_reason(site, paid):
    with pytest.raises(countersign.Declined, match="Wiping is off"):
        site.client.run("wipe", {}, paid.append, work="monday")
    assert paid == []


def test_a_retry_under_new_names_attaches_and_learns_of_the_edit(site, refund, paid):
    first = pending(refund, 60, attach=True)
    assert pending(refund, 60, work="tuesday", call="again", attach=True) == first
    site.approve(site.edit(first, amount=7))
    assert "admin edited" in refund(60, work="wednesday", attach=True, on_edit=countersign.mention_edit)
    assert (paid, site.statuses()) == ([7], ["REVOKED", "CONFIRMED"])


def test_a_restart_under_a_new_name_does_not_repeat_what_is_uncertain(site, refund, paid):
    with pytest.raises(ZeroDivisionError):
        site.client.run("refund", {"amount": 4}, lambda _: 1 / 0, work="monday")
    with pytest.raises(countersign.AlreadyRun, match="may or may not"):
        refund(4, work="tuesday", attach=True)
    assert site.client.get(pending(refund, 4, work="tuesday")).earlier == site.proposed()
    assert paid == []


def test_a_stricter_policy_holds_a_paused_call(site, refund, paid):
    order = site.client.propose("refund", {"amount": 4}, work="monday")
    assert order.claimable
    site.send("PUT", "/policy", content=POLICY.replace("automatic_limit: 5.00", "automatic_limit: 0"))
    assert site.client.get(pending(refund, 4)).hold == "automatic_withdrawn"
    assert paid == []
    site.approve(order.id)
    assert refund(4) == "paid"


def test_a_waiting_call_outlives_a_killed_service(own_site, pay, paid):
    refund = own_site.client.guard("refund", work="monday", wait=PATIENCE)(pay)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(refund, 6)
        order = own_site.proposed()
        own_site.server.kill()
        own_site.server.start()
        own_site.approve(order)
        assert (call.result(), paid) == ("paid", [6])


def test_fills_reach_the_function_and_only_a_new_price_is_followed(site):
    @site.client.guard(work="monday", filled=["price"], wait=0)
    def buy(sku: str, quantity: int, price: Decimal = Decimal(0)):
        return quantity, price

    site.price("tub", "2.50")
    six = pending(buy, "tub", 6)
    site.price("tub", "2.75")
    repriced = pending(buy, "tub", 6)
    assert site.client.wait(six, timeout=0).id == repriced != six
    site.approve(pending(buy, "tub", 7))
    with pytest.raises(countersign.Revoked):
        buy("tub", 6)
    assert buy("tub", 7) == (7, Decimal("2.75"))


def test_a_waiting_call_with_a_private_argument_follows_a_new_price(site):
    write = site.client.guard("write", work="monday", wait=PATIENCE)(lambda content: content)
    site.price("disk", "1.00")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(write, "secret")
        site.proposed()
        site.price("disk", "2.00")
        site.approve(site.client.propose("write", {"content": "secret"}, work="monday").id)
        assert call.result() == "secret"


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        ({"count": 2.5}, "count"),
        ({"count": True}, "count"),
        ({}, "count"),
        ({"count": 1, "db": "x"}, "db"),
        ({"count": 1, "x": 1}, "x"),
    ],
)
def test_an_edit_that_does_not_fit_runs_nothing_and_is_rejected(site, paid, edit, path):
    @site.client.guard(work="monday", exclude=["db"], wait=0)
    def order(db, count: int):
        paid.append(count)

    site.approve(site.edit(pending(order, object(), 6), **edit))
    with pytest.raises(countersign.Unconvertible, match=f"arguments.{path} "):
        order(object(), 6)
    assert (paid, site.statuses()) == ([], ["REVOKED", "REJECTED"])


def test_a_tool_with_a_destination_is_not_run_here(site, paid):
    with pytest.raises(countersign.HasDestination):
        site.client.run("shipped", {}, paid.append, work="monday")
    assert paid == []


def test_an_edit_that_gained_a_destination_is_not_run_here(site, paid):
    first = pending(site.client.run, "later", {"n": 1}, paid.append, work="monday", wait=0)
    site.send("PUT", "/policy", content=POLICY + "  later: {destination: away}\n")
    site.edit(first, n=2)
    with pytest.raises(countersign.HasDestination):
        site.client.run("later", {"n": 1}, paid.append, work="monday", wait=0)
    assert paid == []


@pytest.mark.parametrize(("amount", "cost", "reference"), [("3.10", "3.10", "re_1"), ("9.00", "4", ""), (3.1, "4", "")])
def test_a_function_reports_its_cost_and_a_bad_one_still_confirms(site, amount, cost, reference):
    def pay(_):
        countersign.current().amount, countersign.current().reference = amount, "re_1"
        return countersign.current().order

    order = site.client.get(site.client.run("refund", {"amount": 4}, pay, work="monday"))
    assert (order.status, order.cost, order.reference) == ("CONFIRMED", Decimal(cost), reference)


def test_every_kind_of_parameter_and_each_source_of_names(site):
    class Tools:
        @site.client.guard("free_call", exclude="ctx", call=lambda given: given["ctx"]["call"])
        def call(self, a: "Decimal", /, ctx, *rest: Decimal, flag=True, unset=..., **more: float) -> "tuple":
            """Its docstring."""
            return a, ctx, rest, flag, unset, more

    ctx = {"call": "c1"}
    with pytest.raises(ValueError, match="no work"):
        Tools().call(1, ctx)
    with countersign.scope("monday"):
        result = Tools().call(1, ctx, 2, x=3)
    assert repr(result) == repr((Decimal(1), ctx, (Decimal(2),), True, ..., {"x": 3.0}))
    [order] = site.orders()
    assert (order["work"], order["call"], order["intent"]) == (
        "monday",
        "c1",
        {"a": 1, "rest": [2], "flag": True, "x": 3},
    )
    assert inspect.signature(Tools.call) == inspect.signature(Tools.call.__wrapped__)
    assert (Tools.call.__name__, Tools.call.__doc__) == ("call", "Its docstring.")
    assert typing.get_type_hints(Tools.call)["a"] is Decimal


def test_misuse_is_refused_at_decoration(site):
    def generator():
        yield

    async def async_generator():
        yield

    for function in generator, async_generator:
        with pytest.raises(TypeError, match="generator"):
            site.client.guard()(function)
    with pytest.raises(TypeError, match="parentheses"):
        site.client.guard(generator)
    with pytest.raises(TypeError, match="no parameter ctx"):
        site.client.guard(exclude=["ctx"])(lambda context: None)


def test_no_effect_speaks_for_one_call(site):
    @site.client.guard("refund", work="monday", wait=0)
    def inner(amount: Decimal) -> None:
        raise countersign.NoEffect

    @site.client.guard("refund", work="monday", wait=0)
    def outer(amount: Decimal) -> None:
        inner(Decimal(1))

    with pytest.raises(countersign.NoEffect):
        outer(Decimal(2))
    assert site.statuses() == ["UNKNOWN", "REJECTED"]


def test_a_joined_call_stops_when_its_own_work_is_cancelled(site, refund, paid, monkeypatch):
    order = pending(refund, Decimal(6), work="c")
    claim, get = countersign._api.API.claim, countersign._api.API.get

    def approve_first(*args):
        monkeypatch.setattr(countersign._api.API, "get", get)
        site.approve(order)
        return get(*args)

    def cancel_first(*args):
        site.client.cancel("d")
        return claim(*args)

    monkeypatch.setattr(countersign._api.API, "get", approve_first)
    monkeypatch.setattr(countersign._api.API, "claim", cancel_first)
    with pytest.raises(countersign.NotEligible, match="cancelled"):
        refund(Decimal(6), work="d", attach=True, wait=PATIENCE)
    assert (paid, site.statuses()) == ([], ["APPROVED"])


def test_an_approvers_comment_is_in_the_order(site):
    order = site.client.propose("refund", {"amount": "6.00"}, work="monday")
    site.decide(order.id, "approve", digest=order.digest, comment="Only this once")
    assert site.client.get(order).comment == "Only this once"
