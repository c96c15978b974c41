"""Makes one call of the shared cases through the Python SDK, and prints how it ended.

Its arguments are `sync` or `async`, the tool, its JSON arguments, the seconds to wait and the URL at which it acts.
"""

import asyncio
import json
import sys
import uuid
from typing import Any

import httpx

import countersign

kind, tool, arguments, wait, url = sys.argv[1:]
options: dict[str, Any] = {"work": uuid.uuid4().hex, "wait": float(wait), "attach": True}
SENT = {"CONFIRMED": "sent", "DECLINED": "declined", "DRAFT": "pending"}


def act(approved: dict[str, Any]) -> str:
    httpx.post(url, json=approved, timeout=None)
    return "ran"


def call() -> str:
    with countersign.Client() as client:
        try:
            return client.run(tool, json.loads(arguments), act, **options)
        except countersign.HasDestination as sent:
            return SENT[client.wait(sent.order, float(wait)).status]


async def call_async() -> str:
    async with countersign.AsyncClient() as client:
        try:
            return await client.run(tool, json.loads(arguments), act, **options)
        except countersign.HasDestination as sent:
            return SENT[(await client.wait(sent.order, float(wait))).status]


try:
    print(call() if kind == "sync" else asyncio.run(call_async()))
except countersign.NotRun as error:
    print(
        {countersign.Pending: "pending", countersign.Declined: "declined", countersign.AlreadyRun: "taken"}[type(error)]
    )
