"""What the holder of the signing key does to a real log of signed approvals fails both verifiers."""

import base64
import copy
import hashlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pytest
from countersign_fixtures import Server, Site
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from format_verifier import verify
from signed_verifier import Data, Fault, sha256

POLICY = """
ceiling: 1000.00
operators: [lucy, ana, omar]
mandates: {up_to: 100.00, ttl: 1h}
tools: {wire: {cost: {price: args.amount}}}
"""
RULE = "rules: [{name: large, effect: ask, over: 5.00, approvers: 2, signed: true}]\n"


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def for_url(text: str) -> str:
    return text.replace("+", "-").replace("/", "_").rstrip("=")


class Authenticator:
    """Signs the text that the format page gives, and never the server's challenge."""

    def __init__(self, origin: str, key: Any, *algorithm: Any) -> None:
        self.origin, self.key, self.algorithm, self.id = origin, key, algorithm, for_url(encoded(os.urandom(16)))
        der = key.public_key().public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        self.public_key, self.fingerprint = encoded(der), sha256(der)

    def sign(self, about: str, account: str, id: str, digest: str, expires_at: str) -> Data:
        text = f"countersign {about} {account} {id} {digest} {int(datetime.fromisoformat(expires_at).timestamp())} 0"
        challenge = for_url(encoded(hashlib.sha256(text.encode()).digest()))
        client = json.dumps({"type": "webauthn.get", "challenge": challenge, "origin": self.origin}).encode()
        device = hashlib.sha256(b"localhost").digest() + b"\x05\0\0\0\0"
        signature = self.key.sign(device + hashlib.sha256(client).digest(), *self.algorithm)
        parts = {"client_data": client, "authenticator_data": device, "signature": signature}
        return {"expires_at": expires_at} | {name: encoded(part) for name, part in parts.items()}


def p256(origin: str) -> Authenticator:
    return Authenticator(origin, ec.generate_private_key(ec.SECP256R1()), ec.ECDSA(hashes.SHA256()))


class Team:
    """An account's operators, each with a token and a passkey."""

    def __init__(self, site: Site) -> None:
        self.site, origin = site, site.url.replace("127.0.0.1", "localhost")
        owner = {"Authorization": f"Bearer {site.server.admin_token}"}
        accounts = site.http.get("/accounts", headers=owner).json()["accounts"]
        self.account = next(a["name"] for a in accounts if a["name"] != "default")
        self.keys = {
            "lucy": Authenticator(origin, rsa.generate_private_key(65537, 2048), padding.PKCS1v15(), hashes.SHA256()),
            "ana": p256(origin),
            "omar": Authenticator(origin, ed25519.Ed25519PrivateKey.generate()),
        }
        self.tokens = {"agent": site.token}
        for name in self.keys:
            self.tokens[name] = site.send("POST", "/tokens", json={"name": name, "role": "operator"})["token"]

    def post(self, name: str, path: str, **body: Any) -> Data:
        response = self.site.http.post(path, json=body, headers={"Authorization": f"Bearer {self.tokens[name]}"})
        assert response.is_success, response.text
        return response.json()

    def enrol(self, name: str) -> Data:
        return self.post(name, "/passkeys", id=self.keys[name].id, public_key=for_url(self.keys[name].public_key))

    def sign(self, about: str, id: str, *names: str) -> None:
        path = f"/{about}s/{id}"
        digest = self.site.send("GET", path)["digest"]
        for name in names:
            expires_at = self.post(name, path + "/challenge", digest=digest)["expires_at"]
            assertion = self.keys[name].sign(about, self.account, id, digest, expires_at)
            parts = {part: for_url(value) for part, value in assertion.items()} | {"expires_at": expires_at}
            self.post(name, path + "/sign", digest=digest, passkey=self.keys[name].id, **parts)

    def wire(self, work: str, *signers: str) -> None:
        call = {"work": work, "tool": "wire", "arguments": {"amount": 9}}
        order = self.post("agent", "/orders", **call)
        self.sign("order", order["id"], *signers)
        claim = call | {"claim_token": order["claim_token"], "attempt": "a" * 32}
        assert self.post("agent", f"/orders/{order['id']}/claim", **claim)["status"] == "SENDING"


@dataclass
class Log:
    """A log's commits, and all that the holder of its signing key has."""

    commits: list[Data]
    key: Any
    keys: dict[str, Authenticator]

    def events(self, kind: str, **fields: Any) -> list[Data]:
        events = (event for commit in self.commits for event in commit["events"] if event["type"] == kind)
        return [event["data"] for event in events if fields.items() <= event["data"].items()]

    def add(self, *events: tuple[str, Data], hours: int = 0) -> None:
        last = self.commits[-1]
        time = (datetime.fromisoformat(last["time"]) + timedelta(hours=hours)).isoformat().replace("+00:00", "Z")
        listed = [{"type": kind, "data": data} for kind, data in events]
        self.commits.append(last | {"sequence": last["sequence"] + 1, "time": time, "events": listed})

    def export(self) -> bytes:
        lines, previous = [], ""
        for commit in self.commits:
            data = json.dumps(commit | {"previous": previous}, separators=(",", ":")).encode()
            signature, previous = base64.b64encode(self.key.sign(data)), sha256(data)
            lines.append(b'{"sequence":%d,"signature":"%s","commit":%s}\n' % (commit["sequence"], signature, data))
        return b"".join(lines)


