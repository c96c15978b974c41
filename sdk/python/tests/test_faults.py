"""Lost replies and nonsense, from a proxy in front of the real service."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

import countersign


@pytest.fixture
def through(site):
    """Makes a client whose answers pass through `meddle(step, request, answer)`. None drops the connection."""

    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            real = http.request(
                self.command, self.path, content=body, headers={"Authorization": self.headers["Authorization"]}
            )
            if answer := server.meddle(self.path.rpartition("/")[2], body, real):
                self.send_response(answer.status_code)
                self.end_headers()
                self.wfile.write(answer.content)

        do_GET = do_POST = relay

        def log_message(self, *_):
            pass

    def through(meddle):
        server.meddle = meddle
        return client

    with httpx.Client(base_url=site.url) as http, ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with countersign.Client(f"http://127.0.0.1:{server.server_port}", site.token, retries=1) as client:
            yield through
        server.shutdown()


def refund(client, paid):
    return client.run("refund", {"amount": 4}, lambda given: paid.append(given) or "paid", work="monday", wait=0)


def edit_into(site, tool, asked, arguments):
    """Leaves an approved edit, which a call must claim by a request of its own."""
    site.send("POST", "/pause")
    site.approve(site.edit(site.client.propose(tool, asked, work="monday").id, **arguments))
    site.send("POST", "/resume")


@pytest.mark.parametrize("lost", [None, httpx.Response(503, json={"code": "commit_unknown", "detail": "Repeat it."})])
def test_every_first_reply_is_lost_and_the_tool_runs_once(site, through, lost):
    requests, paid = [], []

    def lose_first(step, request, answer):
        requests.append(request)
        return answer if requests.count(request) > 1 else lost

    assert refund(through(lose_first), paid) == "paid"
    assert (len(paid), len(requests), site.statuses()) == (1, 4, ["CONFIRMED"])


def test_a_claim_that_won_unheard_is_given_back(site, through):
    paid = []
    edit_into(site, "refund", {"amount": 4}, {"amount": 3})
    with pytest.raises(countersign.Unreachable):
        refund(through(lambda step, _, answer: None if step == "claim" else answer), paid)
    assert (paid, site.statuses(), site.client.budget().reserved) == ([], ["REVOKED", "REJECTED"], 0)


def test_a_failed_report_hides_neither_result_nor_exception(own_site, caplog):
    def acts_as_the_service_dies(arguments):
        own_site.server.kill()
        return 1 / arguments["by"]

    with countersign.Client(own_site.url, own_site.token, retries=0) as client:
        assert client.run("free_divide", {"by": 2}, acts_as_the_service_dies, work="monday") == 0.5
        own_site.server.start()
        with pytest.raises(ZeroDivisionError):
            client.run("free_divide", {"by": 0}, acts_as_the_service_dies, work="monday")
        own_site.server.start()
    assert "could not be reported as CONFIRMED" in caplog.text and "could not be reported as UNKNOWN" in caplog.text


def changed(**fields):
    return lambda answer: httpx.Response(200, json=answer.json() | fields)


NONSENSE = {
    "html": lambda _: httpx.Response(200, text="<html>"),
    "empty": lambda _: httpx.Response(200),
    "bare object": lambda _: httpx.Response(200, json={}),
    "list": lambda _: httpx.Response(200, json=[]),
    "redirect": lambda answer: httpx.Response(302, content=answer.content),
    "cut short": lambda answer: httpx.Response(200, content=answer.content[:-9]),
    "status": changed(status="FINE"),
    "tool": changed(tool="other"),
    "id": changed(id="../budget"),
    "arguments": changed(arguments=[]),
    "amount": changed(amount="NaN"),
}
CASES = [pytest.param(at, spoil, id=f"{at} {name}") for at in ("orders", "claim") for name, spoil in NONSENSE.items()]


@pytest.mark.parametrize(
    ("at", "spoil"),
    [
        *CASES,
        ("orders", changed(next="go")),
        ("orders", changed(claim_token=None, status="APPROVED")),
        ("claim", changed(status="APPROVED")),
        ("claim", changed(digest="0")),
    ],
)
def test_nonsense_never_runs_the_function(site, through, at, spoil):
    paid = []
    if at == "claim":
        edit_into(site, "refund", {"amount": 4}, {"amount": 3})
    with pytest.raises(countersign.BadAnswer):
        refund(through(lambda step, _, answer: spoil(answer) if step == at else answer), paid)
    assert paid == []


def test_arguments_swapped_on_the_way_never_run(site, through):
    paid, swap = [], changed(arguments={"amount": 700})
    with pytest.raises(countersign.BadAnswer):
        refund(through(lambda step, _, answer: swap(answer) if step == "orders" else answer), paid)
    assert (paid, site.statuses()) == ([], ["REJECTED"])


def test_unknown_fields_are_ignored_and_a_claim_has_the_services_own_bytes(site, through):
    requests = {}

    def extend(step, request, answer):
        requests[step] = request.decode()
        return httpx.Response(answer.status_code, text='{ "later" : {"arguments": 1},\n' + answer.text[1:])

    arguments = {"a": 1e-7, "b": 1e21, "c": 6.0, "d": "é\u2028"}
    edit_into(site, "free_call", arguments, arguments)
    assert json.dumps(through(extend).run("free_call", arguments, dict, work="monday")) == json.dumps(arguments)
    assert requests["claim"].endswith('"arguments":{"a":1e-7,"b":1e+21,"c":6,"d":"é\u2028"}}')
