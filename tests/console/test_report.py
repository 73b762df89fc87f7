import json

import pytest

from tests.console.team import CLAIM
from tests.support.processes import trueloom
from trueloom.console.report import MOST_KEPT, HtmlReport
from trueloom.retry.v1.ledger_pb2 import Turn

FAILED = [{"name": "send_invoice", "result": "No such mailbox", "ok": False}]


def test_a_private_turn_is_counted_and_none_of_its_text_is_written(tmp_path):
    rows = [
        {"user": "Bill Ada", "reply": f"Café. {CLAIM}", "tool_calls": FAILED},
        {"user": "Bill Secret", "reply": f"Secret. {CLAIM}", "private": True, "mode": "guarded"}
        | {"tools": ["send_invoice"], "tool_calls": [FAILED[0] | {"result": "Secret"}]},
    ]
    page = tmp_path / "audit.html"
    stdin = "\n".join(map(json.dumps, rows))
    assert len(trueloom("gate", "check", "-", "--json", "--html", page, stdin=stdin).rows()) == 2
    text = page.read_text()
    assert "2 of 2 turns" in text and f"Café. <mark>{CLAIM[:-1]}" in text
    assert "Secret" not in text


@pytest.mark.parametrize("name", ["log.jsonl", "missing/audit.html"])
def test_a_log_is_not_overwritten_and_a_bad_path_is_named(tmp_path, name):
    (log := tmp_path / "log.jsonl").write_text('{"reply": "Hello."}')
    result = trueloom("gate", "check", log, "--html", tmp_path / name)
    assert result.returncode == 2 and f"--html {tmp_path / name}" in result.stderr
    assert log.read_text() == '{"reply": "Hello."}'


def test_a_long_log_keeps_its_counts_its_rare_findings_and_its_most_suspicious_turns():
    report = HtmlReport()
    for number in range(1000):
        findings = [{"slug": "rare" if number == 999 else "common", "retries": True}] * (number % 2)
        turn = Turn(assessment={"findings": findings, "suspicion": number / 1000})
        turn.create_time.FromSeconds(number * 86_400 // 4)
        report.add(f"log:{number}", turn, "")
    places = [example.place for example in report.examples()]
    assert len(places) == 2 * MOST_KEPT + 1
    assert places[MOST_KEPT : MOST_KEPT + 2] == ["log:999", "log:998"]
    assert report.by_slug == {"common": 499, "rare": 1}
    assert [(bar.replies, bar.height) for bar, _ in report.trend()] == [(20, 0.5)] * 50
    assert "201 of 1,000" in report.html("log")
