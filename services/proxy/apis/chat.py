"""A reply of OpenAI's Chat Completions. It has no blocks, so its fields are dealt into three."""

from collections.abc import Iterator, Sequence

from trueloom.proxy.apis.parts import Block, BlockKind, Frame, Json, ReplyFormat, Timing, without

DONE = "[DONE]"

_EXTRAS, _TEXT, _CALLS = range(3)
_CALL_FIELDS = ("tool_calls", "function_call")
_IDENTITY = ("id", "created", "model", "service_tier", "system_fingerprint")


class ChatReply(ReplyFormat):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = {_EXTRAS: Block(BlockKind.THOUGHT), _TEXT: Block(BlockKind.TEXT)}

    def read(self, event: Json) -> Frame:
        choices = event.get("choices") or ()
        if event.get("id") and not self.body.get("id"):
            self.body |= without(event, "choices")
        if usage := event.get("usage"):
            self.body["usage"] = usage
        if event.get("error"):
            return Frame(Timing.LAST)
        # With `n` above one, the first choice is the reply.
        choice = next((choice for choice in choices if not choice.get("index")), None)
        if choice is None:
            return Frame(Timing.AT_ONCE if choices else Timing.WITH_NEXT)
        frame = self._read_delta(delta := choice.get("delta") or {})
        frame.divisible = not (usage or delta.get("role"))
        if choice.get("finish_reason"):
            self.body["choices"] = [without(choice, "delta", "message")]
            frame.timing = Timing.LAST
        elif frame.timing is Timing.TEXT and (len(choices) > 1 or choice.get("logprobs")):
            frame.timing = Timing.AT_ONCE
        return frame

    def _read_delta(self, delta: Json) -> Frame:
        content = text = delta.get("content") or ""
        if isinstance(content, list):
            text = "".join(part.get("text") or "" for part in content)
        others = {name: value for name, value in delta.items() if value and name != "content"}
        others.pop("role", None)
        if text and text is content and not others:
            return Frame(Timing.TEXT, _TEXT, text)
        self.blocks[_EXTRAS].data |= without(others, *_CALL_FIELDS)
        if calls := {name: others[name] for name in _CALL_FIELDS if name in others}:
            self.blocks.setdefault(_CALLS, Block(BlockKind.CALL, calls))
            return Frame(Timing.LAST if text else Timing.AT_ONCE, _CALLS, text, text_block=_TEXT)
        if text:
            return Frame(Timing.AT_ONCE, _TEXT, text)
        return Frame(Timing.AT_ONCE, _EXTRAS) if others or content else Frame(Timing.WITH_NEXT)

    @staticmethod
    def events_of(body: Json) -> Iterator[Json]:
        choice = body["choices"][0]
        ended = {"delta": choice["message"], "finish_reason": choice.get("finish_reason") or "stop"}
        yield body | {"choices": [choice | ended], "id": body.get("id") or "chatcmpl"}

    @staticmethod
    def with_text(event: Json, text: str) -> Json:
        [choice] = event["choices"]
        return event | {"choices": [choice | {"delta": choice["delta"] | {"content": text}}]}

    @staticmethod
    def whole(body: Json, blocks: Sequence[Block]) -> Json:
        message: Json = {"role": "assistant", "content": "".join(b.text for b in blocks) or None}
        for block in blocks:
            message |= block.data
        return body | {"choices": [_ending(body, blocks) | {"message": message}]}

    @staticmethod
    def opening(body: Json) -> Iterator[Json]:
        yield _chunk(body, {"role": "assistant", "content": ""})

    @staticmethod
    def rest(body: Json, blocks: Sequence[Block]) -> Iterator[Json | str]:
        for block in blocks:
            if text := block.text[block.sent :]:
                yield _chunk(body, {"content": text})
            for event in () if block.kind is BlockKind.TEXT else block.unsent:
                yield _chunk(body, without(event["choices"][0]["delta"], "role", "content"))
        yield _chunk(body, {}) | {"choices": [_ending(body, blocks) | {"delta": {}}]}
        if usage := body.get("usage"):
            yield _chunk(body, {}) | {"choices": [], "usage": usage}
        yield DONE


def _chunk(body: Json, delta: Json) -> Json:
    choice = {"index": 0, "delta": delta, "finish_reason": None}
    named = {name: body[name] for name in _IDENTITY if name in body}
    return named | {"object": "chat.completion.chunk", "choices": [choice]}


def _ending(body: Json, blocks: Sequence[Block]) -> Json:
    """The choice without its message, and without the log-probabilities, which spell out text."""
    [choice] = body.get("choices") or [{"index": 0, "finish_reason": "stop"}]
    calls = any(block.kind is BlockKind.CALL for block in blocks)
    reason = choice["finish_reason"]
    stopped = reason in _CALL_FIELDS and not calls
    return {**choice, "logprobs": None, "finish_reason": "stop" if stopped else reason}
