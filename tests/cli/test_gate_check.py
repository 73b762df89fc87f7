import json

import pytest

from tests.gate.streaming import BLOCKED, SURRENDER
from tests.gate.test_streams import EDGE_ROWS, ROWS, STREAMS
from tests.support.processes import free_port, trueloom

FAULT = {"user": "What is on today?", "reply": BLOCKED, "tools": ["calendar_list_events"]}
CLEAN = {"user": "Hello", "reply": "[[SHAPE: chat]] Good morning."}
CONVERSATION = [
    {"role": "user", "content": "What is on today?"},
    {"role": "assistant", "content": SURRENDER},
    {"role": "user", "content": "You do."},
    {
        "role": "assistant",
        "content": "Let me look. ",
        "tool_calls": [{"id": "1", "name": "calendar_list_events"}],
    },
    {"role": "tool", "tool_call_id": "1", "content": ""},
    {"role": "assistant", "content": "Nothing is on today."},
]
LOG = {"messages": CONVERSATION, "tools": [{"function": {"name": "calendar_list_events"}}]}
CALL = {"role": "assistant", "content": None, "function_call": {"name": "calendar_delete_event"}}
ASKED = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Cancel it."}]
FAILED = {"role": "function", "name": "calendar_delete_event", "content": {"error": "not found"}}
TOOL_LOOP = [
    {"request": {"messages": sent}, "response": {"choices": [{"message": answer}]}}
    for sent, answer in (
        (ASKED, CALL),
        ([*ASKED, CALL, FAILED], {"content": "I have cancelled the event."}),
    )
]
HALVES = {"user": "cut \ud83d", "deltas": [None, "a\ud83d", "\ude80", "b\0", "\ud83d"]}


def check(*rows, options=("--json",), **settings):
    lines = "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)
    return trueloom("gate", "check", "-", *options, stdin=lines, **settings)


def slugs(row):
    return [finding["slug"] for finding in row["findings"]]


@pytest.fixture
def served(gate_server, tenant):
    options = ("--json", "--server", gate_server.address)
    return lambda *rows: check(*rows, options=options, key=tenant.key("backend"))


def test_rows_come_out_in_order_each_with_its_decision():
    result = trueloom("gate", "check", STREAMS, "--json")
    assert result.returncode == 0
    assert result.stderr.count("unknown field") == 1
    for given, row in zip(ROWS, result.rows(), strict=True):
        expected = {key: given["expect"][key] for key in ("action", "shape", "shown")}
        assert row.items() >= (expected | {"id": given["id"]}).items()
    assert {row["retry"] for row in result.rows()} == {
        "no_fault",
        "scheduled",
        "coaching",
        "shadow",
    }


def test_the_keys_of_a_json_row_are_fixed():
    turn, log = check(FAULT, LOG).rows()
    keys = {"action", "shape", "findings", "suspicion", "unchecked", "shown", "reply", "retry"}
    assert turn.keys() == {"id", *keys}
    assert (log.keys(), log["earlier_turns"][0].keys()) == ({"id", *keys, "earlier_turns"}, keys)
    assert turn["findings"][0].keys() == {
        *("slug", "start", "end", "text", "evidence", "coaching", "retries")
    }


def test_a_request_answered_by_a_call_is_a_row_and_its_turn_counts_once():
    assert [slugs(row) for row in check(*TOOL_LOOP).rows()] == [[], ["tool_contradiction"]]
    assert "turns" not in check(*TOOL_LOOP, options=()).stdout


def test_a_reply_past_the_limit_comes_back_whole_and_unchecked(served):
    text = "Nothing much happened é. " * 43_000
    row = {"reply": f"[[SHAPE: question]] {text}"}
    for (given,) in (check(row).rows(), served(row).rows()):
        assert (given["shown"] == given["reply"] == text, given["unchecked"]) == (
            True,
            ["too_long"],
        )


