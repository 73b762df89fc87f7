"""Langfuse's observations, from its UI, its API or a batch export. Only a generation has a turn."""

from dataclasses import replace

from trueloom.formats.entries import Ignored
from trueloom.formats.logs.exchange import Exchange, read_stored
from trueloom.formats.logs.offers import read_offer
from trueloom.formats.values import Json, as_list, as_object, as_text, first, loose

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EMBEDDING")


def recognises(value: object) -> bool:
    return any(observation.get("type") in _TYPES for observation in records(value))


def read(observation: Json) -> Exchange | Ignored:
    kind = as_text(observation.get("type")).lower() or "trace"
    if kind != "generation":
        return Ignored(kind)
    if "input" not in observation:
        return Ignored("generation without its input")
    exchange = _tools_apart(read_stored(observation["input"], observation.get("output")))
    model = first(observation, "model", "providedmodelname")
    return exchange.stored_as(observation, model, observation.get("sessionid"))


def records(value: object) -> list[Json]:
    """The row itself, or those of the trace or the page that it is."""
    row = loose(value)
    inner = [each for each in as_list(first(row, "observations", "data")) if as_object(each)]
    session = row.get("sessionid") or loose(row.get("trace")).get("sessionid")
    return [{"sessionid": session, **loose(each)} for each in inner] or [row]


def _tools_apart(exchange: Exchange) -> Exchange:
    """Langfuse's LangChain handler logs each tool on offer as a message."""
    messages, tools = [], []
    for message in exchange.messages:
        match message:
            case {"role": "tool", "content": {**tool}, **rest} if not rest:
                tools.append(tool)
            case _:
                messages.append(message)
    return replace(exchange, messages=messages, tools=read_offer(tools)) if tools else exchange
