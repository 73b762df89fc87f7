"""Walks the SDKs' own unions. A member that a new release adds fails until it is sorted here."""

from typing import Annotated, Literal, get_args, get_origin

import pytest
from anthropic import types as stable
from anthropic.types import beta
from openai.types import responses
from openai.types.chat.chat_completion_chunk import Choice, ChoiceDelta
from openai.types.responses.response import IncompleteDetails

from tests.formats.test_chunks import block, call, chat, incomplete, item, stop
from trueloom.formats.streams.pieces import Ending, ProviderError
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import ToolCall

COMPLETED = {"type": "response.completed"}
CALL = {"id": "a", "name": "f", "input": {}}


def members(union):
    if get_origin(union) is Annotated:
        return members(get_args(union)[0])
    if get_origin(union) is Literal:
        return list(get_args(union))
    parts = [member for part in get_args(union) for member in members(part)]
    return [member for member in parts or [union] if member is not type(None)]


def of(model, name):
    return members(model.model_fields[name].annotation)


def kinds(*models):
    return {
        kind for model in models if hasattr(model, "model_fields") for kind in of(model, "type")
    }


def read(*events):
    reader = StreamReader()
    return [piece for event in events for piece in reader.read(event)], reader


def sorted_by(fate, names):
    groups = {}
    for name in names:
        groups.setdefault(fate(name), set()).add(name)
    return groups


def words(text):
    return set(text.split())


def fate_of_call(*events):
    *calls, ending = read(*events)[0]
    return "runs" if calls else ending


def fate_of_part(*events):
    pieces, reader = read(*events)
    assert len(reader.echo.items) == 1, "it would not be sent back"
    if any(isinstance(piece, str) for piece in pieces):
        return "shown"
    if any(isinstance(piece, ToolCall) for piece in pieces):
        return "the provider's" if reader.hosted else "the caller's"
    return "carried" if pieces == [Ending.STOP] else pieces[-1]


BLOCKS = [
    *of(beta.BetaRawContentBlockStartEvent, "content_block"),
    *of(stable.RawContentBlockStartEvent, "content_block"),
]
RESULTS = [model for model in BLOCKS if "tool_use_id" in model.model_fields]


def test_anthropics_stop_reasons():
    asking = block(type="tool_use", **CALL)
    reasons = members(beta.BetaStopReason) + members(stable.StopReason)
    assert sorted_by(lambda reason: fate_of_call(*asking, stop(reason)), reasons) == {
        "runs": words("end_turn stop_sequence tool_use"),
        Ending.LENGTH: words("max_tokens model_context_window_exceeded"),
        Ending.PAUSED: words("pause_turn compaction"),
        Ending.REFUSAL: words("refusal"),
        Ending.FAILED: words("schema_enforcement_failed server_timeout"),
    }


def test_chats_finish_reasons():
    asking, reasons = call("{}", "f", index=0), of(Choice, "finish_reason")
    assert sorted_by(lambda reason: fate_of_call(asking, chat(reason)), reasons) == {
        "runs": words("stop tool_calls function_call"),
        Ending.LENGTH: words("length"),
        Ending.CONTENT_FILTER: words("content_filter"),
    }


def test_the_reasons_for_an_incomplete_response():
    asking, reasons = item(type="function_call", **CALL), of(IncompleteDetails, "reason")
    assert sorted_by(lambda reason: fate_of_call(asking, incomplete(reason)), reasons) == {
        Ending.LENGTH: words("max_output_tokens max_messages steered reasoning_deadline_exceeded"),
        Ending.CONTENT_FILTER: words("content_filter"),
    }


def test_anthropics_blocks():
    def fate(kind):
        return fate_of_part(*block(type=kind, text="x", **CALL), stop("end_turn"))

    assert sorted_by(fate, kinds(*BLOCKS)) == {
        "shown": words("text"),
        "the caller's": words("tool_use"),
        "the provider's": words("server_tool_use mcp_tool_use") | kinds(*RESULTS),
        "carried": words(
            "thinking redacted_thinking container_upload compaction fallback mcp_tool_listing"
        ),
    }