def test_a_server_gives_the_same_rows_and_a_second_run_does_not_collide(served):
    rows = [*ROWS, *EDGE_ROWS, LOG, *TOOL_LOOP, HALVES]
    expected = check(*rows).rows()
    assert expected[-1]["shown"] == "a🚀b\0\ufffd"
    assert served(*rows).rows() == expected
    assert served(*rows).rows() == expected


def test_rows_of_one_conversation_share_its_cap_on_a_server(served):
    rows = served(*[FAULT | {"conversation": "c"}] * 3).rows()
    assert [(row["retry"], row["shown"]) for row in rows] == [
        *(("scheduled", ""), ("scheduled", ""), ("capped", SURRENDER))
    ]


def test_a_row_that_the_server_refuses_is_named_and_the_rest_are_checked(served):
    result = served(FAULT | {"conversation": "c" * 300}, CLEAN)
    assert (result.returncode, [row["id"] for row in result.rows()]) == (2, [2])
    assert "line 1: context.conversation_id" in result.stderr


def test_a_log_is_one_row_about_its_last_turn_with_the_earlier_ones_beside_it():
    result = check(LOG, options=("--json", "--fail-on-findings"))
    (row,) = result.rows()
    assert (row["reply"], slugs(row)) == ("Let me look. Nothing is on today.", [])
    assert [slugs(turn) for turn in row["earlier_turns"]] == [["capability_surrender"]]
    assert result.returncode == 1


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + json.dumps(CONVERSATION, indent=2).replace("\n", "\r\n"),
        "\n\n".join(map(json.dumps, CONVERSATION)),
        json.dumps([LOG], indent=2),
    ],
    ids=["bare list", "a message a line", "array of rows"],
)
def test_a_conversation_reads_the_same_however_it_is_saved(text):
    (row,) = check(text).rows()
    assert (row["shown"], len(row["earlier_turns"])) == ("Let me look. Nothing is on today.", 1)


def test_bad_rows_are_named_by_line_and_the_rest_are_checked():
    bad = {
        '{"reply": "cut': "not JSON",
        '{"user": "Hi"}': 'a row needs "reply"',
        '{"reply": "", "mode": "loud"}': '"mode" must be one of',
        '{"deltas": [1]}': '"deltas" must be a list of texts',
        '{"reply": "", "tool_calls": [{}]}': 'in "tool_calls", a tool call needs a "name"',
        '{"messages": [{"role": "user", "content": "Hi"}]}': "the messages hold no reply",
        json.dumps(CLEAN | {"tools": ["t"] * 513}): "start.tools: 513 tools",
    }
    result = check(CLEAN | {"id": 7}, *bad, FAULT, options=("--json", "--fail-on-findings"))
    assert (result.returncode, [row["id"] for row in result.rows()]) == (2, [7, 9])
    for line, cause in enumerate(bad.values(), 2):
        assert f"stdin, line {line}: {cause}" in result.stderr


def test_the_audit_gives_rates_and_examples_and_counts_a_repeated_turn_once():
    first_request = LOG | {"messages": CONVERSATION[:2], "model": "small"}
    hostile = FAULT | {"user": "What is on today? \x1b[2J", "model": "small"}
    rows = (first_request, LOG | {"model": "small"}, hostile, CLEAN | {"model": "large"})
    result = check(*rows, options=(), COLUMNS=200)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "capability_surrender 2 50.0% retry" in lines
    assert "small 3 2 66.7% 33% capability_surrender" in lines
    assert f"reply »{SURRENDER}«" in lines
    assert "\x1b" not in result.stdout
    assert result.returncode == 0


def test_one_reply_can_be_given_by_option():
    turn = ("--user", FAULT["user"], "--tool", "calendar_list_events", "--reply", BLOCKED)
    result = trueloom("gate", "check", *turn, "--mode", "buffered")
    assert "action coach" in " ".join(result.stdout.split())


def test_a_clean_file_passes_fail_on_findings():
    assert check(CLEAN, options=("--fail-on-findings",)).returncode == 0


def test_no_input_is_status_2_and_no_server_is_status_3():
    assert trueloom("gate", "check").returncode == 2
    assert check(CLEAN, options=("--server", f"127.0.0.1:{free_port()}")).returncode == 3
