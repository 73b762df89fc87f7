import json

import pytest

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.gate.evidence.abilities import ability_of
from trueloom.gate.evidence.deeds import deeds_of


def deeds(name, arguments="{}", result="", outcome=None):
    return deeds_of(ToolCall(name, arguments, result, outcome), ability_of(Tool(name)))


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
        ("./frobnicate.sh", True),
        ("python check_and_fix.py", True),
    ],
)
def test_a_command_line_writes_if_any_of_its_programs_may(command, writes):
    assert any(deed.writes for deed in deeds("bash", json.dumps({"command": command}))) == writes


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
    assert deeds("run_sql", json.dumps({"sql": sql}))[0].writes == writes


def test_what_was_cut_from_a_command_may_have_done_anything():
    assert deeds("bash", '{"command": "ls && git sta…[truncated]')[-1].is_opaque


def test_a_dispatcher_is_read_as_the_tool_that_it_calls():
    assert deeds("execute-tool", '{"tool_name": "move_file", "par')[0].actions == {"update"}


def test_a_failed_chain_is_blamed_on_its_last_step_alone():
    steps = deeds("bash", '{"command": "git commit && git push | tail"}', "", ToolOutcome.FAILED)
    assert [step.failed for step in steps] == [False, True, False]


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
    assert deeds(name, "{}", result, ToolOutcome.SUCCEEDED)[0].failed == failed
