"""All of the SDK's I/O: the two ways to take a flow's steps."""

from __future__ import annotations

import asyncio
import inspect
import ssl
import time
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import httpx

from ._api import Answer, Flow, Invoke, Request, Shield, Sleep, Step
from ._context import admitted
from ._errors import Unreachable

T = TypeVar("T")


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: str = field(repr=False)
    timeout: float
    verify: ssl.SSLContext

    def options(self) -> dict[str, Any]:
        return {
            "base_url": self.url,
            "headers": {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
            "verify": self.verify,
            # Each waiting call holds a connection, and a claim or a report must never queue behind them.
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
        }

    def build(self, http: httpx.Client | httpx.AsyncClient, step: Request) -> httpx.Request:
        timeout = httpx.Timeout(self.timeout, read=self.timeout + max(0, step.wait))
        return http.build_request(step.method, step.path, content=step.body, timeout=timeout)


def _answer(response: httpx.Response) -> Answer:
    return Answer(response.status_code, response.content, response.headers.get("Retry-After", ""))


def _unreachable(error: httpx.RequestError) -> Unreachable:
    return Unreachable(f"Countersign gave no answer ({type(error).__name__}: {error}). Try the same call again later.")


class SyncDriver:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = httpx.Client(**endpoint.options())

    def close(self) -> None:
        self._http.close()

    def drive(self, flow: Flow[T]) -> T:
        resume: Any = flow.send
        value = None
        while True:
            try:
                step = resume(value)
            except StopIteration as end:
                return cast(T, end.value)
            try:
                resume, value = flow.send, self._take(step)
            except BaseException as error:
                resume, value = flow.throw, error

    def _take(self, step: Step) -> Any:
        match step:
            case Request():
                try:
                    return _answer(self._http.send(self._endpoint.build(self._http, step)))
                except httpx.RequestError as error:
                    raise _unreachable(error) from error
            case Sleep():
                time.sleep(step.seconds)
            case Shield():
                self.drive(step.flow)
            case Invoke():
                with admitted(step.admission):
                    result = step.function()
                if inspect.iscoroutine(result):
                    result.close()
                    raise TypeError("The function returned a coroutine, which would act unclaimed. Use `async def`.")
                return result


class AsyncDriver:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = httpx.AsyncClient(**endpoint.options())
        self._shielded: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        """Lets reports finish first."""
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        if self._shielded:
            await asyncio.wait(self._shielded)
        await self._http.aclose()

    async def drive(self, flow: Flow[T]) -> T:
        resume: Any = flow.send
        value = None
        shields: list[asyncio.Task[None]] = []
        while True:
            try:
                step = resume(value)
            except StopIteration as end:
                return cast(T, end.value)
            try:
                resume, value = flow.send, await self._take(step, shields)
            except BaseException as error:
                resume, value = flow.throw, error

    async def _drive_after(self, flow: Flow[None], earlier: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*earlier, return_exceptions=True)
        await self.drive(flow)

    async def _take(self, step: Step, shields: list[asyncio.Task[None]]) -> Any:
        match step:
            case Request():
                try:
                    return _answer(await self._http.send(self._endpoint.build(self._http, step)))
                except httpx.RequestError as error:
                    raise _unreachable(error) from error
            case Sleep():
                await asyncio.sleep(step.seconds)
            case Shield():
                task = asyncio.create_task(self._drive_after(step.flow, shields[-1:]))
                shields.append(task)
                self._shielded.add(task)
                task.add_done_callback(self._shielded.discard)
                if (await asyncio.wait([task], timeout=step.patience))[0]:
                    task.result()
            case Invoke():
                with admitted(step.admission):
                    result = step.function()
                    return await result if inspect.isawaitable(result) else result
