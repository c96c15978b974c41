"""The single steps, against the real service."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import countersign


def test_of_fifty_claims_one_wins_and_only_its_attempt_wins_again(site):
    order = site.client.propose("refund", {"amount": 4}, work="monday")
    with ThreadPoolExecutor(50) as pool:
        claims = {f"a{n}": pool.submit(site.client.claim, order, f"a{n}") for n in range(50)}
    [winner] = [
        attempt for attempt, claim in claims.items() if not isinstance(claim.exception(), countersign.AlreadyClaimed)
    ]
    assert site.client.claim(order, winner).status == "SENDING"
    assert site.client.report(order, winner, "CONFIRMED", amount=Decimal("3.50")).cost == Decimal("3.50")


def test_an_early_claim_burns_nothing_and_one_for_another_call_burns_the_order(site):
    order = site.client.propose("refund", {"amount": 6}, work="monday")
    with pytest.raises(countersign.NotEligible):
        site.client.claim(order, "early")
    site.approve(order.id)
    order = site.client.wait(order)
    assert order.claimable and order.claim_token not in repr(order)
    with pytest.raises(countersign.CallMismatch):
        site.client.claim(countersign.Order(**vars(order) | {"arguments_json": '{"amount":700}'}), "other")
    assert site.statuses() == ["REVOKED"]


@pytest.mark.parametrize("work", ["runs/7 ü?", ".."])
def test_leases_and_cancelling(site, work):
    lease = site.client.lease(work, "one", ttl=90)
    assert site.client.lease(work, "one", generation=lease.generation).generation == lease.generation
    with pytest.raises(countersign.LeaseLost):
        site.client.propose("ask", {}, work=work)
    with countersign.scope(work, generation=lease.generation):
        assert site.client.run("free_read", {}, lambda _: "read") == "read"
        site.client.propose("ask", {})
    assert site.client.cancel(work) == countersign.CancelledWork(work=work, stopped=1, in_flight=0)


def test_every_step_of_the_async_client(site):
    async def main():
        async with countersign.AsyncClient(site.url, site.token) as client:
            with countersign.scope("monday", generation=(await client.lease("monday", "one")).generation):
                order = await client.propose("refund", {"amount": Decimal("6.10")})
                assert (await client.wait(order, timeout=0.01)).pending
                site.approve(order.id)
                await client.claim(await client.get(order), "attempt")
                await client.report(order, "attempt", "CONFIRMED")
                assert await client.run("free_read", {"n": 1}, lambda given: asyncio.sleep(0, given)) == {"n": 1}
            await client.cancel("monday")
            return await client.budget()

    budget = asyncio.run(main())
    assert (budget.spent, budget.budgets[0].available) == (Decimal("6.10"), Decimal("893.90"))


def test_both_clients_take_the_same_parameters():
    def parameters(kind):
        methods = {name: method for name, method in vars(kind).items() if name[0] != "_" and "close" not in name}
        return {
            name: [(p.name, p.default) for p in inspect.signature(m).parameters.values()] for name, m in methods.items()
        }

    assert parameters(countersign.Client) == parameters(countersign.AsyncClient)


def test_settings_and_refusals(site, monkeypatch):
    monkeypatch.setenv("COUNTERSIGN_URL", site.url + "/")
    monkeypatch.delenv("COUNTERSIGN_TOKEN", raising=False)
    with pytest.raises(ValueError, match="COUNTERSIGN_TOKEN"):
        countersign.Client()
    with pytest.raises(ValueError, match="URL"):
        countersign.Client("nowhere", site.token)
    with countersign.Client(token="wrong") as client, pytest.raises(countersign.Unauthenticated) as raised:
        client.budget()
    assert (raised.value.code, raised.value.status) == ("unauthenticated", 401)
    monkeypatch.setenv("COUNTERSIGN_TOKEN", site.token)
    with countersign.Client() as client, pytest.raises(countersign.NotFound):
        client.get("0" * 32)


def test_an_order_says_what_its_reader_may_do(site):
    order = site.client.propose("refund", {"amount": Decimal(6)}, work="w")
    assert [choice.action for choice in order.may] == ["revoke"]
    with countersign.Client(site.url, site.admin_token) as operator:
        seen = operator.get(order.id)
    approve = next(choice for choice in seen.may if choice.action == "approve")
    assert (seen.wants, approve.effect) == ("approve", "authorizes")
