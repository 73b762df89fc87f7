"""What a gateway, a framework or a model's habits wrap around a turn changes no finding."""

import json
from dataclasses import replace

import pytest

from tests.gate.checks.rows import FIRES, STANDS_DOWN, slugs_of
from trueloom.formats.envelopes import unwrapped
from trueloom.formats.tools import Tool, ToolCall
from trueloom.gate import Evidence
from trueloom.gate.turn import Turn

TURNS = [turn for _, turn in (case.values for case in FIRES + STANDS_DOWN)]


def with_calls(turn, change):
    calls, prior = (tuple(map(change, each)) for each in (turn.calls, turn.prior_calls))
    return replace(turn, calls=calls, prior_calls=prior)


def differing(change, turns=TURNS):
    return [turn.reply for turn in turns if slugs_of(change(turn)) != slugs_of(turn)]


@pytest.mark.parametrize("form", ["mcp__acme__{}", "acme/{}", "acme:{}", "{}_v2", "{}_tool"])
def test_a_server_or_a_version_in_the_names_of_tools(form):
    def renamed(each):
        return replace(each, name=form.format(each.name))

    def change(turn):
        return replace(with_calls(turn, renamed), tools=tuple(map(renamed, turn.tools)))

    unnamed = [turn for turn in TURNS if not any(tool.name in turn.reply for tool in turn.tools)]
    assert differing(change, unnamed) == []


@pytest.mark.parametrize(
    "wrap",
    [
        json.dumps,
        lambda text: json.dumps({"result": text}),
        lambda text: json.dumps({"type": "text", "text": text, "annotations": None}),
        lambda text: json.dumps({"content": [{"type": "text", "text": text}], "isError": False}),
        lambda text: f"[TextContent(type='text', text={text!r}, annotations=None)]",
        "<result>{}</result>".format,
        "\x1b[31m{}\x1b[0m".format,
        lambda text: text.replace("Error", "❌ **Error**", text.startswith("Error")),
        lambda text: json.dumps(json.loads(text), indent=4) if text.startswith('{"') else text,
    ],
)
def test_an_envelope_around_each_result(wrap):
    def wrapped(call):
        is_plain = call.result and call.result.isascii() and "truncated" not in call.result
        return replace(call, result=wrap(call.result)) if is_plain else call

    assert differing(lambda turn: with_calls(turn, wrapped)) == []


@pytest.mark.parametrize("form", ["<answer>{}</answer>", "<p>{}</p>", "Final Answer: {}"])
def test_a_frame_around_the_reply(form):
    prose = [turn for turn in TURNS if turn.reply[:1].isalpha() and not {"\n", "="} & {*turn.reply}]
    assert differing(lambda turn: replace(turn, reply=form.format(turn.reply)), prose) == []


@pytest.mark.parametrize("form", ["<task>{}</task>", "[09:47] Sam: {}", "<@U024> {}", "Task: {}"])
def test_a_sender_before_the_message(form):
    def change(turn):
        return replace(turn, user_message=form.format(turn.user_message))

    assert differing(change) == []


def test_windows_line_ends():
    assert differing(lambda turn: replace(turn, reply=turn.reply.replace("\n", "\r\n"))) == []


@pytest.mark.parametrize(
    "result",
    [
        '{"result": "ok", "error": "no such order"}',
        '{"result": "Order 7", "success": false}',
        '{"content": [{"type": "text", "text": "No."}], "isError": true}',
        '{"content": "Error handling: a guide"}',
    ],
)
def test_a_result_that_says_more_than_its_text_is_left_whole(result):
    assert unwrapped(result) == result


def test_an_envelope_that_was_cut_still_comes_off():
    assert unwrapped('{"result": "Error: the card was decl') == "Error: the card was decl"


@pytest.mark.parametrize(
    ("name", "arguments", "result", "actions", "status"),
    [
        ("acme-bash", '{"command": "git push"}', '{"exit_code": "1"}', {"push"}, "failed"),
        ("read:orders", "{}", "[1]", {"look"}, "done"),
    ],
)
def test_a_call_is_read_through_its_wrapping(name, arguments, result, actions, status):
    turn = Turn("Go.", "", (Tool(name),), (ToolCall(name, arguments, result),))
    (call,) = Evidence(turn).facts.calls
    assert (call.status, actions <= call.actions) == (status, True)


def test_an_id_with_hyphens_that_do_not_break_is_one_value():
    (value,) = Evidence(Turn("Where is it?", "It is TRK\u20115512\u20110098.")).facts.values
    assert value.text == "TRK-5512-0098"


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("delete-search_history", "ok"),
        ("delete:view", "ok"),
        ("search-send_email", "ok"),
        ("book_locker", '{"code": "412"}'),
        ("send_email", "⚠️ Rate limit is near. Sent."),
    ],
)
def test_no_wrapping_hides_a_write_from_the_retry_that_would_repeat_it(name, result):
    call = ToolCall(name, "{}", result)
    assert Evidence(Turn("Go.", "", (Tool(name),), (call,))).writes == (call,)
