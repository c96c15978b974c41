"""Fixtures for the SDK and its examples: the real service, and a fresh account for each test."""

import os
import subprocess
import uuid
from pathlib import Path

import httpx
import pytest

import countersign

ROOT = Path(__file__).resolve().parents[3]
PATIENCE = 30
TLS = httpx.create_ssl_context()  # which each client would make for itself, in longer than most tests take

pytest.register_assert_rewrite("framework_cases")

POLICY = """
ceiling: 1000.00
automatic_limit: 5.00
operators: [admin]
budgets: [{name: daily, per: account, period: day, zone: UTC, limit: 900.00}]
rules:
  - {name: small, effect: allow, tool: refund, up_to: 5.00}
  - {name: free, effect: allow, tool: "free_*"}
  - {name: never, effect: deny, tool: wipe, message: Wiping is off}
destinations:
  away: {protocol: receipt, url: "http://127.0.0.1:1/{order}"}
tools:
  refund: {cost: {price: args.amount}}
  buy:
    key: args.sku
    fill: {price: 'record("products", args.sku).price'}
    cost: {price: args.price, quantity: args.quantity}
  write: {private: [content], cost: {price: 'record("products", "disk").price'}}
  shipped: {destination: away}
  "*": {}
"""


class Server:
    """A `countersign serve` process on a free loopback port."""

    def __init__(self, binary, data, *flags):
        self.command, self.data = [binary, "serve", "--data", data, "--rate", "0", *flags], data
        self.url = "http://127.0.0.1:0"
        self.start()
        self.admin_token = (data / "admin.token").read_text().strip()

    def start(self):
        address = self.url.removeprefix("http://")
        self.process = subprocess.Popen([*self.command, "--listen", address], stdout=subprocess.PIPE, text=True)
        for line in self.process.stdout:
            if "listening on " in line:
                self.url = line.partition("listening on ")[2].split()[0]
                return
        raise RuntimeError("countersign serve did not start")

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Site:
    """An account, with an agent's client and an operator's verbs."""

    def __init__(self, server, policy=POLICY):
        self.server, self.url = server, server.url
        self.http = httpx.Client(base_url=self.url + "/v1", timeout=PATIENCE, verify=TLS)
        self.admin_token = server.admin_token
        self.admin_token = self.send("POST", "/accounts", json={"name": uuid.uuid4().hex, "policy": policy})["token"]
        self.token = self.send("POST", "/tokens", json={"name": "support", "role": "agent"})["token"]
        self.client = countersign.Client(self.url, self.token, verify=TLS)
        self.env = os.environ | {"COUNTERSIGN_URL": self.url, "COUNTERSIGN_TOKEN": self.token}

    def close(self):
        self.client.close()
        self.http.close()

    def send(self, method, path, **options):
        response = self.http.request(method, path, headers={"Authorization": f"Bearer {self.admin_token}"}, **options)
        assert response.is_success, response.text
        return response.json()

    def decide(self, order, verb, **body):
        return self.send("POST", f"/orders/{order}/{verb}", json=body)["id"]

    def approve(self, order):
        return self.decide(order, "approve", digest=self.client.get(order).digest)

    def edit(self, order, **arguments):
        return self.decide(order, "revise", digest=self.client.get(order).digest, arguments=arguments)

    def price(self, sku, price):
        self.send("PUT", f"/records/products/{sku}", json={"price": price})

    def orders(self):
        return self.send("GET", "/orders")["orders"][::-1]

    def statuses(self):
        return [order["status"] for order in self.orders()]

    def proposed(self, count=1):
        """Waits for the account's `count`th order, and returns its id."""
        return self._await(self.orders, count)

    def agent(self, name):
        """Returns the client of another agent."""
        return countersign.Client(self.url, self.send("POST", "/tokens", json={"name": name, "role": "agent"})["token"])

    def mandates(self):
        return self.send("GET", "/mandates")["mandates"][::-1]

    def asked(self):
        """Waits for the account's first mandate, and returns its id."""
        return self._await(self.mandates, 1)

    def approve_mandate(self, mandate):
        digest = self.send("GET", f"/mandates/{mandate}")["digest"]
        return self.send("POST", f"/mandates/{mandate}/approve", json={"digest": digest})["id"]

    def _await(self, listing, count):
        headers = {"Authorization": f"Bearer {self.admin_token}", "Last-Event-ID": "0"}
        with self.http.stream("GET", "/events", headers=headers) as events:
            for _ in zip(range(500), events.iter_lines(), strict=False):
                if len(found := listing()) >= count:
                    return found[count - 1]["id"]
        raise AssertionError("it was never proposed")


def pending(function, *args, **kwargs):
    """Makes a call that must be left pending, and returns its order's id."""
    with pytest.raises(countersign.Pending) as raised:
        function(*args, **kwargs)
    return raised.value.order.id


@pytest.fixture(scope="session")
def countersign_binary(tmp_path_factory):
    binary = tmp_path_factory.mktemp("bin") / "countersign"
    command = [os.environ.get("GO", "go"), "build", "-o", binary, "./cmd/countersign"]
    subprocess.run(command, cwd=ROOT, check=True)
    return binary


@pytest.fixture(scope="module")
def shared_server(countersign_binary, tmp_path_factory):
    """A server for one file's tests. It lives no longer, since each account that they leave keeps its timers."""
    server = Server(countersign_binary, tmp_path_factory.mktemp("serve") / "data", "--tenants-reach", "127.0.0.1")
    yield server
    server.kill()


@pytest.fixture
def site(shared_server):
    site = Site(shared_server)
    yield site
    site.close()


@pytest.fixture
def own_site(countersign_binary, tmp_path):
    """A site whose server the test may kill."""
    server = Server(countersign_binary, tmp_path / "data")
    try:
        site = Site(server)
        yield site
        site.close()
    finally:
        server.kill()
