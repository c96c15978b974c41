"""Runs the one table of cases against every client, and counts what reaches the tool."""

import json
import os
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from calls import CLIENTS, HERE, PATIENCE, Wish
from countersign_fixtures import ROOT, TLS, Site

TABLE = json.loads((HERE / "cases.json").read_text())


def policy_for(client):
    policy = TABLE["policy"]
    if client != "proxy":
        return policy
    tools = {tool: policy["tools"][tool] | {"destination": "bank", "path": f"/{tool}"} for tool in ("pay", "wire")}
    return policy | {"tools": policy["tools"] | tools}


@contextmanager
def serving(answer):
    """Serves `answer(request, body)`, which gives a status and bytes, or None to drop the connection."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            if given := answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                with suppress(OSError):  # its caller may have been killed
                    self.send_response(given[0])
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(given[1])

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def until(read, want):
    deadline = time.monotonic() + PATIENCE
    while read() != want and time.monotonic() < deadline:
        time.sleep(0.02)
    assert read() == want


class Play:
    """The steps of a case. Each is the method of its name, with `_` for a space."""

    def __init__(self, client, programs, directory, http):
        self.client, self.programs, self.directory, self.http = client, programs, directory, http
        self.calls, self.arrived, self.asked = {}, [], []
        self.losing = self.tool_hangs = self.reports_hang = False
        self.over = threading.Event()

    def act(self, request, body):
        """The tool, the MCP server and the destination's receiver."""
        message = json.loads(body)
        if request.path == "/mcp" and message["method"] == "tools/list":
            result = {"tools": []}
        else:
            result = self.run_tool(message["params"]["arguments"] if request.path == "/mcp" else message)
        return 200, json.dumps({"jsonrpc": "2.0", "id": message.get("id"), "result": result}).encode()

    def run_tool(self, arguments):
        self.arrived.append({name: value for name, value in arguments.items() if name != "_cwd"})
        if self.tool_hangs:
            self.over.wait()
        return {"content": [{"type": "text", "text": "ran"}]}

    def relay(self, request, body):
        """The network between the client and the service."""
        token, route = request.headers["Authorization"], request.path.partition("?")[0]
        first = all(path.partition("?")[0] != route for _, path in self.asked)
        self.asked.append((token, request.path))
        with suppress(httpx.HTTPError, RuntimeError):  # a wait may outlast its case
            real = self.http.request(
                request.command, self.site.url + request.path, content=body, headers={"Authorization": token}
            )
            if self.reports_hang and route.endswith("/outcome"):
                self.over.wait()
            return None if self.losing and first else (real.status_code, real.content)

    def call(self, name, tool, arguments, wait=PATIENCE):
        """Starts a call. Each has a token of its own, for the same agent."""
        token = self.site.send("POST", "/tokens", json={"name": "support", "role": "agent"})["token"]
        env = {"COUNTERSIGN_URL": self.relay_url, "COUNTERSIGN_TOKEN": token, "HOME": str(self.directory / name)}
        env["PYTHONPATH"] = str(ROOT / "sdk/python/src")
        self.calls[name] = CLIENTS[self.client](Wish(tool, arguments, wait, env, self.programs, self.tool_url))

    def answers(self, wanted):
        assert {name: self.calls[name].answer() for name in wanted} == wanted

    def answers_in_any_order(self, wanted):
        assert sorted(self.calls[name].answer() for name in wanted) == sorted(wanted.values())

    def waiting(self, calls):
        until(lambda: len({token for token, path in self.asked if "wait=" in path}), calls)

    def orders(self, statuses):
        until(self.site.statuses, statuses)

    def received(self, count):
        until(lambda: len(self.arrived), count)

    def requests(self, count):
        assert len([path for _, path in self.asked if path.startswith("/v1/orders")]) == count

    def approve(self):
        self.site.approve(self.latest())

    def decline(self):
        self.site.decide(self.latest(), "decline")

    def edit(self, arguments):
        order = self.site.orders()[-1]
        self.site.edit(order["id"], **order["intent"] | arguments)

    def latest(self):
        return self.site.orders()[-1]["id"]

    def pause(self):
        self.site.send("POST", "/pause")

    def resume(self):
        self.site.send("POST", "/resume")

    def cancel(self, name):
        self.calls[name].cancel()

    def kill(self, name):
        self.calls[name].kill()

    def lose_first_replies(self):
        """The first request to each route is served, and its reply dropped."""
        self.losing = True

    def hang_the_tool(self):
        self.tool_hangs = True

    def hang_replies_to_reports(self):
        self.reports_hang = True


@pytest.fixture(scope="module")
def programs(countersign_binary, tmp_path_factory):
    built = tmp_path_factory.mktemp("go") / "call"
    subprocess.run([os.environ.get("GO", "go"), "build", "-o", built, "./tests/clients/go"], cwd=ROOT, check=True)
    return {"countersign": countersign_binary, "go": built}


@pytest.mark.parametrize(
    ("client", "case"),
    [
        pytest.param(client, case, id=f"{client}: {case['name']}")
        for case in TABLE["cases"]
        for client in case.get("only", CLIENTS)
        if client not in case.get("except", [])
    ],
)
def test_case(client, case, programs, shared_server, tmp_path):
    with httpx.Client(timeout=None, verify=TLS) as http:
        play = Play(client, programs, tmp_path, http)
        with serving(play.act) as play.tool_url, serving(play.relay) as play.relay_url:
            play.site = Site(shared_server, json.dumps(policy_for(client)).replace("RECEIVER", play.tool_url))
            try:
                for step, *given in case["steps"]:
                    getattr(play, step.replace(" ", "_"))(*given)
                assert (play.arrived, play.site.statuses()) == (case["received"], case["orders"])
            finally:
                for call in play.calls.values():
                    call.kill()
                play.over.set()
                play.site.close()
