"""A reply of Anthropic's Messages API."""

from collections.abc import Iterator, Sequence

from trueloom.formats.streams.anthropic import THINKING
from trueloom.proxy.apis.parts import Block, BlockKind, Frame, Json, ReplyFormat, Timing, without

_ENDING = ("stop_reason", "stop_sequence", "stop_details", "container")
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
}


class AnthropicReply(ReplyFormat):
    binds_thoughts = True
    splits_text = True

    def read(self, event: Json) -> Frame:
        match event.get("type"):
            case "content_block_delta":
                index = event["index"]
                if self.blocks[index].kind is not BlockKind.TEXT:
                    return Frame(Timing.AT_ONCE, index)
                text = event["delta"].get("text")
                return Frame(Timing.TEXT, index, text) if text else Frame(Timing.WITH_NEXT, index)
            case "content_block_start":
                index, data = event["index"], event["content_block"]
                block = self.blocks[index] = Block(_kind(data["type"]), data)
                text = (data.get("text") or "") if block.kind is BlockKind.TEXT else ""
                is_shell = block.kind is BlockKind.TEXT and not text
                return Frame(Timing.WITH_NEXT if is_shell else Timing.AT_ONCE, index, text)
            case "content_block_stop":
                is_text = self.blocks[event["index"]].kind is BlockKind.TEXT
                return Frame(Timing.CLOSING if is_text else Timing.AT_ONCE, event["index"])
            case "message_start":
                self.body = dict(event["message"])
            case "message_delta":
                counted = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                self.body |= event["delta"] | {"usage": (self.body.get("usage") or {}) | counted}
                return Frame(Timing.LAST)
            case "message_stop" | "error":
                return Frame(Timing.LAST)
        return Frame(Timing.WITH_NEXT)

    @staticmethod
    def events_of(body: Json) -> Iterator[Json]:
        yield {"type": "message_start", "message": body}
        for index, block in enumerate(body["content"]):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_stop", "index": index}
        reason = body.get("stop_reason") or "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}}

    @staticmethod
    def with_text(event: Json, text: str) -> Json:
        return event | {"delta": event["delta"] | {"text": text}}

    @staticmethod
    def whole(body: Json, blocks: Sequence[Block]) -> Json:
        content = [
            b.data | {"type": "text", "text": b.text} if b.edited else b.data for b in blocks
        ]
        return body | _ending(body, blocks) | {"content": content}

    @staticmethod
    def opening(body: Json) -> Iterator[Json]:
        unended: Json = {"content": [], "stop_reason": None, "stop_sequence": None}
        yield {"type": "message_start", "message": without(body, "stop_details") | unended}

    @staticmethod
    def rest(body: Json, blocks: Sequence[Block]) -> Iterator[Json | str]:
        for index, block in enumerate(blocks):
            events = _edited(block) if block.edited else block.unsent
            yield from (event | {"index": index} for event in events)
        usage = body.get("usage") or {"output_tokens": 0}
        yield {"type": "message_delta", "delta": _ending(body, blocks), "usage": usage}
        yield {"type": "message_stop"}

    @staticmethod
    def error(status: int, message: str) -> Json:
        error = {"type": _ERRORS.get(status, "api_error"), "message": message}
        return {"type": "error", "error": error}


def _kind(name: str) -> BlockKind:
    if name.endswith("tool_use"):
        return BlockKind.CALL if name == "tool_use" else BlockKind.HOSTED_CALL
    return (
        BlockKind.TEXT
        if name == "text"
        else BlockKind.THOUGHT
        if name in THINKING
        else BlockKind.OTHER
    )


def _edited(block: Block) -> Iterator[Json]:
    if not block.begun:
        yield {"type": "content_block_start", "content_block": {"type": "text", "text": ""}}
    yield from (event for event in block.unsent if "citation" in event.get("delta", ()))
    if text := block.text[block.sent :]:
        yield {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}
    yield {"type": "content_block_stop"}


def _ending(body: Json, blocks: Sequence[Block]) -> Json:
    ending = {name: body[name] for name in _ENDING if name in body}
    if ending.get("stop_reason") == "tool_use" and all(
        b.kind is not BlockKind.CALL for b in blocks
    ):
        ending["stop_reason"] = "end_turn"
    return ending
