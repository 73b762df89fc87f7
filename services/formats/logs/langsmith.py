"""LangSmith's runs: each call of a model, and the last state of a LangGraph trace."""

from trueloom.formats.entries import Ignored
from trueloom.formats.logs.exchange import Exchange, holds_exchange, read_stored
from trueloom.formats.values import Json, as_list, as_object, as_text, first, loose, unpacked


def recognises(value: object) -> bool:
    return "runtype" in loose(value)


def records(value: object) -> list[Json]:
    """A run after its children, since a model's run has the tools that a state lacks."""
    run = loose(value)
    return [*(inner for child in as_list(run.get("childruns")) for inner in records(child)), run]


def read(run: Json) -> Exchange | Ignored:
    extra = as_object(unpacked(run.get("extra")))
    about, options = as_object(extra.get("metadata")), as_object(extra.get("invocation_params"))
    if not (exchange := _exchange(run, options)):
        return Ignored(f"{as_text(run.get('runtype'))} run")
    model = first(options, "model", "model_name") or about.get("ls_model_name")
    thread = first(about, "thread_id", "session_id", "conversation_id")
    return exchange.stored_as(run, model, thread)


def _exchange(run: Json, options: Json) -> Exchange | None:
    inputs, outputs = (as_object(unpacked(run.get(name))) for name in ("inputs", "outputs"))
    if run.get("runtype") == "llm" and holds_exchange(inputs):
        request = {"tools": options.get("tools"), **inputs}
        if "messages" in inputs:
            request["messages"] = _first_of_batch(inputs["messages"])
        return read_stored(request, _answer(outputs))
    is_root = run.get("runtype") == "chain" and not run.get("parentrunid")
    if is_root and len(as_list(outputs.get("messages"))) > 1:
        return read_stored({"messages": outputs["messages"]}, None)
    return None


def _answer(outputs: Json) -> object:
    match _first_of_batch(outputs.get("generations")):
        case [{"message": {**message}}, *_]:
            return [message]
        case [{"text": text}, *_]:
            return text
    return first(outputs, "messages", "message") or outputs or None


def _first_of_batch(items: object) -> object:
    match items:
        case [list(inner), *_]:
            return inner
    return items
