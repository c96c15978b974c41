"""The official MCP client drives the reference filesystem server through the gateway, as docs/guides/mcp.md says."""

import asyncio
import contextlib
import http.server
import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
MANUAL = (ROOT / "docs/guides/mcp.md").read_text(encoding="utf-8")

pytestmark = pytest.mark.anyio


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def filesystem_server():
    """The pinned server's command. It is installed under bin/ when the lock file is new."""
    home = ROOT / "bin/mcp-node"
    lock, installed = (HERE / "package-lock.json").read_bytes(), home / "installed"
    if not installed.exists() or installed.read_bytes() != lock:
        home.mkdir(parents=True, exist_ok=True)
        for name in ("package.json", "package-lock.json"):
            shutil.copy(HERE / name, home)
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=home, check=True, timeout=600)
        installed.write_bytes(lock)
    return str(home / "node_modules/.bin/mcp-server-filesystem")


@contextlib.contextmanager
def serving(command, **options):
    """Runs a command that announces its URL, and gives the URL."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://127[\w.:/]+\w", line)))
        finally:
            process.terminate()
            process.communicate(timeout=30)
    assert process.returncode == 0


class Desk:
    """A running service, its operator, and a folder behind the gateway."""

    def __init__(self, program, server, url, home):
        self.program, self.server, self.notes = program, server, home / "notes"
        self.notes.mkdir()
        self.admin = {"COUNTERSIGN_URL": url, "COUNTERSIGN_TOKEN": (home / "mcp-data/admin.token").read_text().strip()}
        token = self.run("token", "create", "assistant", "--role", "agent")["token"]
        self.agent = {**self.admin, "COUNTERSIGN_TOKEN": token, "PATH": os.environ["PATH"]}

    def run(self, *arguments):
        return json.loads(subprocess.check_output([self.program, *arguments, "--json"], env=self.admin, timeout=30))

    def orders(self, status):
        return self.run("orders", "--status", status)["orders"]

    def approve(self, order):
        self.run("approve", order["id"], order["digest"])

    def arguments(self, *flags):
        """The manual's own, with the pinned server in place of npx."""
        documented = json.loads(block("json"))["mcpServers"]["files"]["args"]
        command, *rest = documented[: documented.index("npx")]
        return [command, *flags, *rest, self.server, str(self.notes)]

    def client(self, *flags):
        return Client(StdioServerParameters(command=self.program, args=self.arguments(*flags), env=self.agent))

    def writing(self, name):
        return {"path": str(self.notes / name), "content": "from the model"}

    async def start_write(self, client, name):
        """Starts a call, and returns it with its draft once the gateway says that it waits."""
        told = asyncio.Queue()

        async def progress(_done, _total, message):
            told.put_nowait(message)

        call = asyncio.create_task(client.call_tool("write_file", self.writing(name), progress_callback=progress))
        message = await asyncio.wait_for(told.get(), 30)
        [draft] = self.orders("DRAFT")
        assert draft["url"] in message
        return call, draft


@pytest.fixture
def desk(countersign_binary, filesystem_server, tmp_path):
    program = str(countersign_binary)
    (tmp_path / "policy.yaml").write_text(block("yaml"))
    with serving([program, *block("sh").split()[1:], "--listen", "127.0.0.1:0"], cwd=tmp_path) as url:
        yield Desk(program, filesystem_server, url, tmp_path)


def text(result):
    return "\n".join(content.text for content in result.content)


async def test_reads_pass_and_a_write_waits_and_happens_once(desk):
    (desk.notes / "old.txt").write_text("already here")
    async with desk.client() as client:
        assert "write_file" in [tool.name for tool in (await client.list_tools()).tools]
        assert text(await client.call_tool("read_text_file", {"path": str(desk.notes / "old.txt")})) == "already here"

        call, draft = await desk.start_write(client, "new.txt")
        assert not (desk.notes / "new.txt").exists()
        desk.approve(draft)
        assert not (await call).is_error
        assert (desk.notes / "new.txt").read_text() == "from the model"
        assert [order["basis"] for order in desk.orders("CONFIRMED")] == ["OPERATOR", "AUTOMATIC"]

    (desk.notes / "new.txt").unlink()
    async with desk.client("--wait", "0") as client:
        assert text(await client.call_tool("write_file", desk.writing("new.txt"))).startswith("Pending")
    assert not (desk.notes / "new.txt").exists()


async def test_a_declined_write_never_happens_and_the_model_hears_why(desk):
    async with desk.client() as client:
        call, draft = await desk.start_write(client, "no.txt")
        desk.run("decline", draft["id"], "--reason", "not in this folder")
        for result in (await call, await client.call_tool("write_file", desk.writing("no.txt"))):
            assert result.is_error
            assert "not in this folder" in text(result)
    assert list(desk.notes.iterdir()) == []


