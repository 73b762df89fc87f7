"""One call of the caller's model, and that call as each provider's API wants it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from trueloom.client.messages import Json, Message
from trueloom.formats.images import attachment_for
from trueloom.formats.streams.response import Echo
from trueloom.formats.tools import (
    Api,
    Tool,
    ToolCall,
    ToolOutcome,
    parsed_arguments,
    write_definition,
)


@dataclass(frozen=True, slots=True)
class Step:
    """Each method gives the keyword arguments of that SDK's `create`, `stream=True` included."""

    model: str
    system: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    correction: bool = False
    """Nothing may be written in this step, so add no tool of the provider's that could."""

    def chat_completions(self) -> Json:
        system = [{"role": "system", "content": self.system}] if self.system else []
        said = (item for each in _merged(self.messages) for item in _chat(each))
        return self._request(Api.CHAT, messages=[*system, *said])

    def responses(self) -> Json:
        said = [item for each in self.messages for item in _responses(each)]
        return self._request(Api.RESPONSES, instructions=self.system, input=said)

    def anthropic(self) -> Json:
        """All but `max_tokens`."""
        said = [item for each in self.messages for item in _anthropic(each)]
        fields = _echo(self.messages[-1], Api.ANTHROPIC).fields if self.messages else {}
        return self._request(Api.ANTHROPIC, system=self.system, messages=said, **fields)

    def _request(self, api: Api, **parts: object) -> Json:
        parts["tools"] = [write_definition(tool, api) for tool in self.tools]
        # Providers refuse an empty list of tools.
        return {"model": self.model, "stream": True} | {k: v for k, v in parts.items() if v}


def _echo(message: Message, api: Api) -> Echo:
    return message._echo if message._echo and message._echo.api is api else Echo(api)


def _parts(message: Message, api: Api) -> list[Json]:
    text = {"type": "input_text" if api is Api.RESPONSES else "text", "text": message.text}
    attached = [attachment_for(part, api) for part in message.attachments]
    return [text, *attached] if message.text.strip() else attached


def _said(message: Message, api: Api) -> Json:
    content = _parts(message, api) if message.attachments else message.text
    return {"role": message.role, "content": content}


def _merged(messages: Iterable[Message]) -> Iterator[Message]:
    """An unanswered message leaves two from the user in a row, which many templates refuse."""
    for role, group in groupby(messages, key=lambda message: message.role):
        run = list(group)
        if role == "user":
            attached = tuple(part for each in run for part in each.attachments)
            run = [Message(role, "\n\n".join(each.text for each in run), attachments=attached)]
        yield from run


def _chat(message: Message) -> Iterator[Json]:
    said = _said(message, Api.CHAT)
    if message.calls:
        echo = _echo(message, Api.CHAT)
        others = {item["id"]: item for item in echo.items}
        calls = [others.get(call.id, {}) | _chat_call(call) for call in message.calls]
        said = echo.fields | said | {"tool_calls": calls}
    yield said
    for call in message.calls:
        yield {"role": "tool", "tool_call_id": call.id, "content": call.result}


def _chat_call(call: ToolCall) -> Json:
    # Some servers refuse a history with arguments that they cannot parse.
    function = {"name": call.name, "arguments": call.arguments if parsed_arguments(call) else "{}"}
    return {"id": call.id, "type": "function", "function": function}


def _responses(message: Message) -> Iterator[Json]:
    items = _echo(message, Api.RESPONSES).items
    if items:
        yield from items
    else:
        if message.text or message.attachments:
            yield _said(message, Api.RESPONSES)
        for call in message.calls:
            named = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            yield {"type": "function_call", **named}
    kinds = {item.get("call_id"): item.get("type") for item in items}
    for call in message.calls:
        yield _output(kinds.get(call.id) or "function_call", call)


def _output(kind: str, call: ToolCall) -> Json:
    """The item that answers a call of that kind."""
    output: Json = {"type": f"{kind}_output", "call_id": call.id, "output": call.result}
    if kind == "apply_patch_call":
        output["status"] = "failed" if _failed(call) else "completed"
    elif kind == "shell_call":
        ending = {"type": "exit", "exit_code": int(_failed(call))}
        output["output"] = [{"stdout": call.result, "stderr": "", "outcome": ending}]
    return output


def _anthropic(message: Message) -> Iterator[Json]:
    uses = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": parsed_arguments(c) or {}}
        for c in message.calls
    ]
    if content := _echo(message, Api.ANTHROPIC).items or [*_parts(message, Api.ANTHROPIC), *uses]:
        yield {"role": message.role, "content": content}
    results = [
        {"type": "tool_result", "tool_use_id": c.id, "content": c.result, "is_error": _failed(c)}
        for c in message.calls
    ]
    if results:
        yield {"role": "user", "content": results}


def _failed(call: ToolCall) -> bool:
    return call.outcome in (ToolOutcome.FAILED, ToolOutcome.UNKNOWN)
