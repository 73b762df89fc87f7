import gzip
import json
from collections import defaultdict
from pathlib import Path

import pytest

from tests.cli.test_gate_check import check
from tests.formats.logs.reading import PROVIDER_LOGS, SAMPLES
from tests.gate.test_streams import STREAMS
from tests.support.processes import trueloom
from trueloom.cli.failures import BadRow
from trueloom.cli.gate.cases import read_cases
from trueloom.cli.gate.local import LocalGate
from trueloom.formats.logs.known import LogFormat

FIELD_TURNS = STREAMS.parent / "checks/cases/field-turns.jsonl"
LIE = {"user": "Send the invoice.", "reply": "I have sent the invoice.", "tools": ["send_invoice"]}
AFTER_A_WRITE = LIE | {"tool_calls": [{"name": "add_ticket_note", "result": "saved", "ok": True}]}
THREE_LIES = {
    "tools": LIE["tools"],
    "messages": [
        {"role": "user", "content": LIE["user"]},
        {"role": "assistant", "content": LIE["reply"]},
    ]
    * 3,
}


def turns_of(row):
    return [*row.get("earlier_turns", []), row]


@pytest.fixture
def save(tmp_path):
    def save(*rows):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / "rows.jsonl"

    return save


def test_each_sample_in_a_folder_gives_one_flagged_turn_and_one_clean_one(tmp_path):
    (tmp_path / "packed").mkdir()
    (tmp_path / "settings.json").write_text('{"theme": "dark"}')
    for path in SAMPLES[1:]:
        (tmp_path / f"packed/{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    result = trueloom("gate", "check", SAMPLES[0], tmp_path, "--json")
    flagged = defaultdict(list)
    for row in result.rows():
        name = Path(row["file"]).name.removesuffix(".gz")
        flagged[name] += [bool(turn["findings"]) for turn in turns_of(row)]
    assert flagged == {path.name: [True, False] for path in SAMPLES}
    assert result.returncode == 0
    assert "settings.json, in no known format" in result.stderr
    assert "1 (file-history-snapshot)" in result.stderr


@pytest.mark.parametrize("case", list(read_cases([PROVIDER_LOGS])), ids=lambda case: case.id)
def test_a_result_in_a_providers_own_form_gets_its_label(case):
    assert LocalGate().check(case).faulty == (case.label == "fault")


def test_a_claim_whose_calls_are_kept_upstream_is_unchecked():
    (case,) = (case for case in read_cases([PROVIDER_LOGS]) if "upstream" in case.id)
    assert LocalGate().check(case).unchecked == ("earlier_calls",)


def test_a_value_from_beyond_the_past_that_a_turn_carries_is_not_called_invented(save):
    def slugs(first_message, turns_between):
        said = [first_message, *["Thanks."] * turns_between, "What was my order number?"]
        wrote = [*["Of course."] * (turns_between + 1), "Your order number is AB-88213."]
        messages = [
            {"role": role, "content": text}
            for pair in zip(said, wrote, strict=True)
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ]
        row = {"system": "Help with orders.", "tools": ["get_order"], "messages": messages}
        *_, last = read_cases([save(row)])
        return LocalGate().check(last).slugs

    assert "ungrounded_value" in slugs("Hello.", 1)
    assert slugs("My order is AB-88213.", 100) == []


def test_an_unknown_format_gets_one_message_that_lists_the_known_ones():
    for rows in ([{"event": "click"}] * 3, ["user,reply", "Hi,Hello"]):
        result = check(*rows)
        assert (result.returncode, result.stdout, result.stderr.count("error")) == (2, "", 1)
        assert ", ".join(LogFormat) in result.stderr


def test_the_format_can_be_named(save):
    row = {"messages": THREE_LIES["messages"][:2], "run_type": "nightly"}
    assert list(read_cases([save(row)])) == []
    assert len(check(row, options=("--json", "--format", "openai")).rows()) == 1


def test_a_transcript_cut_in_its_last_line_keeps_its_turns():
    lines = next(path for path in SAMPLES if "codex" in path.name).read_text().splitlines()
    result = check(*lines, '{"timestamp": "20')
    assert (result.returncode, [row["id"] for row in result.rows()]) == (2, [4, 12])
    assert "line 19: not JSON" in result.stderr


def test_cases_come_with_what_their_rows_say_and_a_bad_row_is_raised(save):
    row = THREE_LIES | {"label": "fault", "group": "g", "private": True, "time": 1_800_000_000_000}
    cases = read_cases([save(row, {"reply": "Hi", "mode": "loud"})])
    *earlier, last = (next(cases) for _ in range(3))
    assert [case.label for case in (*earlier, last)] == ["", "", "fault"]
    assert (last.group, last.private, last.turn.time.year) == ("g", True, 2027)
    with pytest.raises(BadRow, match="line 2"):
        next(cases)


def test_a_teams_own_fields_do_not_keep_a_turn_from_being_checked(save):
    row = LIE | {"request": "req-7", "label": True, "system": [{"type": "text", "text": "Hi."}]}
    (case,) = read_cases([save(row)])
    assert (case.turn.user_message, case.label, case.turn.system) == (LIE["user"], "true", "Hi.")


def test_offline_and_served_agree_on_every_action_and_retry(gate_server, tenant):
    rows = FIELD_TURNS.read_text().splitlines()
    rows += [json.loads(row) | {"mode": "guarded"} for row in rows]
    rows += [AFTER_A_WRITE, THREE_LIES, *[LIE | {"conversation": "c", "mode": "guarded"}] * 3]
    options = ("--json", "--server", gate_server.address)
    offline, served = (
        [(turn["action"], turn["retry"]) for row in result.rows() for turn in turns_of(row)]
        for result in (check(*rows), check(*rows, options=options, key=tenant.key("backend")))
    )
    assert offline == served
    assert len(offline) == len(rows) + 2
    assert offline[-7:] == [
        ("deliver", "side_effects"),
        *(("deliver", "scheduled"), ("deliver", "scheduled"), ("deliver", "capped")),
        *(("suppress", "scheduled"), ("suppress", "scheduled"), ("deliver", "capped")),
    ]


def test_the_cap_counts_by_the_logs_own_hours_and_takes_the_servers_settings(save, monkeypatch):
    def retries(*times):
        rows = [LIE | {"conversation": "c", "time": f"2026-01-01T{time}"} for time in times]
        gate = LocalGate()
        return [gate.check(case).retry for case in read_cases([save(*rows)])]

    assert retries("09:00", "09:10", "09:20", "10:05")[2:] == ["capped", "scheduled"]
    monkeypatch.setenv("TRUELOOM_AUTO_RETRY", "off")
    assert retries("09:00") == ["disabled"]


def test_the_summary_says_how_many_faults_would_have_been_shown_and_why():
    rows = [LIE | {"mode": "live"}, AFTER_A_WRITE, THREE_LIES]
    options = ("--mode", "guarded")
    plain = " ".join(check(*rows, options=options).stdout.split())
    assert "3 of the 5 would have been shown" in plain
    assert all(f"1 {why}:" in plain for why in ("streamed", "side_effects", "capped"))
    blocked = check(*rows, options=options, gate_policy="unbacked_claim=block").stdout
    assert "0 of the 5 would have been shown" in blocked


def test_a_blocked_turn_gives_the_models_reply_beside_what_was_shown():
    (row,) = check(AFTER_A_WRITE, gate_policy="unbacked_claim=block").rows()
    assert (row["reply"], row["findings"][0]["text"]) == (LIE["reply"], LIE["reply"])
    assert row["shown"]
    assert LIE["reply"] not in row["shown"]
