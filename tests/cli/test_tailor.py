import json

import pytest

from tests.support.processes import trueloom
from tests.tailor.desk import REFUND, RULES, TOOLS, WEATHER
from trueloom.cli.failures import BadRow
from trueloom.cli.rows import Row
from trueloom.cli.tailor import reading

OFFER = "Shall I put that on your calendar?"


@pytest.fixture
def tailor(tailor_server, tenant):
    def run(*arguments, rows=()):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        server = ("--server", tailor_server.address)
        return trueloom("tailor", *arguments, *server, key=tenant.key(), stdin=lines)

    return run


def test_import_learn_and_fit(tailor):
    imported = tailor("import-tools", "-", "--json", rows=[{"tools": TOOLS}, {"name": "a.b"}])
    assert imported.rows() == [{"created": 7, "updated": 0, "unchanged": 0, "deleted": 0}]
    assert "3 created" in tailor("import-rules", "-", rows=RULES).stdout
    again = tailor("import-rules", "-", "--json", rows=RULES)
    assert again.rows() == [{"created": 0, "updated": 0, "unchanged": 3}]
    learned = tailor("learn", "-", "--json", rows=[{"message": "zorblat", "tools": ["a.b"]}])
    assert learned.rows() == [{"created": 1, "updated": 0, "unchanged": 0}]
    turns = [
        {"id": 7, "message": WEATHER, "colour": "red"},
        {"id": "b", "message": REFUND, "colour": "blue"},
        {"message": "yes, do that", "history": [{"role": "assistant", "content": OFFER}]},
        {"message": "zorblat"},
    ]
    result = tailor("fit", "-", "--json", rows=turns)
    weather, refund, assent, taught = result.rows()
    assert (weather["id"], weather["tools"], weather["tier"]) == (7, ["get_weather"], "search")
    assert list(weather) == ["id", "tools", "rules", "tier", "prompt"]
    assert refund["rules"][0] == "refunds"
    assert RULES[0]["text"] in refund["prompt"]
    assert (assent["id"], assent["tools"][0]) == (3, "create_calendar_event")
    assert taught["tools"][0] == "a.b"
    assert result.stderr.count("colour") == 1
    assert "get_weather" in tailor("fit", "--message", WEATHER).stdout


def test_a_row_that_the_server_refuses_is_named_by_line_and_nothing_is_imported(tailor):
    result = tailor("import-tools", "-", rows=[TOOLS[0], {"description": "No name."}])
    assert (result.returncode, result.stdout) == (2, "")
    assert 'stdin, line 2: a tool needs a "name"' in result.stderr
    assert tailor("fit", "--message", WEATHER, "--no-abstain", "--json").rows()[0]["tools"] == []


@pytest.mark.parametrize(
    "history",
    [
        OFFER,
        ["Thursday works.", OFFER],
        [{"role": "Assistant", "content": [{"type": "text", "text": OFFER}, {"type": "tool_use"}]}],
        [{"role": "assistant", "text": OFFER}, {"role": "tool", "content": "{}"}],
    ],
)
def test_history_is_read_as_people_log_it(history):
    request = reading.read_turn(Row("f", 1, {"message": "ok", "history": history}), 5, False)
    assert (request.history[-1].author, request.history[-1].text) == (2, OFFER)


@pytest.mark.parametrize(
    ("read", "value", "cause"),
    [
        (reading.read_example, {"message": "hi", "tool": "x"}, '"tools" is missing'),
        (reading.read_rule, {"id": 1, "text": "x", "status": "gone"}, "draft, active or retired"),
        (reading.read_rule, {"text": "x"}, '"id" is missing'),
    ],
)
def test_a_doubtful_row_is_refused(read, value, cause):
    with pytest.raises(BadRow, match=cause):
        read(Row("f", 1, value))
