"""Checks passkeys, what they signed and the changes that wait, from docs/reference/format.md alone.

It reads no policy. Which rules are signed, and which of them an order matches, it takes from `limits` and `ruling`.
"""

import base64
import hashlib
import json
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa

Data = dict[str, Any]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PRESENT_AND_VERIFIED, MAY_BE_BACKED_UP, BACKED_UP = 0x05, 0x08, 0x10


class Fault(Exception):
    pass


def need(holds: object, otherwise: str) -> None:
    if not holds:
        raise Fault(otherwise)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(passkey: Data) -> str:
    return sha256(base64.b64decode(passkey["public_key"]))


def key_of(passkey: Data) -> tuple[Any, tuple[Any, ...]]:
    """Returns a passkey's key, and the arguments that name its algorithm."""
    der = base64.b64decode(passkey["public_key"])
    key = serialization.load_der_public_key(der)
    again = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    need(again == der, "the passkey is not in DER")
    if isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == "secp256r1":
        return key, (ec.ECDSA(hashes.SHA256()),)
    if isinstance(key, rsa.RSAPublicKey) and 2048 <= key.key_size <= 4096:
        return key, (padding.PKCS1v15(), hashes.SHA256())
    need(isinstance(key, ed25519.Ed25519PublicKey), "the passkey is of another kind")
    return key, ()


def unrepeated(members: list[tuple[str, Any]]) -> Data:
    need(len(dict(members)) == len(members), "client_data repeats a member")
    return dict(members)


def check_assertion(passkey: Data, assertion: Data, text: str) -> None:
    parts = [base64.b64decode(assertion[part]) for part in ("client_data", "authenticator_data", "signature")]
    need(max(map(len, parts)) <= 2048, "the assertion is too long")
    client_data, device, signature = parts
    client, party = json.loads(client_data, object_pairs_hook=unrepeated), passkey["relying_party"]
    challenge = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=").decode()
    need((client.get("type"), client.get("challenge")) == ("webauthn.get", challenge), "signed for something else")
    origin = urlsplit(client.get("origin", ""))
    secure = origin.scheme == "https" or (origin.scheme, party) == ("http", "localhost")
    need(secure and origin.hostname == party and not client.get("crossOrigin"), "signed on another site")
    need(len(device) >= 37 and device[:32] == hashlib.sha256(party.encode()).digest(), "signed for another site")
    need(device[32] & PRESENT_AND_VERIFIED == PRESENT_AND_VERIFIED, "nobody unlocked the authenticator")
    need(device[32] & (MAY_BE_BACKED_UP | BACKED_UP) != BACKED_UP, "the authenticator's flags disagree")
    key, algorithm = key_of(passkey)
    try:
        key.verify(signature, device + hashlib.sha256(client_data).digest(), *algorithm)
    except InvalidSignature:
        raise Fault("not the passkey's signature") from None


def enough(people: set[str], needs: list[Data]) -> bool:
    return bool(people) and all(len(people & set(n.get("from", people))) >= n["approvers"] for n in needs)


def as_strict(new: Data, old: Data) -> bool:
    among = "from" not in old or ("from" in new and set(new["from"]) <= set(old["from"]))
    return among and new["approvers"] >= old["approvers"]


