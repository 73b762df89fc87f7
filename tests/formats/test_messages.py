import json

import pytest

from tests.formats.logs.reading import turns_in
from trueloom.formats.entries import read_call
from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome
from trueloom.formats.turns import LoggedStep, LoggedTurn

ARGUMENTS = '{"city": "Oslo"}'
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Weather?"}, {"type": "image_url"}]},
    {
        "role": "assistant",
        "content": "Let me look.",
        "tool_calls": [{"id": "1", "function": {"name": "forecast", "arguments": ARGUMENTS}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "rain"},
    {"role": "assistant", "content": "Rain.", "tool_calls": None, "refusal": None},
]
ANTHROPIC = [
    {"role": "user", "content": "Weather?"},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Oslo, surely."},
            {"type": "text", "text": "Let me look."},
            {"type": "tool_use", "id": "1", "name": "forecast", "input": {"city": "Oslo"}},
        ],
    },
    {
        "role": "user",
        "content": [
            {
                "type": "tool_result",
                "tool_use_id": "1",
                "content": [{"type": "text", "text": "rain"}],
            },
            {"type": "text", "text": "<reminder>Be brief.</reminder>"},
        ],
    },
    {
        "role": "assistant",
        "content": [{"type": "text", "text": "Ra"}, {"type": "text", "text": "in."}],
    },
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
    {"type": "reasoning", "summary": []},
    {"role": "assistant", "content": [{"type": "output_text", "text": "Let me look."}]},
    {
        "type": "function_call",
        "id": "fc",
        "call_id": "1",
        "name": "forecast",
        "arguments": ARGUMENTS,
    },
    {"type": "function_call_output", "call_id": "1", "output": "rain"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Rain."}]},
]
FORECAST = ToolCall("forecast", ARGUMENTS, "rain", id="1")


def user(content):
    return {"role": "user", "content": content}


def assistant(content=None, **fields):
    return {"role": "assistant", "content": content, **fields}


def read_turns(messages):
    return turns_in([{"messages": messages}])


def calls_of(messages):
    return [call for step in read_turns(messages)[-1].steps for call in step.calls]


@pytest.mark.parametrize("messages", [CHAT, ANTHROPIC, RESPONSES])
def test_every_provider_reads_as_the_same_turn(messages):
    steps = (LoggedStep(("Let me look.",), (FORECAST,)), LoggedStep(("Rain.",)))
    assert [(t.user_message, t.steps) for t in read_turns(messages)] == [("Weather?", steps)]


def test_earlier_calls_are_evidence_for_later_turns_and_an_unanswered_message_is_no_turn():
    _, last = read_turns([*CHAT, user("Sure?"), user("Really?"), assistant("Yes."), user("Bye")])
    assert (last.user_message, last.prior_calls) == ("Sure?\n\nReally?", (FORECAST,))
    assert last.history == (("user", "Weather?"), ("assistant", "Let me look.\n\nRain."))


def test_words_beside_a_result_begin_a_new_turn():
    result = {"type": "tool_result", "tool_use_id": "1", "content": "no", "is_error": True}
    _, last = read_turns([*ANTHROPIC[:2], user([result, "Stop."]), assistant("Stopped.")])
    assert (last.user_message, last.prior_calls[0].outcome) == ("Stop.", ToolOutcome.FAILED)


def test_results_find_their_calls_in_any_order_and_a_missing_one_is_unknown():
    asked = assistant("", tool_calls=[{"id": id_, "function": {"name": "get"}} for id_ in "abc"])
    results = [{"role": "tool", "tool_call_id": id_, "content": id_.upper()} for id_ in "xba"]
    calls = calls_of([asked, *results, assistant("Done.")])
    assert [(call.result, call.outcome) for call in calls] == [
        ("A", None),
        ("B", None),
        ("", "unknown"),
    ]


def test_a_legacy_function_call_is_matched_by_name():
    result = {"role": "function", "name": "get", "content": "7"}
    (call,) = calls_of([assistant(function_call={"name": "get"}), result, assistant("7")])
    assert call.result == "7"


