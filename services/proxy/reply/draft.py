"""One response of the provider, read both as frames for the caller and as pieces for the gate."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from trueloom.formats.streams.pieces import Ending, Piece, ProviderError, joined
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import ToolCall
from trueloom.gate.v1.events_pb2 import Finish, StepEnd
from trueloom.proxy.apis.chat import DONE
from trueloom.proxy.apis.parts import BlockKind, Frame, Json, ReplyFormat, Timing
from trueloom.proxy.reply.backlog import Backlog
from trueloom.proxy.reply.cleaning import Markers, Thinking
from trueloom.proxy.reply.splicing import Answer
from trueloom.type.v1 import assessment_pb2

GateInput = Piece | StepEnd | Finish

MISREAD = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading JSON of another shape than the API's can raise."""
_ANY_TEXT = ("utf-8", "surrogatepass")


class ReplyDraft:
    def __init__(self, form: type[ReplyFormat], *, marked: bool, held: bool = True) -> None:
        """`marked`: the model was asked for markers. `held`: text waits to be released."""
        self.reply = form()
        self.backlog = Backlog(self.reply)
        self.has_text = False
        self.ended = self.stripped = False
        self.failure: Frame | None = None
        """The provider's own error event."""
        self._held = held
        # As bytes, since a list of deltas takes ten times the memory.
        self._written = bytearray()
        self._texts: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._reader = StreamReader()
        self._thinking, self._markers = Thinking(), Markers() if marked else None
        self._speaking: int | None = None  # The block with this step's latest text.

    @property
    def written(self) -> str:
        """The reply as the gate gets it, markers and all."""
        return joined([self._written.decode(*_ANY_TEXT)])

    @property
    def broken(self) -> bool:
        return bool(self.failure) or not self.ended

    @property
    def calls_tools(self) -> bool:
        return any(block.kind is BlockKind.CALL for block in self.reply.blocks.values())

    def read(self, data: str | Json, name: str = "") -> Iterator[GateInput]:
        try:
            event = json.loads(data) if isinstance(data, str) else data
            frame = self.reply.read(event)
        except MISREAD:
            self.ended |= data == DONE
            self.backlog.frames.append(Frame(Timing.LAST, data=data, name=name))
            return
        frame.data, frame.name, is_plain = data, name, frame.timing is Timing.TEXT
        if frame.text and (block := frame.text_block or frame.block) is not None:
            if block != self._speaking and not self.reply.splits_text:
                yield from self._end_step()
            yield self._read_text(frame, block, event)
        if not is_plain:
            yield from self._read_other(frame, event)
        elif not frame.text:  # It held only a marker.
            frame.timing = Timing.WITH_NEXT
        self.backlog.frames.append(frame)

    def end(self) -> Iterator[GateInput]:
        yield self._flush()
        if self.broken:
            yield Finish(reason=assessment_pb2.FINISH_REASON_ERROR)
        elif self.calls_tools:  # The caller has them or will get them, so nothing may replace them.
            yield Finish(reason=assessment_pb2.FINISH_REASON_AWAITING_APPROVAL)

    def answer(self) -> Answer:
        """Empties the backlog into its blocks, for when the rest cannot go as it came."""
        blocks = self.reply.blocks
        for index, text in self._texts.items():
            blocks[index].text = text.decode(*_ANY_TEXT)
        while self.backlog.frames:
            frame = self.backlog.frames.popleft()
            if frame.block is not None and (data := frame.data):
                blocks[frame.block].unsent.append(
                    json.loads(data) if isinstance(data, str) else data
                )
        return Answer(self.reply.body, [blocks[index] for index in sorted(blocks)])

    def _read_text(self, frame: Frame, block: int, event: Json) -> str:
        self._speaking = block
        thought, written = self._thinking.split(frame.text)
        shown = self._to_gate(written)
        self.backlog.exempt(thought)
        if self._markers and thought + shown != frame.text:
            frame.text = thought + shown
            self.stripped = self.reply.blocks[block].edited = True
            if frame.timing is Timing.TEXT:
                frame.data = self.reply.with_text(event, frame.text)
            else:
                frame.timing = Timing.LAST
        self._texts[block] += frame.text.encode(*_ANY_TEXT)
        return written

    def _read_other(self, frame: Frame, event: Json) -> Iterator[GateInput]:
        if frame.timing is Timing.CLOSING and self._markers:
            frame.timing = Timing.LAST  # It may repeat the markers, or close a block left empty.
        kind = None if frame.block is None else self.reply.blocks[frame.block].kind
        if kind in (BlockKind.CALL, BlockKind.HOSTED_CALL):
            yield from self._end_step()
        try:
            with suppress(*MISREAD):
                for piece in self._reader.read(event):
                    self.ended |= isinstance(piece, Ending)
                    if isinstance(piece, ToolCall | Ending):
                        yield piece
        except ProviderError:
            self.failure = frame

    def _end_step(self) -> Iterator[GateInput]:
        """Lets the text before a call go now, and not when the call's arguments are whole."""
        if self._speaking is not None:
            yield self._flush()
            yield StepEnd()

    def _flush(self) -> str:
        block, self._speaking = self._speaking, None
        if block is None:
            return ""
        written = self._thinking.end()
        shown = self._to_gate(written, ends_step=True)
        if self._markers and shown:
            self._texts[block] += shown.encode(*_ANY_TEXT)
            self.backlog.frames.append(Frame(Timing.LAST, block, shown))
        return written

    def _to_gate(self, written: str, *, ends_step: bool = False) -> str:
        self._written += written.encode(*_ANY_TEXT)
        shown = self._markers.strip(written, ends_step=ends_step) if self._markers else written
        self.has_text = self.has_text or bool(shown.strip())
        (self.backlog.awaits if self._held else self.backlog.exempt)(shown)
        return shown
