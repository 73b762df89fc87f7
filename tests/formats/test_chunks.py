import pytest

from tests.client.provider import FORMATS, Response
from trueloom.formats.streams.pieces import Ending, ProviderError, joined
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome


def read(*chunks):
    reader = StreamReader()
    pieces = [piece for chunk in chunks for piece in reader.read(chunk)]
    reader.end()
    return pieces


def chat(finish=None, index=0, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish}]}


def call(arguments, name=None, **fragment):
    return chat(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fragment}])


def item(**fields):
    return {"type": "response.output_item.done", "item": fields}


def block(**fields):
    return {"type": "content_block_start", "content_block": fields}, {"type": "content_block_stop"}


def incomplete(reason):
    return {"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}}


def stop(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}}


@pytest.mark.parametrize("events", FORMATS.values(), ids=FORMATS)
def test_every_api_gives_the_same_text_and_calls_and_no_reasoning(events):
    calls = {"a": ("add", {"x": 1}), "b": ("now", {})}
    *text, first, second, ending = read(*events(Response("On it 🎉🎉🎉", calls)))
    assert joined(text) == "On it 🎉🎉🎉"
    assert (first, second) == (ToolCall("add", '{"x": 1}', id="a"), ToolCall("now", "{}", id="b"))
    assert ending is Ending.STOP


@pytest.mark.parametrize(
    "chunk",
    [
        None,
        {},
        "",
        {"choices": []},
        {"choices": None, "usage": {"total_tokens": 3}},
        {"choices": [{"index": 0, "delta": None}]},
        chat(content=None, tool_calls=None),
        chat(reasoning="Hmm."),
        chat(index=1, content="another choice"),
        {"type": "ping"},
        {"type": "text", "text": "the helper's repeat"},
        {"type": "some_new_event", "delta": "x"},
    ],
)
def test_a_chunk_with_nothing_to_show_gives_nothing(chunk):
    assert read(chat(role="assistant"), chunk, chat("stop")) == [Ending.STOP]


@pytest.mark.parametrize(
    ("chunks", "ending"),
    [
        ([chat("length")], Ending.LENGTH),
        ([chat("content_filter")], Ending.CONTENT_FILTER),
        ([chat(refusal="No."), chat("stop")], Ending.REFUSAL),
        ([incomplete("max_output_tokens")], Ending.LENGTH),
        ([incomplete("content_filter")], Ending.CONTENT_FILTER),
        ([{"type": "response.refusal.delta"}, {"type": "response.completed"}], Ending.REFUSAL),
        (
            [item(type="mcp_approval_request"), {"type": "response.completed"}],
            Ending.AWAITING_APPROVAL,
        ),
        ([stop("max_tokens")], Ending.LENGTH),
        ([stop("refusal")], Ending.REFUSAL),
        ([stop("pause_turn")], Ending.PAUSED),
    ],
)
def test_the_reason_for_stopping_is_read(chunks, ending):
    assert read(*chunks)[-1] is ending


def test_calls_that_share_an_index_are_parted_by_their_ids():
    fragments = call({"x": 1}, "f", index=0, id="a"), call("{", "g", index=0, id="b"), call("}")
    *pieces, _ = read(*fragments, chat("stop"))
    assert pieces == [ToolCall("f", '{"x": 1}', id="a"), ToolCall("g", "{}", id="b")]


def test_calls_without_ids_get_their_own():
    first, second, _ = read(call("{}", "f", index=0), call("{}", "f", index=1), chat("stop"))
    assert first.id and first.id != second.id


def test_a_pair_split_inside_arguments_is_joined():
    whole, _ = read(call('{"a": "\ud83c', "f", index=0), call('\udf89"}', index=0), chat("stop"))
    assert whole.arguments == '{"a": "🎉"}'


def test_a_tool_that_openai_ran_comes_with_its_outcome():
    searched, sent, _ = read(
        item(type="web_search_call", id="1", status="completed", action={"query": "q"}),
        item(type="mcp_call", id="2", name="send", arguments="{}", error="denied"),
        {"type": "response.completed"},
    )
    assert (searched.name, searched.outcome, searched.cut) == ("web_search", "succeeded", True)
    assert sent == ToolCall("send", "{}", "denied", ToolOutcome.FAILED, id="2")


def test_a_tool_that_anthropic_ran_comes_again_with_its_result():
    error = {"type": "web_search_tool_result_error"}
    asked, answered, _ = read(
        *block(type="server_tool_use", id="1", name="web_search", input={}),
        *block(type="web_search_tool_result", tool_use_id="1", content=error),
        stop("end_turn"),
    )
    assert (asked.outcome, answered.outcome, answered.id) == (None, ToolOutcome.FAILED, "1")


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [
        ({"error": {"message": "overloaded"}}, "overloaded"),
        ({"type": "error", "error": {"message": "overloaded"}}, "overloaded"),
        ({"type": "error", "message": "overloaded"}, "overloaded"),
        ({"type": "response.failed", "response": {"error": {"message": "broke"}}}, "broke"),
        ({"type": "response.created"}, "ended before"),
        ({"type": "message_start"}, "ended before"),
    ],
)
def test_an_error_or_a_broken_stream_is_not_taken_for_a_reply(chunk, cause):
    with pytest.raises(ProviderError, match=cause):
        read(chunk)


def test_a_response_that_is_not_a_stream_is_refused():
    with pytest.raises(FormatError, match="stream=True"):
        read(("id", "chatcmpl-1"))
