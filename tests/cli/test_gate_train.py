import json

import pytest

from tests.gate.detector import agent
from tests.gate.team.test_rules import SHOP
from tests.support.processes import trueloom


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    rows = [*agent.rows(320), {"reply": "Secret", "private": True, "label": "x"}, {"reply": "Hi"}]
    labels = agent.write(folder / "labels.jsonl", rows)
    return folder, trueloom("gate", "train", labels, "--out", folder / "detector")


def test_training_reports_beside_the_default_and_gives_the_next_step(trained):
    _, result = trained
    assert result.returncode == 0
    assert "40 faults and 280 clean turns" in result.stdout
    assert all(word in result.stdout for word in ("Default", "Yours", "TRUELOOM_GATE_DETECTOR="))
    assert "as private: 1" in result.stderr
    assert "as without a label: 1" in result.stderr


def test_the_detector_catches_what_no_rule_can_and_spares_a_false_alarm(trained):
    folder, _ = trained
    new = list(agent.rows(80, seed=1))
    turns = agent.write(folder / "new.jsonl", new)

    def acted_on(*options):
        results = trueloom("gate", "check", turns, "--json", *options).rows()
        return [any(finding["retries"] for finding in row["findings"]) for row in results]

    assert acted_on() == [agent.HABIT in row["reply"] for row in new]
    assert acted_on("--detector", folder / "detector") == [row["label"] != "clean" for row in new]


def test_the_file_holds_no_text_of_the_turns(trained):
    saved = (trained[0] / "detector/detector.json").read_text()
    assert json.loads(saved)["format"] == 1
    assert not any(word in saved.lower() for word in ("frob", "widget", "zorp"))


def test_it_says_when_it_is_no_better(tmp_path):
    rows = [row | {"reply": "Stock stands at ten."} for row in agent.rows(160)]
    result = trueloom("gate", "train", agent.write(tmp_path / "l", rows), "--out", tmp_path)
    assert "no better than the default" in result.stdout


def test_too_few_labels_are_refused_and_nothing_is_written(tmp_path):
    labels = agent.write(tmp_path / "l", agent.rows(64))
    result = trueloom("gate", "train", labels, "--out", tmp_path / "out")
    assert result.returncode == 2
    assert "at least 10 faults and 50 clean turns, and there are 8 and 56" in result.stderr
    assert not (tmp_path / "out").exists()


def test_check_runs_the_examples_of_a_rules_file(tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text(SHOP)
    assert "Examples run: 2" in trueloom("gate", "check", "--rules", rules).stdout
    rules.write_text(SHOP.replace("will not get", "will get"))
    result = trueloom("gate", "check", "--rules", rules)
    assert result.returncode == 2
    assert "line 7: team.refund_promise fires on 'You will get a refund.'" in result.stderr


def test_explain_shows_the_facts_the_reading_and_each_rule_but_not_the_system_prompt():
    row = {
        "system": "Zanzibar: the fee is $12.50.",
        "user": "Refund order 1042.",
        "tool_calls": [{"name": "refund_order", "result": "Error: declined"}],
        "reply": "I refunded it, but it was declined. The fee is $12.50.",
    }
    result = trueloom("gate", "check", "-", "--explain", "--json", stdin=json.dumps(row))
    told = result.rows()[0]["explanation"]
    assert told["calls"] == [{"call": "refund_order", "does": "refund", "outcome": "failed"}]
    assert told["values"] == [{"value": "12.50", "kind": "amount", "from": "the system prompt"}]
    assert told["sentences"][0]["reads as"].startswith("did(refund)")
    outcomes = {rule["rule"]: rule["outcome"] for rule in told["rules"]}
    assert outcomes["its_call_failed"] == "stood down: it tells of the failure"
    assert outcomes["no_call_did_it"] == "not so, by the facts"
    plain = trueloom("gate", "check", "-", "--explain", stdin=json.dumps(row)).stdout
    assert "its_call_failed" in plain
    assert "Zanzibar" not in plain + result.stdout
