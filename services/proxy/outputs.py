"""How a reply reaches the caller: as a stream of events, or whole."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

import httpx

from trueloom.llm.endpoint import events
from trueloom.proxy.apis.parts import Frame, Json, ReplyFormat, Timing
from trueloom.proxy.caller import Caller, Headers, Rejected, encoded
from trueloom.proxy.reply.backlog import Backlog
from trueloom.proxy.reply.draft import ReplyDraft
from trueloom.proxy.reply.splicing import Answer

Events = AsyncIterator[tuple[str | Json, str]]
"""Each event's data and name."""


def is_stream(response: httpx.Response) -> bool:
    return "text/event-stream" in response.headers.get("content-type", "")


async def events_in(response: httpx.Response, form: type[ReplyFormat]) -> Events:
    if not is_stream(response):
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
        if not self._buffered:
            async with self._in_order:
                await self._send(backlog.take())

    async def send_unchanged(self, draft: ReplyDraft) -> None:
        await self._send(draft.backlog.take_all())
        await self._require_an_ending(draft)

    async def send_changed(self, draft: ReplyDraft, answer: Answer) -> None:
        if not draft.ended:
            if failure := draft.failure:
                await self._send([_without_output(failure)])
            return await self._require_an_ending(draft)
        opening = () if draft.backlog.begun else self._form.opening(answer.body)
        rest = self._form.rest(answer.body, answer.tidied().blocks)
        await self._send(Frame(Timing.LAST, data=data) for data in (*opening, *rest))
        return None

    async def _require_an_ending(self, draft: ReplyDraft) -> None:
        """OpenAI's SDK takes a stream that just stops for a whole one."""
        if not (draft.ended or draft.failure):
            raise Rejected(502, "the provider's stream broke off.")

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


def _without_output(failure: Frame) -> Frame:
    """`response.failed` repeats the text so far, withheld or not."""
    event = json.loads(failure.data) if isinstance(failure.data, str) else failure.data
    if "response" not in event:
        return failure
    return Frame(Timing.LAST, data=event | {"response": event["response"] | {"output": []}})
