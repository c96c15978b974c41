"""What both clients share: their settings, and the decorator."""

from __future__ import annotations

import functools
import os
import re
import ssl
from collections.abc import Callable, Iterable
from contextlib import aclosing, closing
from typing import Any, TypeAlias, TypeVar, cast

import httpx

from ._api import API, Flow, Intent
from ._context import in_scope
from ._decode import decode
from ._drivers import AsyncDriver, Endpoint, SyncDriver
from ._models import Order
from ._run import DEFAULT_WAIT, Job, run
from ._signature import Signature, is_async, refuse_generators

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

Source: TypeAlias = T | Callable[[dict[str, Any]], T] | None
OnEdit = Callable[[Any, Order], Any] | None

DEFAULT_URL = "http://127.0.0.1:8420"


class BaseClient:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 10,
        retries: int = 4,
        verify: ssl.SSLContext | None = None,
    ) -> None:
        """Connects at the first request.

        Args:
            url: The service. Default: COUNTERSIGN_URL, or else the address that `countersign serve` listens on.
            token: An agent's token. Default: COUNTERSIGN_TOKEN.
            timeout: Seconds to wait for an answer, besides any waiting that was asked for.
            retries: How often to repeat a request that is safe to repeat.
            verify: The TLS settings, if not httpx's.
        """
        url = os.environ.get("COUNTERSIGN_URL", DEFAULT_URL) if url is None else url
        token = (os.environ.get("COUNTERSIGN_TOKEN", "") if token is None else token).strip()
        if not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", url):
            raise ValueError(f"{url!r} is not the service's URL. Give one such as {DEFAULT_URL}.")
        if not re.fullmatch("[!-~]+", token):
            raise ValueError("Pass token=, or set COUNTERSIGN_TOKEN, to what `countersign token create` printed.")
        self._endpoint = Endpoint(url, token, timeout, verify or httpx.create_ssl_context())
        self._api = API(retries)
        self._open()

    def _open(self) -> None:
        raise NotImplementedError

    def guard(
        self,
        tool: str | None = None,
        *,
        work: Source[str] = None,
        call: Source[str] = None,
        generation: Source[int] = None,
        note: Source[str] = None,
        exclude: Iterable[str] = (),
        filled: Iterable[str] = (),
        wait: float | None = DEFAULT_WAIT,
        attach: bool = False,
        on_edit: OnEdit = None,
    ) -> Callable[[F], F]:
        """Puts a function, sync or async, behind `run`. It keeps its signature, annotations and docstring.

        `work`, `call`, `generation` and `note` are each a value, or a function of the call's arguments by name,
        excluded ones too. The first three default to the enclosing `countersign.scope`.

        Args:
            tool: The tool's name in the policy. Default: the function's.
            exclude: Context parameters. They are passed through, and neither proposed nor approved.
            filled: Parameters that the policy fills. They are not proposed, and get the approved value.
            wait: Seconds to wait for a decision before raising Pending. None is no limit.
            attach: Join this agent's order for the same arguments, in any work and call, until its outcome is heard.
            on_edit: Given the result and the order after an operator's edit, returns the result to give.
        """
        if callable(tool):
            raise TypeError("Write @client.guard(), with the parentheses.")

        def decorate(function: F) -> F:
            signature = Signature(function, exclude, filled)
            name = tool or function.__name__

            def flow(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Flow[Any]:
                given = signature.given(args, kwargs)
                scope = in_scope(_take(work, given), _take(call, given), _take(generation, given))
                intent = Intent(name, signature.proposed(given), scope, _take(note, given) or "", attach)
                return run(self._api, Job(intent, functools.partial(signature.bind, given), wait, on_edit))

            def guarded(*args: Any, **kwargs: Any) -> Any:
                return self._drive(flow(args, kwargs))

            async def guarded_async(*args: Any, **kwargs: Any) -> Any:
                return await self._drive_async(flow(args, kwargs))

            return cast(F, functools.wraps(function)(guarded_async if is_async(function) else guarded))

        return decorate

    def _drive(self, flow: Flow[T]) -> T:
        """Drives a flow on connections of its own. Client keeps its connections instead."""
        with closing(SyncDriver(self._endpoint)) as driver:
            return driver.drive(flow)

    async def _drive_async(self, flow: Flow[T]) -> T:
        """Likewise, and so in any event loop. AsyncClient keeps its connections instead."""
        async with aclosing(AsyncDriver(self._endpoint)) as driver:
            return await driver.drive(flow)

    def _run(
        self, intent: Intent, given: Any, function: Callable[..., Any], wait: float | None, on_edit: OnEdit
    ) -> Flow[Any]:
        refuse_generators(function)

        def bind(approved: dict[str, Any]) -> Callable[[], Any]:
            return functools.partial(function, decode(approved, dict, "arguments", given))

        return run(self._api, Job(intent, bind, wait, on_edit))


def _take(source: Source[T], given: dict[str, Any]) -> T | None:
    return source(dict(given)) if callable(source) else source
