"""One call through each client, as a real process. A new client needs only an entry in CLIENTS."""

import json
import shutil
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from countersign_fixtures import TLS

HERE = Path(__file__).parent
PATIENCE = 60
PHRASES = {
    "Done:": "sent",
    "Pending:": "pending",
    "was declined": "declined",
    "has already run": "taken",
    "claimed by another": "taken",
}


@dataclass
class Wish:
    """What to call, and where. `programs` holds the built `countersign` and `go`."""

    tool: str
    arguments: dict[str, Any]
    wait: int
    env: dict[str, str]
    programs: dict[str, Path]
    tool_url: str


class Call:
    """A program that makes the call, acts at the tool's URL, and prints how it ended."""

    def __init__(self, wish: Wish, *command: object) -> None:
        self.wish = wish
        self.start(*command, wish.tool, json.dumps(wish.arguments), wish.wait, wish.tool_url)

    def start(self, *command: object) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=self.wish.env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        )

    def answer(self) -> str:
        out, errors = self.process.communicate(timeout=PATIENCE)
        return out.strip() or errors

    def cancel(self) -> None:
        self.process.send_signal(signal.SIGINT)

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


def told(text: str) -> str:
    """Reads what a model is told."""
    return next((answer for phrase, answer in PHRASES.items() if phrase in text), text)


class Gateway(Call):
    """An MCP client on stdio."""

    def __init__(self, wish: Wish) -> None:
        self.wish = wish
        self.start(wish.programs["countersign"], "mcp", f"--wait={wish.wait}s", f"--upstream={wish.tool_url}/mcp")
        self.send(id=1, method="tools/call", params={"name": wish.tool, "arguments": wish.arguments})

    def send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def answer(self) -> str:
        result = json.loads(self.process.stdout.readline())["result"]
        self.process.communicate(timeout=PATIENCE)
        return told(result["content"][-1]["text"])

    def cancel(self) -> None:
        self.send(method="notifications/cancelled", params={"requestId": 1})


class Hook(Call):
    """Claude Code: a hook before the call, the call itself if that allows it, and a hook after."""

    def __init__(self, wish: Wish) -> None:
        self.wish, self.killed = wish, False
        self.event = {"session_id": uuid.uuid4().hex, "tool_use_id": uuid.uuid4().hex, "cwd": "/shop"}
        self.start(*self.command())
        self.running = ThreadPoolExecutor().submit(self.run)

    def command(self) -> list[str]:
        return [str(self.wish.programs["countersign"]), "hook", f"--wait={self.wish.wait}s"]

    def message(self, event: str, arguments: dict[str, Any]) -> str:
        return json.dumps(self.event | {"hook_event_name": event, "tool_name": self.wish.tool, "tool_input": arguments})

    def run(self) -> str:
        out, errors = self.process.communicate(self.message("PreToolUse", self.wish.arguments))
        if self.process.returncode != 0:
            return told(errors)
        arguments = json.loads(out)["hookSpecificOutput"].get("updatedInput", self.wish.arguments)
        httpx.post(self.wish.tool_url, json=arguments, timeout=None, verify=TLS)
        if not self.killed:
            after = self.message("PostToolUse", arguments)
            subprocess.run(self.command(), input=after, env=self.wish.env, text=True, check=True)
        return "ran"

    def answer(self) -> str:
        return self.running.result(PATIENCE)

    def kill(self) -> None:
        self.killed = True
        self.process.kill()
        self.process.wait()


class Proxy(Call):
    """A vendor's library, which gives each call a new idempotency key."""

    def __init__(self, wish: Wish) -> None:
        self.wish = wish
        flags = ["--destination=bank", "--listen=127.0.0.1:0", f"--wait={wish.wait}s"]
        self.start(wish.programs["countersign"], "proxy", *flags)
        url = f"{self.process.stderr.readline().split()[-1]}/{wish.tool}"
        headers = {"Authorization": f"Bearer {wish.env['COUNTERSIGN_TOKEN']}", "Idempotency-Key": uuid.uuid4().hex}
        options = {"json": wish.arguments, "headers": headers, "timeout": None, "verify": TLS}
        self.running = ThreadPoolExecutor().submit(httpx.post, url, **options)

    def answer(self) -> str:
        response = self.running.result(PATIENCE)
        self.cancel()
        self.process.communicate(timeout=PATIENCE)
        if response.is_error:
            return told(response.json()["error"]["message"])
        word = response.json()["result"]["content"][0]["text"]  # the receiver's own
        return "sent" if self.wish.tool == "wire" and word == "ran" else word


@cache
def node() -> str | None:
    """Builds the TypeScript SDK, and returns the program that runs it."""
    subprocess.run(["make", "--silent", "typescript"], cwd=HERE.parents[1], check=True)
    return shutil.which("node")


CLIENTS = {
    "go": lambda wish: Call(wish, wish.programs["go"]),
    "python": lambda wish: Call(wish, sys.executable, HERE / "python_call.py", "sync"),
    "python async": lambda wish: Call(wish, sys.executable, HERE / "python_call.py", "async"),
    "typescript": lambda wish: Call(wish, node(), HERE / "typescript_call.js"),
    "gateway": Gateway,
    "hook": Hook,
    "proxy": Proxy,
}
