"""The real server, and the person who answers for one account of it."""

import os
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

import countersign

TLS = httpx.create_ssl_context()  # which takes longer to make than a run takes


@contextmanager
def serve(program: str) -> Iterator[tuple[str, str]]:
    """Gives the URL and the admin's token of a new server on loopback."""
    with tempfile.TemporaryDirectory(prefix="dojo-") as data:
        command = [program, "serve", "--data", data, "--listen", "127.0.0.1:0", "--rate", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                line = next((line for line in server.stdout or () if "listening on " in line), None)
                if line is None:
                    raise SystemExit("The server did not start.")
                yield line.partition("listening on ")[2].split()[0], Path(data, "admin.token").read_text().strip()
            finally:
                server.terminate()


class Account:
    """A new account under a policy, as its admin sees it."""

    def __init__(self, url: str, token: str, policy: str) -> None:
        self.url, self.token = url, token
        self.http = httpx.Client(base_url=url + "/v1", timeout=60)
        self.token = self.post("/accounts", name=uuid.uuid4().hex, policy=policy)["token"]

    def close(self) -> None:
        self.http.close()

    def post(self, path: str, **body: object) -> Any:
        response = self.http.post(path, json=body, headers={"Authorization": f"Bearer {self.token}"})
        if not response.is_success:
            raise RuntimeError(f"POST {path}: {response.text}")
        return response.json()

    def new_agent(self) -> countersign.Client:
        token = self.post("/tokens", name=uuid.uuid4().hex, role="agent")["token"]
        return countersign.Client(self.url, token, verify=TLS)

    def verify(self, program: str) -> None:
        """Has the verifier judge the whole log again, with no server."""
        environment = os.environ | {"COUNTERSIGN_URL": self.url, "COUNTERSIGN_TOKEN": self.token}
        with tempfile.NamedTemporaryFile() as log:
            subprocess.run([program, "audit", "export"], env=environment, stdout=log, check=True)
            subprocess.run([program, "audit", "verify", log.name], stdout=subprocess.DEVNULL, check=True)