async def test_a_cancelled_call_is_withdrawn(desk):
    async with desk.client() as client:
        call, draft = await desk.start_write(client, "late.txt")
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        await client.list_tools()  # the gateway has read the cancellation by now
    assert [order["id"] for order in desk.orders("REVOKED")] == [draft["id"]]
    assert list(desk.notes.iterdir()) == []


async def test_an_edit_runs_through_http_on_both_sides(desk):
    with serving([desk.program, *desk.arguments("--listen", "127.0.0.1:0")], env=desk.agent) as url:
        bearer = "Bearer " + desk.agent["COUNTERSIGN_TOKEN"]
        async with (
            create_mcp_http_client({"Authorization": bearer}) as web,
            Client(streamable_http_client(url, http_client=web)) as client,
        ):
            call, draft = await desk.start_write(client, "draft.txt")
            edited = {"path": str(desk.notes / "final.txt"), "content": "from a person"}
            desk.approve(desk.run("revise", draft["id"], draft["digest"], json.dumps(edited)))
            assert "admin edited this call" in text(await call)

        arguments = ["mcp", "--upstream", url, "--header-env", "Authorization=BEARER"]
        env = {**desk.agent, "BEARER": bearer}
        async with Client(StdioServerParameters(command=desk.program, args=arguments, env=env)) as client:
            assert text(await client.call_tool("read_text_file", {"path": edited["path"]})) == "from a person"
    assert [path.name for path in desk.notes.iterdir()] == ["final.txt"]


@pytest.fixture
def receiver():
    """A destination's URL, and the bodies that it has been sent."""
    bodies = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def test_the_typescript_client_accepts_every_answer_for_a_tool_with_an_output_schema(desk, receiver, tmp_path):
    url, bodies = receiver
    (tmp_path / "sent.yaml").write_text(f"""
operators: [admin]
rules:
  - {{name: free, effect: allow, tool: [create_directory, list_directory]}}
  - {{name: never, effect: deny, tool: move_file}}
destinations: {{store: {{protocol: http, url: "{url}"}}}}
tools: {{"*_file": {{destination: store}}, create_directory: {{destination: store}}, list_directory: {{}}}}
""")
    desk.run("policy", "apply", str(tmp_path / "sent.yaml"), "--yes")
    calls = [
        {"name": "create_directory", "arguments": {"path": "once"}},
        {"name": "write_file", "arguments": desk.writing("asked.txt")},
        {"name": "move_file", "arguments": {"source": "a", "destination": "b"}},
        {"name": "directory_tree", "arguments": {"path": "not in the policy"}},
        {"name": "list_directory", "arguments": {"path": str(desk.notes)}},
    ]
    command = ["node", HERE / "mcp_client.mjs", ROOT / "bin/mcp-node", desk.program, *desk.arguments("--wait", "0")]
    lines = "".join(json.dumps(call) + "\n" for call in calls)
    printed = subprocess.check_output(command, input=lines, env=desk.agent, text=True, timeout=60)
    sent, *refused, listed = map(json.loads, printed.splitlines())
    assert bodies == [{"path": "once"}]
    assert not sent["isError"]
    assert [answer["content"][0]["text"].split(":")[0] for answer in refused] == ["Pending", "Not run", "Not run"]
    assert listed["structuredContent"] == {"content": ""}


def gateway(desk, *arguments, env):
    """Runs a gateway whose client stays connected, and returns its exit code and complaint."""
    command = [desk.program, "mcp", *arguments]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        return process.wait(30), process.stderr.read()


def test_the_server_never_gets_the_token(desk):
    code, printed = gateway(desk, "--", "sh", "-c", "env >&2", env={**desk.agent, "OWN_KEY": "kept"})
    assert "OWN_KEY=kept" in printed
    assert desk.agent["COUNTERSIGN_TOKEN"] not in printed
    assert code == 1
    assert "upstream MCP server is gone" in printed


def test_bad_setups_are_refused(desk):
    upstream = ["--upstream", desk.agent["COUNTERSIGN_URL"]]
    for arguments, code, complaint in [
        ([], 2, "name one server"),
        (["true"], 2, "put -- before"),
        ([*upstream, "--", "true"], 2, "name one server"),
        (["--upstream", "nowhere"], 2, "must be a URL"),
        ([*upstream, "--header-env", "Authorization=UNSET"], 2, "is empty"),
        ([*upstream, "--header-env", "Authorization=COUNTERSIGN_TOKEN"], 2, "other than"),
        (["--listen", ":0", "--", "true"], 2, "loopback"),
        (["--", str(desk.notes / "missing")], 1, "start the upstream"),
    ]:
        exited, printed = gateway(desk, *arguments, env=desk.agent)
        assert exited == code
        assert complaint in printed
    exited, printed = gateway(desk, "--", "true", env={**desk.agent, **desk.admin})
    assert exited == 1
    assert "only an agent's token" in printed
