"""Records one attempt as the gate's messages, so that any gate can be played all of it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace

from trueloom.client.sources import Source, cancelled_from_within, opened
from trueloom.formats.streams.pieces import Ending, Piece
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.characters import Joiner, whole_characters
from trueloom.gate.v1.events_pb2 import Deltas, Finish, StepEnd, ToolResult
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest
from trueloom.runtime.wire import write_tool_call
from trueloom.type.v1 import assessment_pb2, tool_pb2

# Characters in one message, and in one result. Both stay far below the largest message.
_LONGEST_TEXT = 1024 * 1024
# While a model reasons, the gate hears this often that the stream is not idle.
_SIGN_OF_LIFE_SECONDS = 0.2
_REASONS = {
    Ending.FAILED: assessment_pb2.FINISH_REASON_ERROR,
    Ending.LENGTH: assessment_pb2.FINISH_REASON_LENGTH,
    Ending.REFUSAL: assessment_pb2.FINISH_REASON_REFUSAL,
    Ending.CONTENT_FILTER: assessment_pb2.FINISH_REASON_CONTENT_FILTER,
    Ending.AWAITING_APPROVAL: assessment_pb2.FINISH_REASON_AWAITING_APPROVAL,
    Ending.PAUSED: assessment_pb2.FINISH_REASON_AWAITING_APPROVAL,
}

Entry = str | StreamReplyRequest
OnCall = Callable[[ToolCall], Awaitable[None]]


def is_settled(call: ToolCall) -> bool:
    return bool(call.outcome or call.result)


def sendable(call: ToolCall, longest: int = _LONGEST_TEXT) -> tool_pb2.ToolCall:
    if not (isinstance(call.arguments, str) and isinstance(call.result, str)):
        raise TypeError(f"the arguments and result of {call.name} must be text; use json.dumps")
    return write_tool_call(
        replace(
            call,
            arguments=whole_characters(call.arguments[:longest]),
            result=whole_characters(call.result[:longest]),
            cut=call.cut or len(call.result) > longest,
        )
    )


class Tape:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.error: Exception | None = None
        """What the source raised. The tape then ends as a reply that failed."""
        self._grew = asyncio.Event()
        self._joiner = Joiner()
        self._running: set[str] = set()
        self._ending: Ending | None = None
        self._step_has_text = False
        self._stirred = False
        self._stirred_at = time.monotonic()

    async def record(self, source: Source, on_call: OnCall) -> None:
        """Reads the source to its end. `on_call` hears of each call, and again of its result."""
        reader, finish = StreamReader(), Finish()
        try:
            async with opened(source) as chunks:
                async for chunk in chunks:
                    if isinstance(chunk, Finish):
                        finish.MergeFrom(chunk)
                    elif isinstance(chunk, StepEnd):
                        self._append_event(StreamReplyRequest(step_end=chunk))
                        self._step_has_text = False
                    elif pieces := reader.read(chunk):
                        await self._add_all(pieces, on_call)
                    else:
                        self._stir()
            if not finish.reason:  # Otherwise the caller has said why the stream stops here.
                reader.end()
        except Exception as error:
            self.error = error
        except asyncio.CancelledError:
            if not cancelled_from_within():
                raise
            self.error = RuntimeError("the model's stream was cancelled")
        if self.error:
            finish.reason = assessment_pb2.FINISH_REASON_ERROR
        finish.reason = finish.reason or self._reason()
        self._append_event(StreamReplyRequest(finish=finish))

    async def play(self) -> AsyncIterator[StreamReplyRequest]:
        """Every message from the first to `finish`. Deltas that are waiting go as one."""
        at = 0
        while True:
            while at == len(self.entries):
                if self._stirred:
                    self._stirred = False
                    yield StreamReplyRequest(deltas=Deltas())
                    continue
                self._grew.clear()
                await self._grew.wait()
            message, at = self._message_at(at)
            yield message
            if message.HasField("finish"):
                return

    def add_call(self, call: ToolCall) -> None:
        message = sendable(call)
        if is_settled(call) and call.id in self._running:
            self._running.remove(call.id)
            result = ToolResult(
                call_id=call.id, result=message.result, outcome=message.outcome, cut=message.cut
            )
            self._append_event(StreamReplyRequest(tool_result=result))
            return
        if not is_settled(call):
            self._running.add(call.id)
        self._append_event(StreamReplyRequest(tool_call=message))
        self._step_has_text = False

    async def _add_all(self, pieces: list[Piece], on_call: OnCall) -> None:
        for piece in pieces:
            if isinstance(piece, Ending):
                self._ending = piece
            elif isinstance(piece, ToolCall):
                self.add_call(piece)
                await on_call(piece)
            else:
                self._add_text(piece)

    def _stir(self) -> None:
        if (now := time.monotonic()) - self._stirred_at >= _SIGN_OF_LIFE_SECONDS:
            self._stirred, self._stirred_at = True, now
            self._grew.set()

    def _add_text(self, delta: str | bytes) -> None:
        # A step is only known to have ended once another begins. The last one must stay open.
        if self._ending and self._step_has_text:
            self._append_event(StreamReplyRequest(step_end=StepEnd()))
        self._ending, self._step_has_text = None, True
        self._append_text(self._joiner.feed(delta))

    def _append_text(self, text: str) -> None:
        self.entries += (text[at : at + _LONGEST_TEXT] for at in range(0, len(text), _LONGEST_TEXT))
        self._grew.set()

    def _append_event(self, message: StreamReplyRequest) -> None:
        self._append_text(self._joiner.end())
        self.entries.append(message)

    def _reason(self) -> assessment_pb2.FinishReason.ValueType:
        if self._ending in _REASONS:
            return _REASONS[self._ending]
        if self._running and not self._step_has_text:
            # The reply is not over: whoever runs those calls will ask the model again.
            return assessment_pb2.FINISH_REASON_AWAITING_APPROVAL
        return assessment_pb2.FINISH_REASON_STOP

    def _message_at(self, at: int) -> tuple[StreamReplyRequest, int]:
        if not isinstance(first := self.entries[at], str):
            return first, at + 1
        texts, size = [], 0
        while at < len(self.entries) and size < _LONGEST_TEXT:
            if not isinstance(entry := self.entries[at], str):
                break
            texts.append(entry)
            at, size = at + 1, size + len(entry)
        return StreamReplyRequest(deltas=Deltas(text=["".join(texts)])), at