@dataclass
class Auditor:
    binary: Path
    export: bytes
    log: Log
    passkeys: Path

    def copy(self) -> Log:
        return Log(copy.deepcopy(self.log.commits), self.log.key, self.log.keys)

    def in_go(self, export: bytes, trusting: bool = True) -> subprocess.CompletedProcess[bytes]:
        key = self.log.events("opened")[0]["public_key"]
        command = [self.binary, "audit", "verify", "-", "--json", "--public-key", key]
        trust = ["--passkeys", self.passkeys] if trusting else []
        return subprocess.run([*command, *trust], input=export, capture_output=True, timeout=60)

    def in_python(self, export: bytes, trusting: bool = True) -> Any:
        trusted = {tuple(line.split()) for line in self.passkeys.read_text().splitlines()}
        return verify(export, self.log.events("opened")[0]["public_key"], trusted if trusting else None)


@pytest.fixture(scope="module")
def auditor(countersign_binary: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Auditor]:
    """Has the log of a team that has signed orders, a mandate, a new passkey and a higher ceiling."""
    folder = tmp_path_factory.mktemp("signed")
    server = Server(countersign_binary, folder / "data")
    try:
        team = Team(site := Site(server, POLICY))
        team.enrol("lucy")
        team.enrol("ana")
        site.send("PUT", "/policy", content=POLICY + RULE)
        team.wire("one", "lucy", "ana")
        team.wire("two", "lucy", "ana")
        team.sign("change", str(team.enrol("omar")["change"]), "lucy", "ana")
        higher = site.send("PUT", "/policy?raise=true", content=POLICY.replace("1000", "2000") + RULE)
        team.sign("change", str(higher["pending"]["number"]), "lucy", "omar")
        mandate = team.post("agent", "/mandates", tools=["wire"], total="50.00", ttl="1h")
        team.sign("mandate", mandate["id"], "omar", "lucy")
        team.wire("three")
        env = os.environ | {"COUNTERSIGN_URL": site.url, "COUNTERSIGN_TOKEN": site.admin_token}
        export = subprocess.check_output([countersign_binary, "audit", "export"], env=env, timeout=60)
        site.close()
    finally:
        server.kill()
    key = serialization.load_pem_private_key((folder / "data/signing.key").read_bytes(), None)
    (passkeys := folder / "passkeys.txt").write_text("".join(f"{n} {k.fingerprint}\n" for n, k in team.keys.items()))
    log = Log([json.loads(line)["commit"] for line in export.splitlines()], key, team.keys)
    yield Auditor(countersign_binary, export, log, passkeys)


def test_the_honest_log_passes_both(auditor: Auditor) -> None:
    assert auditor.copy().export() == auditor.export, "so a forgery differs only where it means to"
    report, log = json.loads(auditor.in_go(auditor.export).stdout), auditor.in_python(auditor.export)
    assert report["verified"]
    signers = [name for name, *_ in log.signatures.signed]
    counted = {key["name"]: key["signatures"] for key in report["passkeys"]}
    assert counted == {name: signers.count(name) for name in signers} == {"lucy": 5, "ana": 3, "omar": 2}


def signed_again(log: Log, key: Authenticator | None = None, **other: str) -> None:
    """Puts another assertion in ana's approval of the second order. With her own key, it is one for something else."""
    approval = log.events("approved", by="ana")[1]
    about = {"about": "order", "account": log.commits[0]["account"], "id": approval["order"]}
    statement = about | {"digest": approval["digest"], "expires_at": approval["expires_at"]}
    approval["assertion"] = (key or log.keys["ana"]).sign(**statement | other)


def forged(log: Log) -> None:
    signed_again(log, p256(log.keys["ana"].origin))


def unsigned(log: Log) -> None:
    del log.events("approved", by="ana")[1]["assertion"]


def colleagues(log: Log) -> None:
    lucy, ana = (log.events("approved", by=name)[1] for name in ("lucy", "ana"))
    ana.update({field: lucy[field] for field in ("credential", "expires_at", "assertion")})


def another_order(log: Log) -> None:
    first, second = log.events("approved", by="ana")
    assert first["digest"] == second["digest"]
    second.update(assertion=first["assertion"], expires_at=first["expires_at"])


def another_expiry(log: Log) -> None:
    approval = log.events("approved", by="ana")[1]
    later = datetime.fromisoformat(approval["expires_at"]) + timedelta(seconds=1)
    approval["expires_at"] = approval["assertion"]["expires_at"] = later.strftime("%Y-%m-%dT%H:%M:%SZ")


def forged_mandate(log: Log) -> None:
    approval = log.events("mandate_approved", by="lucy")[0]
    approval["assertion"] = log.events("approved", by="lucy")[0]["assertion"]


