"""An independent verifier and RFC 8785 library agree with the real binary and with docs/reference/format.md."""

import base64
import json
import math
import os
import random
import re
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest
import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from format_verifier import Fault, bears_out, effect_of, name_of, sha256, verify

MANUAL = (Path(__file__).parents[2] / "docs/reference/format.md").read_text(encoding="utf-8")
EXAMPLE = re.search("```jsonl\n(.*?)```", MANUAL, re.DOTALL)[1].encode()
VALUES = dict(line.split(maxsplit=1) for line in re.search("```text\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines())
CHARACTERS = 'aZ1 "\\/<&\0\n\x1f\x7f\x80é€\u2028\ufb33\uffff\U0001f366'


@pytest.fixture
def audit(countersign_binary):
    def run(*arguments, site=None, given=b""):
        env = os.environ | ({"COUNTERSIGN_URL": site.url, "COUNTERSIGN_TOKEN": site.admin_token} if site else {})
        command = [countersign_binary, "audit", *arguments]
        return subprocess.run(command, input=given, env=env, capture_output=True, timeout=60)

    return run


def agreed(audit, site):
    """Exports a site's log, which both verifiers must pass."""
    export = audit("export", site=site).stdout
    report = json.loads(audit("verify", "-", "--json", given=export).stdout)
    assert report["verified"], report
    log = verify(export, report["public_key"])
    assert report["head"] == f"{log.sequence}:{log.hash}"
    return export, log


def propose(site, tool, **arguments):
    body = {"work": "monday", "tool": tool, "arguments": arguments}
    response = site.http.post("/orders", json=body, headers={"Authorization": f"Bearer {site.token}"})
    assert response.is_success, response.text
    return response.json()


def run(site, order, **outcome):
    claim = {key: order[key] for key in ("claim_token", "work", "tool", "arguments")}
    for step, body in (("claim", claim), ("outcome", outcome)):
        headers = {"Authorization": f"Bearer {site.token}"}
        response = site.http.post(f"/orders/{order['id']}/{step}", json=body | {"attempt": "a" * 32}, headers=headers)
        assert response.is_success, response.text
    return order["id"]


def test_the_worked_example_follows_from_the_page():
    log = verify(EXAMPLE, VALUES["key"])
    [order] = log.orders.values()
    assert {
        "key": log.key,
        "effect": effect_of(order).decode(),
        "digest": order["digest"],
        "name": name_of(log.account, order),
        "order": order["order"],
        "head": f"{log.sequence}:{log.hash}",
        "reserved": str(log.reserved),
        "spent": str(log.spent),
    } == VALUES


@pytest.mark.parametrize(
    ("number", "old", "new", "fault"),
    [
        (2, b'"amount":250', b'"amount":150', "wrong digest"),
        (2, b'"run-1"', b'"run-2"', "wrong id"),
        (3, b'"amount":250', b'"amount":150', "the totals"),
        (3, b'"previous":"', b'"previous":"0', "does not follow"),
        (3, b'"format":1', b'"format":2', "does not log a move"),
        (3, b'"format":1', b'"format":3', "not in a format"),
    ],
)
def test_a_changed_commit_is_caught_even_if_signed_again(number, old, new, fault):
    *before, line = EXAMPLE.splitlines()[:number]
    line = line.replace(old, new)
    with pytest.raises(Fault, match=f"line {number}: not what it is listed as"):
        verify(b"\n".join([*before, line]), VALUES["key"])
    commit = line.partition(b',"commit":')[2][:-1]
    signature = base64.b64encode(Ed25519PrivateKey.from_private_bytes(bytes(32)).sign(commit))
    line = b'{"sequence":%d,"signature":"%s","commit":%s}' % (number, signature, commit)
    with pytest.raises(Fault, match=f"line {number}: {fault}"):
        verify(b"\n".join([*before, line]), VALUES["key"])


def moved(export, *events):
    """Adds a commit of format 2 to the worked example."""
    log = verify(export, VALUES["key"])
    header = {"format": 2, "account": log.account, "sequence": log.sequence + 1, "previous": log.hash}
    listed = [{"type": kind, "data": data} for kind, data in [("format_moved", {"from": 1, "to": 2}), *events]]
    commit = json.dumps(header | {"time": "2030-01-01T09:02:00Z", "events": listed}).encode()
    signature = base64.b64encode(Ed25519PrivateKey.from_private_bytes(bytes(32)).sign(commit))
    return export + b'{"sequence":%d,"signature":"%s","commit":%s}' % (log.sequence + 1, signature, commit)


def test_both_verifiers_follow_a_rotation_from_the_first_key(audit, countersign_binary, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[2] / "internal/dev/compat/testdata/format-1.zip") as stored:
        stored.extractall(tmp_path)
    data = str(tmp_path / "data")
    first = json.loads(audit("head", "--data", data, "--json").stdout)["public_key"]
    for _ in range(2):
        last = subprocess.check_output([countersign_binary, "key", "rotate", "--data", data], text=True, timeout=60)
    export = audit("export", "--data", data).stdout
    report = json.loads(audit("verify", "-", "--json", "--public-key", first, given=export).stdout)
    log = verify(export, first)
    assert (log.key, log.retired) == (last.strip(), report["earlier_keys"])
    assert report["head"] == f"{log.sequence}:{log.hash}"


def test_a_rotation_needs_the_new_key_and_ends_the_old():
    new, log = Ed25519PrivateKey.generate(), verify(EXAMPLE, VALUES["key"])
    proof = new.sign(f"countersign key_rotated shop {log.hash} {sha256(b'')}".encode())
    rotation = {"public_key": base64.b64encode(new.public_key().public_bytes_raw()).decode(), "wrapped": ""}
    with pytest.raises(Fault, match="the new key has not signed"):
        verify(moved(EXAMPLE, ("key_rotated", rotation | {"proof": ""})), VALUES["key"])
    rotated = moved(EXAMPLE, ("key_rotated", rotation | {"proof": base64.b64encode(proof).decode()}))
    with pytest.raises(Fault, match="line 6: not what it is listed as"):
        verify(moved(rotated + b"\n"), VALUES["key"])


def test_format_2_says_which_generation_claimed():
    lease = ("work_leased", {"agent": "buyer", "work": "run-1", "generation": 1})
    claim = {"order": VALUES["order"], "attempt": "a"}
    assert verify(moved(EXAMPLE, lease, ("admitted", claim | {"generation": 1})), VALUES["key"]).format == 2
    with pytest.raises(Fault, match="does not hold its work"):
        verify(moved(EXAMPLE, lease, ("admitted", claim)), VALUES["key"])


@pytest.mark.parametrize(
    ("protocol", "receipt", "status", "borne_out"),
    [
        ("receipt", {"operation": "1", "proposal": {"n": 6}, "status": "ACCEPTED"}, "CONFIRMED", True),
        ("receipt", {"operation": "1", "proposal": {"n": 7}, "status": "ACCEPTED"}, "CONFIRMED", False),
        ("receipt", {}, "REJECTED", False),
        ("http", {"status": 422}, "REJECTED", True),
        ("http", {"status": 422}, "CONFIRMED", False),
    ],
)
def test_a_receipt_must_bear_out_its_outcome(protocol, receipt, status, borne_out):
    order = {"order": "1", "arguments": {"n": 6}, "target": {"protocol": protocol}}
    assert bears_out(order, receipt, status) == borne_out


def test_a_real_export_verifies(audit, site):
    site.price("disk", "0.10")
    site.price("tea", "2.00")
    bought = run(site, propose(site, "refund", amount="4.00"), status="CONFIRMED", amount="3.50")
    site.decide(bought, "adjust", amount="3.00", evidence="The invoice")
    run(site, propose(site, "refund", amount="1.00"), status="REJECTED")
    run(site, propose(site, "refund", amount="2.00"), status="UNKNOWN")
    site.approve(propose(site, "buy", sku="tea", quantity=1)["id"])
    site.approve(site.edit(propose(site, "buy", sku="tea", quantity=2)["id"], sku="tea", quantity=3))
    site.approve(propose(site, "write", content="private")["id"])
    propose(site, "shipped")
    propose(site, "wipe")

    _, log = agreed(audit, site)

    budget = site.send("GET", "/budget")
    assert (log.reserved, log.spent, budget["reserved"], budget["spent"]) == (810, 300, "8.10", "3.00")
    assert {id: order["status"] for id, order in log.orders.items()} == {o["id"]: o["status"] for o in site.orders()}


def generated(dice, depth):
    def text():
        return "".join(dice.choices(CHARACTERS, k=dice.randrange(5)))

    any_double = struct.unpack("d", dice.randbytes(8))[0]
    scalars = [
        None,
        True,
        text(),
        dice.randrange(1 - 2**53, 2**53),
        -0.0,
        any_double if math.isfinite(any_double) else 0,
    ]
    scalars.append(dice.randrange(1000) * 10.0 ** dice.randrange(-9, 24))
    if depth == 0:
        return dice.choice(scalars)
    members = {text(): generated(dice, dice.randrange(depth)) for _ in range(dice.randrange(8))}
    return dice.choice([members, list(members.values())])


def test_canonical_json_agrees_with_an_independent_library(audit, site):
    dice = random.Random(8785)
    batches = [{"values": [generated(dice, 3) for _ in range(50)]} for _ in range(40)]
    for arguments in batches:
        propose(site, "anything", **arguments)
    export, log = agreed(audit, site)
    assert len(log.orders) == len(batches)
    for arguments in batches:
        assert b'"arguments":' + rfc8785.dumps(arguments) in export


def test_the_command_says_what_it_could_not_rule_out(audit, tmp_path):
    (file := tmp_path / "log.jsonl").write_bytes(EXAMPLE)
    alone = audit("verify", file)
    assert (alone.returncode, alone.stderr) == (0, b"")
    for said in (VALUES["key"], VALUES["head"], "Give --public-key", "Give --head"):
        assert said in alone.stdout.decode()
    sure = audit("verify", file, "--public-key", VALUES["key"], "--head", VALUES["head"])
    assert sure.returncode == 0
    assert b"Not ruled out" not in sure.stdout


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["-", "--head", "5" + VALUES["head"][1:]], 1, "fault: line 5, sequence 5: the log ends"),
        (["-", "--public-key", "11" * 32], 1, "fault: line 1, sequence 1"),
        (["-", "--public-key", ""], 2, "--public-key is not"),
        (["-", "--head", "4"], 2, "SEQUENCE:HASH"),
        (["missing.jsonl"], 1, "invalid_file"),
    ],
)
def test_the_command_fails_with_the_reason(audit, arguments, code, said):
    result = audit("verify", *arguments, given=EXAMPLE)
    assert (result.returncode, result.stdout) == (code, b"")
    assert said in result.stderr.decode()
