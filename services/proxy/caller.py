"""The caller's side of one HTTP request."""

import asyncio
import json
import time
from collections.abc import Coroutine, Iterable
from typing import Any

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from trueloom.proxy.apis.parts import Json, ReplyFormat

Headers = list[tuple[bytes, bytes]]

PING_SECONDS = 15
"""Balancers cut a connection that has been silent for 60."""
# A comment line. An event with empty data would crash OpenAI's SDK.
_PING = b": ping\n\n"


class Rejected(Exception):
    """The proxy's own error, which the caller gets in the form of its API."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"Trueloom: {message}")
        self.status = status


class Caller:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.request = Request(scope, receive)
        self._send = send
        self._begun = self._pings = False
        self._wrote_at = 0.0

    async def body(self, limit: int) -> bytes:
        """Past the limit it reads on, since a client that is cut off never sees the refusal."""
        chunks, size = [], 0
        async for chunk in self.request.stream():
            size += len(chunk)
            if size <= limit:
                chunks.append(chunk)
            elif size > 4 * limit + 2**24:
                break
        if size > limit:
            raise Rejected(413, f"the request is past the limit of {limit:,} bytes.")
        return b"".join(chunks)

    async def attend(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs `work` until it ends or the caller leaves, and keeps a silent stream alive."""
        working = asyncio.create_task(work)
        tasks = [working, asyncio.ensure_future(self.request.receive())]
        try:
            while not any(task.done() for task in tasks):
                if self._pings and time.monotonic() - self._wrote_at >= PING_SECONDS:
                    await self.write(_PING)
                await asyncio.wait(tasks, timeout=PING_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if not working.cancelled():
            working.result()
            await self._end()

    async def begin(self, status: int, headers: Headers, *, pings: bool = False) -> None:
        self._begun, self._pings, self._wrote_at = True, pings, time.monotonic()
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, body: bytes) -> None:
        self._wrote_at = time.monotonic()
        await self._send({"type": "http.response.body", "body": body, "more_body": True})

    async def respond(self, status: int, headers: Headers, body: bytes) -> None:
        await self.begin(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.write(body)

    async def reject(self, error: Rejected, form: type[ReplyFormat]) -> None:
        """After the first byte, an error can only be an event, or else a cut connection."""
        if self._pings:
            await self.write(encoded([form.error_event(error.status, str(error))]))
        elif self._begun:
            return
        else:
            body = json.dumps(form.error(error.status, str(error))).encode()
            await self.respond(error.status, [(b"content-type", b"application/json")], body)
        await self._end()

    async def _end(self) -> None:
        await self._send({"type": "http.response.body"})


def encoded(events: Iterable[Json | tuple[str, str]]) -> bytes:
    """Server-sent events, each given as JSON or as its name and data."""
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else (event.get("type"), json.dumps(event))
        if name:
            lines.append(f"event: {name}\n")
        lines += ("data: ", data.replace("\n", "\ndata: "), "\n\n")
    return "".join(lines).encode()
