"""A reply of OpenAI's Responses API, which says each text again as its part, item and whole end."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence

from trueloom.formats.streams.pieces import field
from trueloom.formats.streams.responses import is_the_callers
from trueloom.proxy.apis.parts import Block, BlockKind, Frame, Json, ReplyFormat, Timing, without

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_ITEM_EVENTS = ("response.output_item.added", "response.output_item.done")


class ResponsesReply(ReplyFormat):
    numbers_events = True

    def __init__(self) -> None:
        super().__init__()
        self._streamed: Counter[int] = Counter()
        self._places: dict[str, int] = {}

    def read(self, event: Json) -> Frame:
        kind, index = event.get("type", ""), self._index_of(event)
        if kind == "response.output_text.delta":
            return self._read_text(event, index or 0)
        if isinstance(response := event.get("response"), dict):
            self.body = without(response, "output_text")
            return self._read_end(response) if kind in _ENDINGS else Frame(Timing.WITH_NEXT)
        if kind == "error":
            return Frame(Timing.LAST)
        if kind in _ITEM_EVENTS and event.get("item"):
            return self._read_item(event["item"], index or 0, done=kind.endswith("done"))
        if index not in self.blocks:
            return Frame(Timing.WITH_NEXT)
        if self.blocks[index].kind is not BlockKind.TEXT or kind == "response.refusal.delta":
            return Frame(Timing.AT_ONCE, index)
        # Only a message's first part streams. Text that no delta brought waits for the verdict.
        said = event.get("text") or (event.get("part") or {}).get("text") or ""
        if event.get("content_index") or len(said) > self._streamed[index]:
            return Frame(Timing.LAST, index)
        return Frame(Timing.CLOSING if kind.endswith(".done") else Timing.WITH_NEXT, index)

    def _index_of(self, event: Json) -> int | None:
        """llama.cpp gives an item's id and not its place."""
        index: int | None = event.get("output_index")
        if index is None and (name := event.get("item_id") or field(event, "item", "id")):
            return self._places.setdefault(name, len(self._places))
        return index

    def _read_text(self, event: Json, index: int) -> Frame:
        if index not in self.blocks:
            self.blocks[index] = Block(BlockKind.TEXT)
        text = event.get("delta") or ""
        self._streamed[index] += len(text)
        if not text:
            return Frame(Timing.WITH_NEXT, index)
        return Frame(Timing.AT_ONCE if event.get("logprobs") else Timing.TEXT, index, text)

    def _read_item(self, item: Json, index: int, *, done: bool) -> Frame:
        block = self.blocks.setdefault(index, Block(_kind(item)))
        block.data = item
        if block.kind is BlockKind.THOUGHT and not (item.get("summary") or item.get("content")):
            return Frame(Timing.WITH_NEXT, index)
        if block.kind is not BlockKind.TEXT:
            return Frame(Timing.AT_ONCE, index)
        unseen = _text_of(item)[self._streamed[index] :]
        if not done:
            return Frame(Timing.LAST if unseen else Timing.WITH_NEXT, index)
        self._streamed[index] += len(unseen)
        return Frame(Timing.LAST if unseen else Timing.CLOSING, index, unseen)

    def _read_end(self, response: Json) -> Frame:
        """Some servers send text in this event alone."""
        if any(self._streamed.values()):
            return Frame(Timing.LAST)
        if not (text := "".join(map(_text_of, response.get("output") or ()))):
            return Frame(Timing.LAST)
        self.blocks[index := max(self.blocks, default=-1) + 1] = Block(BlockKind.TEXT, edited=True)
        return Frame(Timing.LAST, index, text)

    @staticmethod
    def events_of(body: Json) -> Iterator[Json]:
        for index, item in enumerate(body["output"]):
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        yield {"type": _ending(body), "response": body}

    @staticmethod
    def with_text(event: Json, text: str) -> Json:
        return event | {"delta": text}

    @staticmethod
    def whole(body: Json, blocks: Sequence[Block]) -> Json:
        return body | {"output": [_message(b) if b.edited else b.data for b in blocks]}

    @staticmethod
    def opening(body: Json) -> Iterator[Json]:
        unended: Json = body | {"status": "in_progress", "output": [], "usage": None}
        for kind in ("response.created", "response.in_progress"):
            yield {"type": kind, "response": unended | {"incomplete_details": None}}

    @staticmethod
    def rest(body: Json, blocks: Sequence[Block]) -> Iterator[Json | str]:
        for index, block in enumerate(blocks):
            events = _edited(block) if block.edited else block.unsent
            yield from (e | {"output_index": index} for e in events if "response" not in e)
        yield {"type": _ending(body), "response": ResponsesReply.whole(body, blocks)}

    @classmethod
    def error_event(cls, status: int, message: str) -> Json:
        # The reference has the fields at the top, and the SDKs raise only on `error`.
        error = cls.error(status, message)["error"] | {"code": "server_error"}
        return {**error, "type": "error", "error": error}


def _kind(item: Json) -> BlockKind:
    kind = item.get("type", "")
    if is_the_callers(kind, item) or kind == "mcp_approval_request":
        return BlockKind.CALL
    if kind.endswith("_call"):
        return BlockKind.HOSTED_CALL
    return {"message": BlockKind.TEXT, "reasoning": BlockKind.THOUGHT}.get(kind, BlockKind.OTHER)


def _text_of(item: Json) -> str:
    parts = item.get("content") if item.get("type") == "message" else None
    return "".join(part.get("text") or "" for part in parts or ())


def _ending(body: Json) -> str:
    named = f"response.{body.get('status')}"
    return named if named in _ENDINGS else "response.completed"


def _message(block: Block) -> Json:
    block.data.setdefault("id", f"msg_{secrets.token_hex(16)}")
    part = {"type": "output_text", "text": block.text, "annotations": _annotations(block)}
    ended = {"type": "message", "role": "assistant", "status": "completed", "content": [part]}
    return block.data | ended


def _annotations(block: Block) -> list[Json]:
    """They hold offsets into the text, so they last only if no more than its head was cut off."""
    written = _text_of(block.data)
    if not (block.text and written.endswith(block.text)):
        return []
    cut = len(written) - len(block.text)
    return [
        each | {name: max(at - cut, 0) for name, at in each.items() if name.endswith("index")}
        for each in block.data["content"][0].get("annotations") or ()
    ]


def _edited(block: Block) -> Iterator[Json]:
    item = _message(block)
    [part], where = item["content"], {"item_id": item["id"], "content_index": 0}
    if not block.begun:
        shell = item | {"status": "in_progress", "content": []}
        yield {"type": "response.output_item.added", "item": shell}
        empty = part | {"text": "", "annotations": []}
        yield {"type": "response.content_part.added", "part": empty, **where}
    if text := block.text[block.sent :]:
        yield {"type": "response.output_text.delta", "delta": text, "logprobs": [], **where}
    yield {"type": "response.output_text.done", "text": block.text, "logprobs": [], **where}
    yield {"type": "response.content_part.done", "part": part, **where}
    yield {"type": "response.output_item.done", "item": item}
