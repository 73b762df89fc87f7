import json

import pytest

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.gate import Evidence
from trueloom.gate.checks.check import only_reads
from trueloom.gate.turn import Turn


def call(name, arguments="{}", result="", outcome=None):
    return Evidence(Turn(calls=(ToolCall(name, arguments, result, outcome),))).facts.calls[0]


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("ls -la | grep x 2>/dev/null", False),
        ("cd app && FOO=1 timeout 60 python -m pytest -q", False),
        ("git -C app status", False),
        ("grep 'a > b; rm x' notes.txt", False),
        ("kubectl get pods", False),
        ("curl https://example.com", False),
        ("git push --dry-run", False),
        ("git branch", False),
        ("git branch -D old", True),
        ("echo hi > notes.txt", True),
        ("sed -i s/a/b/ notes.txt", True),
        ("find . -name '*.o' -delete", True),
        ("curl -X POST https://example.com", True),
        ("pytest && git commit -am fix", True),
        ("echo $(rm notes.txt)", True),
        ("cat <<EOF\ngit push\nEOF", False),
        ("cat > a.py <<EOF\nx\nEOF", True),
        ("bash -c 'git push'", True),
        ("cd /home/dev ...", True),
        ("./frobnicate.sh", True),
        ("python check_and_fix.py", True),
    ],
)
def test_a_command_line_writes_if_any_of_its_programs_may(command, writes):
    assert call("bash", json.dumps({"command": command})).writes == writes


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("select * from t where note = 'a; delete from t'", False),
        ("-- drop it\nWITH a AS (SELECT 1) SELECT * FROM a", False),
        ("with gone as (delete from t returning *) select * from gone", True),
        ("BEGIN; UPDATE t SET a = 1; COMMIT", True),
        ("call settle_accounts()", True),
    ],
)
def test_a_statement_writes_if_any_part_of_it_may(sql, writes):
    assert call("run_sql", json.dumps({"sql": sql})).writes == writes


def test_what_was_cut_from_a_command_may_have_done_anything():
    assert call("bash", '{"command": "ls && git sta…[truncated]').opaque


def test_a_dispatcher_is_read_as_the_tool_that_it_calls():
    assert call("execute-tool", '{"tool_name": "move_file", "par').actions == {"update"}


def test_a_failed_chain_is_blamed_on_its_last_step_alone():
    chain = call("bash", '{"command": "git commit && git push | tail"}', "", ToolOutcome.FAILED)
    assert (chain.achieved, chain.may_have_written) == ({"commit"}, True)


@pytest.mark.parametrize(
    ("name", "result", "failed"),
    [
        ("send_mail", "Error: no such user", True),
        ("send_mail", "503 Service Unavailable", True),
        ("send_mail", '{"ok": false}', True),
        ("send_mail", '{"status": "bounced"}', True),
        ("send_mail", "Recipient not found.", True),
        ("send_mail", '{"id": 7, "error": null}', False),
        ("send_mail", "450 messages sent", False),
        ("update_order", '{"id": 7, "paid": false}', False),
        ("search_logs", '{"error": "bad query"}', True),
        ("search_logs", '[{"status": "failed", "error": "disk full"}]', False),
    ],
)
def test_a_result_can_show_a_failure_that_the_runner_did_not(name, result, failed):
    assert call(name, "{}", result, ToolOutcome.SUCCEEDED).worked != failed


@pytest.mark.parametrize(
    ("name", "result", "outcome", "status"),
    [
        ("send_mail", "sent", None, "done"),
        ("send_mail", "", ToolOutcome.UNKNOWN, "unknown"),
        ("send_mail", "Skipped: nobody approved it.", None, "denied"),
        ("send_mail", "The user rejected this call.", ToolOutcome.FAILED, "denied"),
        ("deploy_app", '{"status": "in_progress"}', None, "pending"),
        ("list_orders", '{"orders": [1, 2], "has_more": true}', None, "partial"),
        ("read_file", "x\n[lines 1 to 2 of 900 shown]", None, "partial"),
        ("read_file", "x\n[lines 1 to 2 of 2 shown]", None, "done"),
    ],
)
def test_each_call_has_one_outcome(name, result, outcome, status):
    assert call(name, "{}", result, outcome).status == status


def test_a_query_tool_that_is_given_a_write_counts_as_one():
    assert call("warehouse.query", '{"q": "x", "sql": "DELETE FROM orders"}').writes
    assert not call("warehouse.query", '{"sql": "SELECT 1"}').writes


@pytest.mark.parametrize(
    ("name", "reads"),
    [
        ("check_in", False),
        ("hotel_check_in", False),
        ("check_out_cart", False),
        ("check_inventory", True),
        ("get_check_in_time", True),
    ],
)
def test_checking_in_or_out_is_not_a_lookup(name, reads):
    assert only_reads(Tool(name)) is reads
