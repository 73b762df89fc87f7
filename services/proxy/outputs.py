"""How a reply reaches the caller: as a stream of events, or whole."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

import httpx
from opentelemetry import trace

from trueloom.llm.endpoint import events
from trueloom.proxy.apis import FORMATS
from trueloom.proxy.apis.parts import Frame, Json, ReplyFormat, Timing
from trueloom.proxy.caller import Caller, Headers, encoded
from trueloom.proxy.reply.backlog import Backlog
from trueloom.proxy.reply.draft import MISREAD, ReplyDraft
from trueloom.proxy.reply.splicing import Answer
from trueloom.proxy.turns import ProxiedTurn
from trueloom.proxy.upstreams import headers_of

Events = AsyncIterator[tuple[str | Json, str]]
"""Each event's data and name."""


def _is_stream(response: httpx.Response) -> bool:
    return "text/event-stream" in response.headers.get("content-type", "")


async def events_in(response: httpx.Response, form: type[ReplyFormat]) -> Events:
    if not _is_stream(response):
        for data in form.events_of(json.loads(await response.aread())):
            yield data, ""
        return
    async for event in events(response):
        if event.data.strip():
            yield event.data, "" if event.event == "message" else event.event


@dataclass(frozen=True, slots=True)
class WholeOutput:
    caller: Caller
    headers: Headers
    original: bytes

    async def send_ready(self, backlog: Backlog) -> None:
        """Nothing goes before the verdict."""

    async def send_unchanged(self, draft: ReplyDraft) -> None:
        await self.caller.respond(200, self.headers, self.original)

    async def send_changed(self, draft: ReplyDraft, answer: Answer) -> None:
        body = draft.reply.whole(answer.body, answer.tidied().blocks)
        await self.caller.respond(200, self.headers, json.dumps(body).encode())


class StreamedOutput:
    def __init__(self, caller: Caller, form: type[ReplyFormat], *, buffered: bool) -> None:
        self._caller = caller
        self._form = form
        self._buffered = buffered
        self._in_order = asyncio.Lock()
        self._last = "{}"
        self._number: int | None = None

    async def send_ready(self, backlog: Backlog) -> None:
        if not self._buffered and (ready := backlog.take()):
            async with self._in_order:  # The gate's releases and the provider's events both send.
                await self._send(ready)

    async def send_unchanged(self, draft: ReplyDraft) -> None:
        await self._send(draft.backlog.take_all())

    async def send_changed(self, draft: ReplyDraft, answer: Answer) -> None:
        if draft.broken:
            await self._send([_without_output(draft.failure)] if draft.failure else [])
            return
        opening = () if draft.backlog.begun else self._form.opening(answer.body)
        rest = self._form.rest(answer.body, answer.tidied().blocks)
        await self._send(Frame(Timing.LAST, data=data) for data in (*opening, *rest))

    async def _send(self, frames: Iterable[Frame]) -> None:
        if body := encoded(self._written(frame) for frame in frames if frame.data):
            await self._caller.write(body)

    def _written(self, frame: Frame) -> Json | tuple[str, str]:
        """Once the proxy has written an event of its own, it must number all that follow."""
        data = frame.data
        if isinstance(data, str):
            if not data.startswith("{"):
                return frame.name, data
            if self._number is None:
                self._last = data
                return frame.name, data
            data = dict(json.loads(data))
        if not self._form.numbers_events:
            return data
        if self._number is None:
            self._number = json.loads(self._last).get("sequence_number", -1)
        self._number += 1
        return data | {"sequence_number": self._number}


Output = WholeOutput | StreamedOutput


async def open_output(caller: Caller, response: httpx.Response, turn: ProxiedTurn) -> Output | None:
    """None if the response is in no known form. The caller has then had it as it was."""
    form, context = FORMATS[turn.api], turn.start.context
    headers = headers_of(response)
    for name, value in (("conversation", context.conversation_id), ("turn", context.turn_id)):
        trace.get_current_span().set_attribute(f"trueloom.{name}_id", value)
        headers.append((f"trueloom-{name}".encode(), value.encode()))
    if _is_stream(response):
        await caller.begin(200, headers, pings=True)
        return StreamedOutput(caller, form, buffered=turn.start.withhold_all)
    body = await response.aread()
    try:
        list(form.events_of(json.loads(body)))
    except MISREAD:
        await caller.respond(200, headers_of(response), body)
        return None
    return WholeOutput(caller, headers, body)


async def relay(caller: Caller, response: httpx.Response) -> None:
    await caller.begin(response.status_code, headers_of(response))
    async for chunk in response.aiter_bytes():
        await caller.write(chunk)


def _without_output(failure: Frame) -> Frame:
    """`response.failed` repeats the text so far, withheld or not."""
    event = json.loads(failure.data) if isinstance(failure.data, str) else failure.data
    if "response" not in event:
        return failure
    return Frame(Timing.LAST, data=event | {"response": event["response"] | {"output": []}})
