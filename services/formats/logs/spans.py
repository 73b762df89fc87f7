"""OpenTelemetry spans and events of model calls, as OTLP JSON or one span a row.

It reads the GenAI conventions, and the attributes that OpenLLMetry, OpenInference and the Vercel
AI SDK wrote before those. A span of an agent is skipped: it has the reply but not the calls.
"""

import re
from collections import defaultdict
from typing import Any

from trueloom.formats.entries import Ignored
from trueloom.formats.logs.exchange import Exchange, read_exchange
from trueloom.formats.values import Json, as_list, as_object, as_text, first, loose, unpacked

_OF_A_MODEL = (None, "chat", "generate_content", "text_completion")
_NUMBERED = re.compile(r"(\d{1,9})\.(?:message\.|message_content\.|tool_call\.|tool\.)?(.+)")


def recognises(value: object) -> bool:
    row = loose(value)
    is_span = "attributes" in row and bool({"spanid", "context", "traceid"} & row.keys())
    return is_span or bool({"resourcespans", "resourcelogs"} & row.keys())


def read(span: Json) -> Exchange | Ignored:
    attributes = _attributes(span.get("attributes"))
    for event in as_list(span.get("events")):
        attributes |= _attributes(as_object(event).get("attributes"))
    if attributes.get("gen_ai.operation.name") not in _OF_A_MODEL or not (
        sent := _sent(attributes)
    ):
        return Ignored("span without a model's messages")
    ids = loose(span.get("context")) or span
    time = first(span, "starttimeunixnano", "timeunixnano", "starttime", "timestamp")
    return read_exchange(sent, _answered(attributes)).stored_as(
        {"id": ids.get("spanid"), "traceid": ids.get("traceid"), "time": time},
        first(attributes, "gen_ai.request.model", "llm.model_name", "ai.model.id"),
        first(attributes, "gen_ai.conversation.id", "session.id"),
    )


def records(value: object) -> list[Json]:
    row = loose(value)
    resources = map(loose, as_list(first(row, "resourcespans", "resourcelogs")))
    scopes = (loose(s) for r in resources for s in as_list(first(r, "scopespans", "scopelogs")))
    return [loose(s) for c in scopes for s in as_list(first(c, "spans", "logrecords"))] or [row]


def _attributes(given: object) -> dict[str, Any]:
    pairs = map(as_object, as_list(given))
    typed = {as_text(pair.get("key")): _untyped(pair.get("value")) for pair in pairs}
    return typed or dict(as_object(unpacked(given)))


def _untyped(value: object) -> object:
    match loose(value):
        case {"arrayvalue": array}:
            return [_untyped(item) for item in as_list(as_object(array).get("values"))]
        case {"kvlistvalue": pairs}:
            return _attributes(as_object(pairs).get("values"))
        case scalar:
            return next(iter(scalar.values()), None)


def _sent(attributes: Json) -> Json | None:
    messages = unpacked(first(attributes, "gen_ai.input.messages", "ai.prompt.messages"))
    messages = messages or _messages(attributes, "gen_ai.prompt.", "llm.input_messages.")
    tools = as_list(unpacked(first(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")))
    numbered = _numbered(attributes, "llm.request.functions.", "llm.tools.")
    tools = [unpacked(tool) for tool in tools or [t.get("json_schema", t) for t in numbered]]
    system = unpacked(attributes.get("gen_ai.system_instructions"))
    return {"messages": messages, "system": system, "tools": tools or None} if messages else None


def _answered(attributes: Json) -> object:
    """The first choice alone, since the others were not acted on."""
    messages = as_list(unpacked(attributes.get("gen_ai.output.messages")))
    messages = messages or _messages(attributes, "gen_ai.completion.", "llm.output_messages.")
    text, calls = attributes.get("ai.response.text"), attributes.get("ai.response.toolCalls")
    if not messages and (text or calls):
        parts = [{**as_object(call), "type": "tool-call"} for call in as_list(unpacked(calls))]
        messages = [{"content": [text or "", *parts]}]
    return [{"role": "assistant", **as_object(message)} for message in messages[:1]]


def _messages(attributes: Json, *prefixes: str) -> list[Json]:
    messages = _numbered(attributes, *prefixes)
    for message in messages:
        calls = _numbered(message, "tool_calls.")
        message["tool_calls"] = [
            {name.removeprefix("function."): value for name, value in call.items()}
            for call in calls
        ]
        message.setdefault("content", _numbered(message, "contents."))
    return list(messages)


def _numbered(attributes: Json, *prefixes: str) -> list[dict[str, Any]]:
    """The list of objects that was flattened into names such as `gen_ai.prompt.0.role`."""
    items: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in attributes.items():
        for prefix in prefixes:
            if name.startswith(prefix) and (found := _NUMBERED.match(name, len(prefix))):
                items[int(found[1])][found[2]] = value
    return [items[number] for number in sorted(items)]