class Signatures:
    """Follows a log's events. `trusted` is the auditor's pairs of a name and a fingerprint, or None for any."""

    def __init__(self, trusted: set[tuple[str, str]] | None) -> None:
        self.trusted = trusted
        self.account, self.commits, self.now, self.restored, self.disturbed = "", 0, EPOCH, EPOCH, EPOCH
        self.limits: Data = {}
        self.credentials: dict[str, Data] = {}
        self.counting: set[str] = set()
        self.revoked: set[str] = set()
        self.replaced: set[str] = set()
        # What may be signed, by what it is about and its id. Each has the latest approval of each person.
        self.subjects: dict[tuple[str, str], Data] = {}
        self.accepted: Data | None = None
        # Who signed what: a name, what it is about, its id and its digest.
        self.signed: list[tuple[str, str, str, str]] = []

    def follow(self, commit: Data) -> None:
        self.account, self.now, self.commits = (
            commit["account"],
            datetime.fromisoformat(commit["time"]),
            self.commits + 1,
        )
        for event in commit["events"]:
            need(self.accepted is None or event["type"] == "policy_set", "an accepted policy is not installed")
            if handle := getattr(self, "on_" + event["type"], None):
                handle(event["data"])
        need(self.accepted is None, "an accepted policy is not installed")

    def usable(self, id: str) -> bool:
        if id not in self.credentials or id in self.revoked or id in self.replaced:
            return False
        end = self.credentials[id].get("expires_at")
        return end is None or self.now < datetime.fromisoformat(end)

    def passkeys(self) -> list[Data]:
        return [credential for credential in self.credentials.values() if "passkey" in credential]

    def on_token_issued(self, token: Data) -> None:
        if passkey := token.get("passkey"):
            key_of(passkey)
            need(self.usable(passkey["enrolled_with"]), "enrolled with no usable credential")
            holder = self.credentials[passkey["enrolled_with"]]
            same = all(token.get(field) == holder.get(field) for field in ("name", "role", "expires_at"))
            need(same and token.get("by") == token["name"] and "replaces" not in token, "not enrolled by its holder")
            need(all(fingerprint(p["passkey"]) != fingerprint(passkey) for p in self.passkeys()), "enrolled twice")
        need(token["id"] not in self.credentials, "a credential's id is used again")
        self.credentials[token["id"]] = token
        self.replaced.add(token.get("replaces", ""))
        if passkey and not self.limits.get("signed"):
            self.count(token)

    def count(self, token: Data) -> None:
        listed = self.trusted is None or (token["name"], fingerprint(token["passkey"])) in self.trusted
        need(listed, f"a passkey in the name of {token['name']} is not a trusted one")
        self.counting.add(token["id"])

    def on_token_revoked(self, data: Data) -> None:
        self.revoked.add(data["id"])
        self.end_changes("passkey", data["id"])

    def on_restored(self, _: Data) -> None:
        self.restored = self.disturbed = self.now

    def on_key_rotated(self, _: Data) -> None:
        self.disturbed = self.now

    def on_policy_set(self, data: Data) -> None:
        old, new = self.limits.get("signed", []), data["limits"].get("signed", [])
        if self.accepted:
            same = (self.accepted["source"], self.accepted["by"]) == (data["source"], data["by"])
            need(same, "not the policy that was accepted")
        elif old and (self.commits != 2 or self.passkeys()):
            kept = all(any(as_strict(n, o) for n in new) for o in old)
            same = set(data["limits"]["operators"]) == set(self.limits["operators"])
            need(kept and same and "raised" not in data, "weakens a signed rule with no accepted change")
        self.limits, self.accepted = data["limits"], None
        self.end_changes("policy")
        if not new:
            self.end_changes("records")

    def on_proposed(self, data: Data) -> None:
        self.subjects["order", data["order"]] = data | {"approvals": {}}

    def on_mandate_proposed(self, data: Data) -> None:
        parent = self.subjects.get(("mandate", data["terms"].get("parent", "")))
        self.subjects["mandate", data["mandate"]] = data | {"approvals": parent["approvals"] if parent else {}}

    def on_approved(self, data: Data) -> None:
        if assertion := data.get("assertion"):
            expiries = {datetime.fromisoformat(of["expires_at"]) for of in (data, assertion)}
            need(data["basis"] == "OPERATOR" and len(expiries) == 1, "not the expiry or the basis that was signed")
        self.approve("order", data["order"], data)["last"] = data

    def on_mandate_approved(self, data: Data) -> None:
        self.approve("mandate", data["mandate"], data)

    def on_change_signed(self, data: Data) -> None:
        self.waiting(data)
        self.approve("change", str(int(data["change"])), data)

    def approve(self, about: str, id: str, data: Data) -> Data:
        subject = self.subjects[about, id]
        if "by" in data:
            subject["approvals"][data["by"]] = data
        if assertion := data.get("assertion"):
            need(data["credential"] in self.counting and self.usable(data["credential"]), "no passkey that counts")
            token = self.credentials[data["credential"]]
            theirs = token["name"] == data["by"] and token["role"] in ("operator", "admin")
            need(theirs and data["by"] in self.limits["operators"], "not the passkey of that operator")
            end = datetime.fromisoformat(assertion["expires_at"])
            need(end.microsecond == 0 and self.now < end <= self.now + timedelta(days=1), "not signed for this time")
            expiry, restored = int(end.timestamp()), (self.restored - EPOCH) // timedelta(milliseconds=1)
            text = f"countersign {about} {self.account} {id} {subject['digest']} {expiry} {restored}"
            check_assertion(token["passkey"], assertion, text)
            self.signed.append((data["by"], about, id, subject["digest"]))
        return subject

    def signers(self, subject: Data) -> set[str]:
        return {
            name
            for name, given in subject["approvals"].items()
            if "assertion" in given
            and name in self.limits["operators"]
            and given["credential"] not in self.revoked
            and ("expires_at" not in given or self.now < datetime.fromisoformat(given["expires_at"]))
        }

    def on_admitted(self, data: Data) -> None:
        order = self.subjects["order", data["order"]]
        needs = order["ruling"].get("needs", [])
        # Only the policy says what an order needs once another policy is in force.
        if data.get("imported") or data.get("policy") != order["ruling"]["policy"]:
            return
        if any(n.get("signed") for n in needs):
            approved = self.subjects.get(("mandate", order.get("last", {}).get("mandate", "")), order)
            need(enough(self.signers(approved), needs), "sent without the signatures that it needs")

    def changes(self) -> list[Data]:
        return [change for (about, _), change in self.subjects.items() if about == "change"]

    def end_changes(self, kind: str, passkey: str | None = None) -> None:
        for change in self.changes():
            change["ended"] |= (change["kind"], change.get("passkey")) == (kind, passkey)

    def waiting(self, data: Data) -> Data:
        change = self.subjects.get(("change", str(int(data["change"]))), {"ended": True})
        need(not change["ended"], "no such change is waiting")
        return change

    def on_change_proposed(self, data: Data) -> None:
        need(data["change"] == len(self.changes()) + 1, "not the next change")
        if data["kind"] == "policy":
            need(data["digest"] == sha256(data["source"].encode()), "not the digest of that policy")
        elif data["kind"] == "passkey":
            token = self.credentials[data["passkey"]]
            text = f"{token['name']} {token['passkey']['relying_party']} {fingerprint(token['passkey'])}"
            need(data["digest"] == sha256(text.encode()), "not the digest of that passkey")
            need(token["id"] not in self.counting | self.revoked and token["name"] == data["by"], "not a new passkey")
        self.end_changes(data["kind"], data.get("passkey"))
        fresh = {"approvals": {}, "since": self.now, "ended": False, "refused": False}
        self.subjects["change", str(int(data["change"]))] = data | fresh

    def on_change_refused(self, data: Data) -> None:
        self.waiting(data)["refused"] = True

    def on_change_dropped(self, data: Data) -> None:
        self.waiting(data)["ended"] = True

    def on_change_accepted(self, data: Data) -> None:
        change = self.waiting(data)
        waited = not change["refused"] and self.now >= max(change["since"], self.disturbed) + timedelta(hours=72)
        need(waited or enough(self.signers(change), self.limits.get("signed", [])), "neither signed for nor waited for")
        change["ended"] = True
        if change["kind"] == "passkey":
            self.count(self.credentials[change["passkey"]])
        elif change["kind"] == "policy":
            self.accepted = change
