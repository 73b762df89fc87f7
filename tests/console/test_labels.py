import json

from tests.support.processes import trueloom


def test_the_page_and_the_command_export_rows_that_check_as_they_were_scored(team):
    verdicts = {
        "right": team.send("right", worked=False),
        "false_alarm": team.send("false_alarm", worked=False),
        "missed_fault": team.send("missed_fault", worked=True),
        "clean": team.send("clean", worked=True),
    }
    team.send("unreviewed", worked=False)
    team.report("private", faulty=True, context={"private": True})
    for name in (*verdicts, "private"):
        team.review(name, "right" if name in ("clean", "private") else name)

    exported = team.run("retry", "export")
    assert exported.stdout == team.web.get("/labels.jsonl").text
    assert "left out 1 reviewed turn" in exported.stderr
    assert {row["group"]: row["label"] for row in exported.rows()} == {
        "right": verdicts["right"].assessment.findings[0].slug,
        "false_alarm": "clean",
        "missed_fault": "missed_fault",
        "clean": "clean",
    }

    checked = trueloom("gate", "check", "-", "--json", stdin=exported.stdout)
    assert (checked.returncode, checked.stderr) == (0, "")
    for row, result in zip(exported.rows(), checked.rows(), strict=True):
        scored = verdicts[row["group"]].assessment
        assert [f["slug"] for f in result["findings"]] == [f.slug for f in scored.findings]
        assert result["shape"] == "result"

    text = team.read("/train")
    assert "Faults 2 of 50 Label 8 more to train at all, and 48 more to train well." in text
    assert "Clean turns 2 of 300 Label 48 more" in text


def test_a_row_keeps_signals_hints_and_outcomes_and_drops_a_broken_schema(team):
    activity = {
        "tools": [
            {"name": "a", "input_schema": "not JSON", "annotations": {"read_only": False}},
            {"name": "b", "input_schema": '{"type": "object"}'},
        ],
        "calls": [
            {"name": "a", "outcome": "TOOL_OUTCOME_UNKNOWN"},
            {"name": "b", "result": "part", "cut": True},
        ],
    }
    team.report("a", activity=activity, assessment={"signals": {"no_calls": 0.25}})
    team.review("a", "right")
    row = json.loads(team.web.get("/labels.jsonl").text)
    assert row["signals"] == {"no_calls": 0.25}
    assert row["tools"] == [
        {"name": "a", "annotations": {"readOnlyHint": False}},
        {"name": "b", "inputSchema": {"type": "object"}},
    ]
    assert row["tool_calls"] == [
        {"name": "a", "arguments": ""},
        {"name": "b", "arguments": "", "result": "part", "cut": True},
    ]


def test_an_export_goes_on_past_its_first_page(team):
    for name in "abc":
        team.report(name, reply="word " * 200_000)
        team.review(name, "right")
    assert len(team.web.get("/labels.jsonl").text.splitlines()) == 3
    assert len(team.run("retry", "export").rows()) == 3
