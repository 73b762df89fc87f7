"""One call of the caller's model, and that call as each provider's API wants it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from trueloom.client.functions import parsed_arguments
from trueloom.formats.streams.reader import Api
from trueloom.formats.tools import Tool, ToolCall, ToolOutcome

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    """The calls that followed the text, with their results."""
    _echo: Mapping[Api, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Step:
    """Each method gives the keyword arguments of that SDK's `create`, `stream=True` included."""

    model: str
    system: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]

    def chat_completions(self) -> Json:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return self._request(
            messages=[*system, *(item for each in _merged(self.messages) for item in _chat(each))],
            tools=[{"type": "function", "function": _defined(t, "parameters")} for t in self.tools],
        )

    def responses(self) -> Json:
        return self._request(
            instructions=self.system,
            input=[item for each in self.messages for item in _responses(each)],
            tools=[
                {"type": "function", "strict": False, **_defined(tool, "parameters")}
                for tool in self.tools
            ],
        )

    def anthropic(self) -> Json:
        """All but `max_tokens`."""
        return self._request(
            system=self.system,
            messages=[item for each in self.messages for item in _anthropic(each)],
            tools=[_defined(tool, "input_schema") for tool in self.tools],
        )

    def _request(self, **parts: object) -> Json:
        # Providers refuse an empty list of tools.
        return {"model": self.model, "stream": True} | {k: v for k, v in parts.items() if v}


def _defined(tool: Tool, schema_key: str) -> Json:
    schema = {"type": "object", "properties": {}} | json.loads(tool.input_schema or "{}")
    return {"name": tool.name, "description": tool.description, schema_key: schema}


def _merged(messages: Iterable[Message]) -> Iterator[Message]:
    """An unanswered message leaves two from the user in a row, which many templates refuse."""
    for role, group in groupby(messages, key=lambda message: message.role):
        run = list(group)
        yield from [Message(role, "\n\n".join(m.text for m in run))] if role == "user" else run


def _chat(message: Message) -> Iterator[Json]:
    said: Json = {"role": message.role, "content": message.text}
    if message.calls:
        echo = message._echo.get(Api.CHAT, {})
        said["tool_calls"] = [_chat_call(call, echo) for call in message.calls]
        if reasoning := echo.get("reasoning_content"):
            said["reasoning_content"] = reasoning
    yield said
    for call in message.calls:
        yield {"role": "tool", "tool_call_id": call.id, "content": call.result}


def _chat_call(call: ToolCall, echo: Json) -> Json:
    # Some servers refuse a history with arguments that they cannot parse.
    function = {"name": call.name, "arguments": call.arguments if parsed_arguments(call) else "{}"}
    written = {"id": call.id, "type": "function", "function": function}
    signature = echo.get("extra_content", {}).get(call.id)
    return {**written, "extra_content": signature} if signature else written


def _responses(message: Message) -> Iterator[Json]:
    if echo := message._echo.get(Api.RESPONSES):
        yield from echo
    else:
        if message.text:
            yield {"role": message.role, "content": message.text}
        for call in message.calls:
            named = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            yield {"type": "function_call", **named}
    for call in message.calls:
        yield {"type": "function_call_output", "call_id": call.id, "output": call.result}


def _anthropic(message: Message) -> Iterator[Json]:
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    uses = [
        {
            "type": "tool_use",
            "id": call.id,
            "name": call.name,
            "input": parsed_arguments(call) or {},
        }
        for call in message.calls
    ]
    if content := message._echo.get(Api.ANTHROPIC) or [*text, *uses]:
        yield {"role": message.role, "content": content}
    if message.calls:
        yield {"role": "user", "content": list(map(_tool_result, message.calls))}


def _tool_result(call: ToolCall) -> Json:
    failed = call.outcome is not ToolOutcome.SUCCEEDED
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": call.result,
        "is_error": failed,
    }