@pytest.mark.parametrize("model", RESULTS, ids=lambda model: model.__name__)
def test_each_of_anthropics_results_can_fail(model):
    def outcome(**fields):
        (settled,), _ = read(*block(type=kinds(model).pop(), tool_use_id="a", **fields))
        return settled.outcome

    contents = [part for part in of(model, "content") if hasattr(part, "model_fields")]
    for content in contents:
        said, fields = {"type": kinds(content).pop()}, content.model_fields
        assert outcome(content=said) == ("failed" if "error_code" in fields else "succeeded")
        if "return_code" in fields:
            assert outcome(content=said | {"return_code": 1}) == "failed"
    assert outcome(is_error=True) == "failed"


def test_anthropics_events_and_deltas_all_reach_the_block():
    events = kinds(*members(beta.BetaRawMessageStreamEvent), *members(stable.RawMessageStreamEvent))
    assert events == words(
        "message_start message_delta message_stop "
        "content_block_start content_block_delta content_block_stop"
    )
    for model in members(beta.BetaRawContentBlockDelta):
        delta = dict.fromkeys(model.model_fields, '"marked"') | {"type": kinds(model).pop()}
        start, end = block(type="novelty")
        _, reader = read(start, {"type": "content_block_delta", "delta": delta}, end)
        assert "marked" in str(reader.echo.items), delta


def test_openais_items():
    def fate(kind):
        given = item(type=kind, content=[{"text": "x"}], **CALL)
        return fate_of_part(given, COMPLETED)

    items = kinds(*members(responses.ResponseOutputItem))
    results = {kind for kind in items if kind.endswith("_output")}
    assert sorted_by(fate, items - results) == {
        "shown": words("message"),
        "the caller's": words(
            "function_call custom_tool_call computer_call shell_call local_shell_call "
            "apply_patch_call"
        ),
        "the provider's": words(
            "web_search_call file_search_call code_interpreter_call image_generation_call mcp_call "
            "tool_search_call clock_call program video_metadata_call video_read_call"
        ),
        "carried": words(
            "reasoning reasoning_deadline current_time_reminder additional_tools compaction "
            "mcp_list_tools mcp_approval_response configuration_update"
        ),
        Ending.AWAITING_APPROVAL: words("mcp_approval_request"),
    }
    for kind in results:
        asking = item(type="function_call", call_id="a", **CALL)
        (*_, settled, _), reader = read(
            asking, item(type=kind, call_id="a", status="failed"), COMPLETED
        )
        assert settled.outcome == "failed" and reader.hosted, kind


def test_openais_events():
    def fate(kind):
        try:
            pieces, _ = read({"type": kind, "delta": "x", "item": {"type": "reasoning"}})
        except ProviderError:
            return "raises"
        # What these report comes again, whole, in an item or in the response's last event.
        is_part = len(kind.split(".")) > 2 and kind.split(".")[1] in PARTS
        return type(pieces[0]) if pieces else "repeated" if is_part else "opens"

    groups = sorted_by(fate, kinds(*members(responses.ResponseStreamEvent)))
    del groups["repeated"]
    assert groups == {
        str: words(
            "response.output_text.delta response.refusal.delta response.audio.transcript.delta"
        ),
        Ending: words("response.completed response.incomplete"),
        "raises": words("error response.failed"),
        "opens": words("response.created response.queued response.in_progress"),
    }


PARTS = words(
    """audio code_interpreter_call code_interpreter_call_code compaction content_part
    custom_tool_call_input file_search_call function_call_arguments image_generation_call mcp_call
    mcp_call_arguments mcp_list_tools output_item output_text reasoning_summary_part
    reasoning_summary_text reasoning_text refusal shell_call_command shell_call_output_content
    web_search_call"""
)


def test_each_field_of_a_chat_delta_is_read():
    function = {"name": "f", "arguments": "{}"}
    deltas = {
        "content": "x",
        "refusal": "x",
        "audio": {"transcript": "x"},
        "function_call": function,
        "tool_calls": [{"function": function}],
    }
    assert {*deltas, "role"} == set(ChoiceDelta.model_fields)
    for name, value in deltas.items():
        assert len(read(chat("stop", **{name: value}))[0]) == 2, name
