"""Checks signatures, keys, the chain, digests, ids, totals, receipts and leases, from docs/reference/format.md alone.

Usage: python format_verifier.py FILE FIRST_PUBLIC_KEY [TRUSTED_PASSKEYS]

TRUSTED_PASSKEYS is a file with a name and a fingerprint on each line. signed_verifier.py checks what people signed.
"""

import base64
import json
import re
import sys
import uuid
from pathlib import Path

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from signed_verifier import Fault, Signatures, need, sha256

LINE = re.compile(rb'\{"sequence":(\d+),"signature":"([^"]*)",(?:"commit":(.*)|"stray":"([^"]*)")\}')
NAMESPACE = uuid.UUID("c7a1b7de-5e6d-4f0b-9c53-0c0de51617ed")
EFFECT = ("tool", "arguments", "amount", "currency", "target", "pin", "private")
BECOMES = {
    "reserved": "APPROVED",
    "declined": "DECLINED",
    "expired": "EXPIRED",
    "admitted": "SENDING",
    "uncertain": "UNKNOWN",
}


def signed(key, data, signature):
    try:
        Ed25519PublicKey.from_public_bytes(base64.b64decode(key)).verify(signature, data)
    except (InvalidSignature, ValueError):
        return False
    return True


def effect_of(proposal):
    return rfc8785.dumps({field: proposal[field] for field in EFFECT if field in proposal})


def name_of(account, proposal):
    fields = ("agent", "work", "call", "digest", "supersedes")
    return rfc8785.dumps([account, *(proposal.get(field, "") for field in fields)]).decode()


def status_after(order, kind, data):
    if kind == "revoked" and order["status"] in ("DRAFT", "APPROVED"):
        return "REVOKED"
    if kind == "nothing_sent":
        return "REVOKED" if order["revoked"] else "APPROVED"
    return data["status"] if kind == "settled" else BECOMES.get(kind, order["status"])


def bears_out(order, receipt, status):
    if order["target"]["protocol"] == "http":
        return receipt.get("status", 0) // 100 in ((2,) if status == "CONFIRMED" else (2, 4))
    named = (receipt.get("operation"), receipt.get("proposal"), receipt.get("status"))
    return named == (order["order"], order["arguments"], "ACCEPTED" if status == "CONFIRMED" else "REJECTED")