def unsigned_mandate(log: Log) -> None:
    del log.events("mandate_approved", by="lucy")[0]["assertion"]


def without_signed(log: Log) -> tuple[Data, Data]:
    """Returns a policy with no signed rule, and the change that proposes it."""
    last = log.events("policy_set")[-1]
    source, limits = last["source"].replace(", signed: true", ""), last["limits"].copy()
    del limits["signed"]
    policy = last | {"version": last["version"] + 1, "source": source, "limits": limits, "raised": ["drops signed"]}
    return policy, {
        "change": 3,
        "kind": "policy",
        "digest": sha256(source.encode()),
        "by": last["by"],
        "source": source,
    }


def dropped(log: Log) -> None:
    log.add(("policy_set", without_signed(log)[0]))


def dropped_by_change(log: Log, *between: tuple[str, Data], hours: int = 0) -> None:
    policy, change = without_signed(log)
    log.add(("change_proposed", change), *between)
    log.add(("change_accepted", {"change": 3}), ("policy_set", policy), hours=hours)


def dropped_with_old_signatures(log: Log) -> None:
    dropped_by_change(log, *(("change_signed", old | {"change": 3}) for old in log.events("change_signed", change=2)))


ELSE = ("made for another", "signed for something else")
TOO_FEW = ("counting only those that are signed", "without the signatures")
FORGERIES: dict[str, tuple[Callable[[Log], None], str, str]] = {
    "a forged signature": (forged, "not the passkey's", "not the passkey's signature"),
    "no signature": (unsigned, *TOO_FEW),
    "a colleague's signature": (colleagues, "not a credential with which", "not the passkey of that operator"),
    "another order's": (another_order, *ELSE),
    "another digest's": (lambda log: signed_again(log, digest=sha256(b"other")), *ELSE),
    "another expiry's": (another_expiry, *ELSE),
    "another account's": (lambda log: signed_again(log, account="default"), *ELSE),
    "an order's for a mandate": (forged_mandate, *ELSE),
    "no signature of a mandate": (unsigned_mandate, *TOO_FEW),
    "signed dropped": (dropped, "may weaken a signed rule", "weakens a signed rule"),
    "signed dropped too soon": (lambda log: dropped_by_change(log, hours=71), "waited only since", "nor waited"),
    "signed dropped over a refusal": (
        lambda log: dropped_by_change(log, ("change_refused", {"change": 3}), hours=72),
        "it was refused",
        "nor waited",
    ),
    "signed dropped with old signatures": (dropped_with_old_signatures, *ELSE),
}


def fails_both(auditor: Auditor, export: bytes, in_go: str, in_python: str) -> None:
    result = auditor.in_go(export)
    assert result.returncode == 1
    assert in_go in (result.stdout + result.stderr).decode()
    with pytest.raises(Fault, match=in_python):
        auditor.in_python(export)


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_fails_both(auditor: Auditor, name: str) -> None:
    forge, in_go, in_python = FORGERIES[name]
    forge(log := auditor.copy())
    fails_both(auditor, log.export(), in_go, in_python)


def swapped_from_the_start(log: Log) -> None:
    thief, account = p256(log.keys["ana"].origin), log.commits[0]["account"]
    log.events("token_issued", name="ana")[-1]["passkey"]["public_key"] = thief.public_key
    for a in log.events("approved", by="ana"):
        a["assertion"] = thief.sign("order", account, a["order"], a["digest"], a["expires_at"])
    [signed], [change] = log.events("change_signed", by="ana"), log.events("change_proposed", change=1)
    signed["assertion"] = thief.sign("change", account, "1", change["digest"], signed["assertion"]["expires_at"])


def swapped_by_moving_the_clock(log: Log) -> None:
    thief, real = p256(log.keys["ana"].origin), log.events("token_issued", name="ana")[-1]
    token = real | {"id": "thief", "hash": sha256(b"thief"), "identity": {"provider": "passkey", "subject": thief.id}}
    token["passkey"] = real["passkey"] | {"public_key": thief.public_key}
    digest = sha256(f"ana localhost {thief.fingerprint}".encode())
    change = {"change": 3, "kind": "passkey", "digest": digest, "by": "ana", "passkey": "thief"}
    log.add(("token_issued", token), ("change_proposed", change))
    log.add(("change_accepted", {"change": 3}), hours=72)


@pytest.mark.parametrize("swap", [swapped_from_the_start, swapped_by_moving_the_clock])
def test_only_the_trusted_keys_give_a_swapped_key_away(auditor: Auditor, swap: Callable[[Log], None]) -> None:
    swap(log := auditor.copy())
    assert auditor.in_go(log.export(), trusting=False).returncode == 0
    auditor.in_python(log.export(), trusting=False)
    fails_both(auditor, log.export(), "not among the trusted passkeys", "not a trusted one")


def test_a_policy_that_waited_passes_and_is_named(auditor: Auditor) -> None:
    dropped_by_change(log := auditor.copy(), hours=72)
    auditor.in_python(log.export())
    result = auditor.in_go(log.export())
    assert result.returncode == 0
    assert b"policy 4, at " in result.stdout
