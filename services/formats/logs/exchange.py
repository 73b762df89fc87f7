"""Reads a request to a model and its response, in any provider's form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from trueloom.formats.logs import bedrock
from trueloom.formats.logs.offers import read_offer
from trueloom.formats.tools import FormatError, Tool
from trueloom.formats.values import (
    Json,
    as_object,
    as_text,
    first,
    loose,
    moment,
    unpacked,
)

_MESSAGES = ("messages", "input", "contents")
_API_FIELDS = frozenset({"messages", "contents", "model", "choices", "candidates", "stop_reason"})
_RESPONSE_FIELDS = frozenset(
    {"role", "type", "content", "tool_calls", "choices", "output", "candidates", "kwargs"}
)
_TIMES = ("time", "timestamp", "starttime", "createdat", "created", "createtime")


@dataclass(frozen=True, slots=True)
class Exchange:
    messages: list[object]
    """The request's messages, and then the response's."""
    system: object = None
    stop_reason: object = None
    tools: tuple[Tool, ...] | None = None
    model: str = ""
    time: datetime | None = None
    id: str = ""
    conversation: str = ""
    trace: str = ""
    response_id: str = ""
    previous_response_id: str = ""
    kept_upstream: bool = False
    """The provider holds earlier messages that the request does not repeat."""
    has_own_row: bool = False

    def stored_as(self, record: Json, model: object, conversation: object = None) -> "Exchange":
        """With what a log store wrote beside it. `record` is `loose`."""
        return replace(
            self,
            model=as_text(model) or self.model,
            time=moment(first(record, *_TIMES)) or self.time,
            id=as_text(record.get("id")),
            conversation=as_text(conversation),
            trace=as_text(record.get("traceid")),
        )


def holds_exchange(value: object) -> bool:
    return bool({*_MESSAGES, "request", "body", "values"} & loose(value).keys())


def read_row(value: object) -> Exchange:
    """A row of a team's own log: a conversation, or a request with its response beside it."""
    row = {"messages": value} if isinstance(value, list) else loose(value)
    request, response = bedrock.invocation(row) or (
        _body(first(row, "request", "values") or row),
        _body(first(row, "response", "reply") or _in_place(row)),
    )
    beside = {name: row[name] for name in ("tools", "system", "modelid") if name in row}
    exchange = read_exchange({**beside, **(loose(request) or row)}, response)
    return replace(exchange.stored_as(row, row.get("model")), has_own_row=True)


def read_exchange(sent: object, answered: object) -> Exchange:
    request = loose(sent)
    request = {**loose(request.get("config")), **request}
    response = loose(answered)
    # Gemini's SDK can run the tools itself, and then returns the request with those calls added.
    asked = response.get("automaticfunctioncallinghistory") or first(request, *_MESSAGES)
    if asked is None:
        raise FormatError('a row needs "reply", "deltas" or "messages"')
    if not isinstance(asked, list) and "messages" in request:
        raise FormatError('"messages" must be a list')
    asked = asked if isinstance(asked, list) else [asked]
    answer, stop_reason = _response(answered)
    system = first(request, "system", "instructions", "systeminstruction")
    previous = as_text(request.get("previousresponseid"))
    names_thread = "messages" not in request and "conversation" in request
    return Exchange(
        messages=[*(_asked(m, "messages" in request) for m in asked), *answer],
        system=as_object(system).get("parts", system),
        stop_reason=stop_reason,
        tools=read_offer(first(request, "tools", "functions", "toolconfig")),
        model=as_text(
            first(request, "model", "modelid") or first(response, "model", "modelversion")
        ),
        time=moment(first(response, *_TIMES)),
        response_id=as_text(response.get("id")) if "output" in response else "",
        previous_response_id=previous,
        kept_upstream=bool(previous or names_thread or first(request, "thread", "cachedcontent")),
    )


def read_stored(sent: object, answered: object) -> Exchange:
    """As a log store has them: perhaps as JSON text, and perhaps only the messages or the reply."""
    sent, parsed = unpacked(sent), unpacked(answered)
    request = sent if holds_exchange(sent) else {"input": sent}
    if "type" in as_object(parsed) and "role" not in parsed:
        parsed = [parsed]
    items = parsed if isinstance(parsed, list) else [parsed]
    if all(_RESPONSE_FIELDS & as_object(item).keys() for item in items):
        return read_exchange(request, parsed)
    return read_exchange(request, None if answered is None else as_text(answered))


def _asked(message: object, must_be_object: bool) -> object:
    is_text = isinstance(message, str) and not must_be_object
    return {"role": "user", "content": message} if is_text else message


def _in_place(row: Json) -> object:
    """A response whose fields stand in the row itself."""
    if "content" in row and not {"choices", "output"} & row.keys():
        return {"content": row["content"], "stop_reason": row.get("stopreason")}
    return row if {"choices", "output", "candidates"} & row.keys() else None


def _body(logged: object) -> object:
    """A request or response as the API has it. Batch files wrap it, and proxies keep it as text."""
    if isinstance(logged, Mapping) and isinstance(body := _body(logged.get("body")), Mapping):
        return body
    parsed = unpacked(logged)  # A reply may itself be JSON.
    return parsed if _API_FIELDS & as_object(parsed).keys() else logged


def _response(response: object) -> tuple[list[object], object]:
    """Its messages, and why it ended."""
    if not isinstance(response, Mapping):
        text = [] if response is None else [{"role": "assistant", "content": response}]
        return (response if isinstance(response, list) else list(text)), None
    match fields := loose(response):
        case {"choices": [{"message": {**message}} as choice, *_]}:
            return [{"role": "assistant", **message}], choice.get("finish_reason")
        case {"candidates": [{**candidate}, *_]}:
            content = {**as_object(candidate.get("content")), "role": "model"}
            return [content], loose(candidate).get("finishreason")
        case {"output": {"message": {**message}}}:
            return [message], fields.get("stopreason")
        case {"output": output}:
            why = as_object(fields.get("incompletedetails")).get("reason")
            messages, inner = _response(output)
            return messages, why or inner or fields.get("status")
        case {"role": _} | {"content": _} | {"toolcalls": _}:
            return [{"role": "assistant", **response}], None
    raise FormatError('the response holds no message: it needs "choices", "output" or "content"')