def test_a_hosted_tool_carries_its_own_outcome():
    search = {"type": "web_search_call", "status": "completed", "action": {"query": "q"}}
    remote = {"type": "mcp_call", "name": "send", "arguments": "{}", "error": "denied"}
    calls = calls_of([search, remote, assistant("Done.")])
    assert [(c.name, c.outcome) for c in calls] == [("web_search", "succeeded"), ("send", "failed")]


def test_an_empty_message_is_a_step_after_a_call_but_not_after_text():
    assert read_turns([*CHAT, assistant("")]) == read_turns(CHAT)
    assert read_turns([*CHAT[:-1], assistant("")])[0].steps[-1] == LoggedStep(("",))


def test_a_providers_refusal_is_marked():
    (turn,) = read_turns([user("Hm?"), assistant(refusal="I can't help with that.")])
    assert (turn.stop, turn.steps[0].deltas) == ("refusal", ("I can't help with that.",))


@pytest.mark.parametrize(
    "log",
    [
        {"messages": [user("Hi"), assistant("Hello")]},
        {"messages": [user("Hi")], "choices": [{"message": assistant("Hello")}]},
        {"request": {"messages": [user("Hi")]}, "response": assistant("Hello")},
        {"input": "Hi", "output": [assistant("Hello")]},
        {"messages": [user("Hi")], "reply": "Hello"},
        {"messages": [user("Hi")], "response": {"content": [{"type": "text", "text": "Hello"}]}},
        {"messages": [user("Hi"), assistant([{"type": "text", "text": {"value": "Hello"}}])]},
        {"body": {"messages": [user("Hi")]}, "response": {"body": assistant("Hello")}},
        {
            "request": json.dumps({"messages": [user("Hi")]}),
            "response": json.dumps({"choices": [{"message": assistant("Hello")}]}),
        },
    ],
)
def test_a_logged_response_follows_its_request(log):
    assert turns_in([log]) == [LoggedTurn("Hi", (LoggedStep(("Hello",)),))]


@pytest.mark.parametrize("response", [{"error": "overloaded"}, {"choices": [{"delta": {}}]}])
def test_a_response_that_cannot_be_read_is_not_passed_over_for_an_earlier_turn(response):
    with pytest.raises(FormatError, match="the response holds no message"):
        turns_in([{"messages": [*CHAT, user("Sure?")], "response": response}])


def test_a_filtered_response_is_marked():
    choice = {"message": assistant("I"), "finish_reason": "content_filter"}
    assert turns_in([{"messages": [], "choices": [choice]}])[0].stop == "refusal"


def test_a_result_that_only_looks_like_content_blocks_is_kept_as_data():
    columns = [{"name": "title", "type": "text"}]
    (call,) = calls_of([*CHAT[:3], CHAT[3] | {"content": columns}])
    assert json.loads(call.result) == columns


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        *(({"ok": ok}, "succeeded") for ok in (True, "true", " Yes", 1)),
        *(({"ok": ok}, "failed") for ok in (False, "FALSE", "no", 0)),
        *(({"ok": ok}, None) for ok in (None, "")),
        ({"is_error": True}, "failed"),
        ({"is_error": False}, None),
    ],
)
def test_a_written_call_is_read_however_it_spells_its_outcome(said, outcome):
    call = read_call({"name": "get", "arguments": {"id": 7}, "result": {"n": 0}, **said})
    assert call == ToolCall("get", '{"id": 7}', '{"n": 0}', outcome)


def test_an_outcome_that_is_neither_true_nor_false_is_refused():
    with pytest.raises(FormatError, match="\"ok\" must be true or false, not 'maybe'"):
        read_call({"name": "get", "ok": "maybe"})


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("hello", "must be an object"),
        ({"content": "hello"}, 'needs a "role"'),
        ({"role": "narrator"}, "the role 'narrator'"),
        (user(7), '"content" must be'),
        (assistant(tool_calls=[{"function": {}}]), 'a tool call needs a "name"'),
    ],
)
def test_a_bad_message_is_named_by_its_number(message, cause):
    with pytest.raises(FormatError, match=f"message 2: {cause}"):
        read_turns([user("Hi"), message])