class Log:
    def __init__(self, key, trusted):
        self.signatures = Signatures(trusted)
        self.key, self.account, self.sequence, self.hash = key, None, 0, ""
        self.orders, self.reserved, self.spent = {}, 0, 0
        self.format, self.generations, self.retired = None, {}, []

    def read(self, line):
        self.sequence += 1
        parts = LINE.fullmatch(line)
        need(parts and int(parts[1]) == self.sequence, "not the next line of an export")
        listed = parts[3] is not None
        data = parts[3] if listed else base64.b64decode(parts[4])
        commit = self.commit_of(data, base64.b64decode(parts[2]))
        need(listed == (commit is not None), "not what it is listed as")
        if commit:
            self.follow(commit)
            self.hash = sha256(data)

    def commit_of(self, data, signature):
        if not signed(self.key, data, signature):
            return None
        commit = json.loads(data, parse_int=float)
        in_place = commit["sequence"] == self.sequence and self.account in (None, commit["account"])
        return commit if in_place else None

    def follow(self, commit):
        need(commit["previous"] == self.hash, "does not follow the last commit")
        self.move(commit["format"], commit["events"])
        if self.account is None:
            need(commit["events"][0] == {"type": "opened", "data": {"public_key": self.key}}, "does not open the log")
            self.account = commit["account"]
        for event in commit["events"]:
            self.check_lease(event["type"], event["data"])
            if event["type"] == "key_rotated":
                self.rotate(event["data"], [other["type"] for other in commit["events"]])
            elif event["type"] == "proposed":
                self.propose(event["data"])
            elif "order" in event["data"]:
                self.apply(self.orders[event["data"]["order"]], event["type"], event["data"])
        self.signatures.follow(commit)
        orders = self.orders.values()
        reserved = sum(o["amount"] for o in orders if o["status"] in ("APPROVED", "SENDING", "UNKNOWN"))
        spent = sum(o["cost"] for o in orders if o["status"] == "CONFIRMED")
        need((reserved, spent) == (self.reserved, self.spent), "the totals are not the sums over orders")

    def move(self, to, events):
        need(to in (1, 2) and to >= (self.format or 1), "not in a format that can come next")
        moves = [(place, event["data"]) for place, event in enumerate(events) if event["type"] == "format_moved"]
        owed = [] if self.format in (None, to) else [(0, {"from": self.format, "to": to})]
        need(moves == owed, "does not log a move of format just where there is one")
        self.format = to

    def rotate(self, data, kinds):
        need(self.format > 1 and kinds in (["key_rotated"], ["format_moved", "key_rotated"]), "not a rotation alone")
        proved = f"countersign key_rotated {self.account} {self.hash} {sha256(base64.b64decode(data['wrapped']))}"
        need(signed(data["public_key"], proved.encode(), base64.b64decode(data["proof"])), "the new key has not signed")
        self.retired.append(self.key)
        need(data["public_key"] not in self.retired, "names a key that the log has had")
        self.key = data["public_key"]

    def check_lease(self, kind, data):
        if kind == "work_leased":
            self.generations[data["agent"], data["work"]] = data["generation"]
        proposes = kind == "proposed" and "editor" not in data and "imported" not in data
        if self.format > 1 and (proposes or (kind == "admitted" and "attempt" in data)):
            order = data if proposes else self.orders[data["order"]]
            current = self.generations.get((order["agent"], data.get("caller_work", order["work"])), 0)
            need(data.get("generation", 0) == current, "comes from a worker that does not hold its work")

    def propose(self, proposal):
        need(sha256(effect_of(proposal)) == proposal["digest"], "wrong digest")
        derived = uuid.uuid5(NAMESPACE, name_of(self.account, proposal)).hex
        need(proposal["order"] == derived or proposal.get("imported", {}).get("kept_id"), "wrong id")
        self.orders[proposal["order"]] = proposal | {"status": "DRAFT", "revoked": False, "cost": 0}

    def apply(self, order, kind, data):
        need(kind != "approved" or data["digest"] == order["digest"], "approves another digest")
        if self.format > 1 and data.get("source") in ("answer", "lookup"):
            need(bears_out(order, data.get("receipt", {}), data["status"]), "its receipt does not bear it out")
        order["revoked"] |= kind == "revoked"
        order["status"] = status_after(order, kind, data)
        if kind in ("reserved", "released"):
            self.reserved += int(data["amount"] if kind == "reserved" else -data["amount"])
        elif kind in ("spent", "adjusted"):
            order["cost"] = int(data["amount"] if kind == "spent" else data["to"])
            self.spent += order["cost"] - int(data.get("from", 0))


def verify(export, key, trusted=None):
    log = Log(key, trusted)
    for line in export.rstrip().splitlines():
        try:
            log.read(line)
        except Fault as fault:
            raise Fault(f"line {log.sequence}: {fault}") from None
    need(log.account, "the log has no commit")
    return log


if __name__ == "__main__":
    listed = Path(sys.argv[3]).read_text(encoding="utf-8").splitlines() if sys.argv[3:] else None
    passkeys = None if listed is None else {tuple(line.split()) for line in listed}
    verified = verify(Path(sys.argv[1]).read_bytes(), sys.argv[2], passkeys)
    for signature in verified.signatures.signed:
        print("{} signed {} {} with the digest {}".format(*signature))
    print(f"head {verified.sequence}:{verified.hash}, reserved {verified.reserved}, spent {verified.spent}")
