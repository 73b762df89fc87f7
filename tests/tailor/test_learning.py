from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import refused
from tests.support.processes import Server, wait_until
from tests.tailor.desk import TOOLS, names, turn
from tests.tailor.endpoints import answer_with
from trueloom.tailor.v1 import turn_pb2

USES = [
    "Ping the zorblat",
    "Anything from zorblat lately?",
    "zorblat, for Maria",
    "Is my zorblat ready?",
    "Pull up zorblat 12",
]
LATER = "What is the weather forecast for Oslo? Oh, and zorblat."


def teach(desk, conversations="abcde"):
    pairs = zip(USES, conversations, strict=False)
    return [desk.play(message, "convert_currency", context=turn(c)) for message, c in pairs]


def test_a_word_goes_from_miss_to_find_to_learned_lane_to_deterministic_hit(desk, replica, model):
    assert "convert_currency" not in names(desk.fit(USES[0]))

    model.respond = lambda _: answer_with(["convert_currency"])
    found = replica.fit(USES[0])
    assert (names(found)[0], found.tier) == ("convert_currency", turn_pb2.TIER_MODEL)

    reports = teach(replica)
    assert all(report.example_added for report in reports)
    assert [len(report.learned_lanes) for report in reports] == [0, 0, 0, 0, 1]
    (lane,) = desk.learned_lanes()
    assert (lane.triggers, lane.tools) == (["zorblat"], ["convert_currency"])

    model.requests.clear()
    for either in (desk, replica):
        hit = either.fit("Grandma keeps singing about zorblats in the garden")
        assert (names(hit)[0], hit.tier) == ("convert_currency", turn_pb2.TIER_LANE)
    assert not model.requests


def test_a_learned_lane_adds_to_search_and_hides_nothing(desk):
    teach(desk)
    desk.stock([{**TOOLS[0], "name": f"get_weather_{number}"} for number in range(5)])
    *found, added = names(desk.fit(LATER))
    assert ([name[:11] for name in found], added) == (["get_weather"] * 5, "convert_currency")


def test_a_learned_lane_stays_within_a_limit_that_the_caller_sets(desk):
    teach(desk)
    assert names(desk.fit(LATER, max_tools=1)) == ["get_weather"]
    assert names(desk.fit(LATER, max_tools=2)) == ["get_weather", "convert_currency"]


def test_a_learned_lane_does_not_lead_to_a_namesake_on_another_server(desk):
    teach(desk)
    desk.stock([{"name": "convert_currency", "description": "Melts coins."}], server="mint")
    fitted = desk.fit(LATER)
    assert [tool.server for tool in fitted.tools if tool.tier == turn_pb2.TIER_LANE] == [""]


def test_two_conversations_cannot_make_a_lane(desk):
    teach(desk, "ababa")
    assert not desk.learned_lanes()


def test_a_repeated_sentence_makes_one_lane(desk):
    for _ in range(7):
        desk.play("Show the quarterly zorblat figures", "convert_currency")
    assert len(desk.learned_lanes()) == 1


def test_a_lane_is_demoted_when_its_precision_falls(desk):
    teach(desk)
    reports = [desk.play("zorblat") for _ in range(4)]
    assert [len(report.demoted_lanes) for report in reports] == [0, 0, 0, 1]
    assert desk.learned_lanes()[0].demoted
    assert desk.fit(LATER).tier == turn_pb2.TIER_SEARCH


def test_a_deleted_lane_is_not_learned_again(desk):
    teach(desk)
    desk.DeleteLane(id=desk.learned_lanes()[0].id)
    teach(desk, "fghij")
    assert not desk.learned_lanes()


def test_a_report_counts_once_however_it_is_repeated(desk, replica, sql):
    context = turn()
    desk.fit("zorblat", context)
    with ThreadPoolExecutor(4) as pool:
        reports = pool.map(
            lambda either: either.ReportToolUse(
                context=context, tool_calls=[{"name": "get_weather"}]
            ),
            [desk, replica] * 2,
        )
    assert sum(report.example_added for report in reports) == 1
    assert sql(f"SELECT count(*) FROM tailor.sightings WHERE tenant = '{desk.tenant.name}'") == "1"


@pytest.mark.parametrize(
    ("context", "history", "call"),
    [
        ({}, [], {"name": "get_weather", "outcome": "TOOL_OUTCOME_FAILED"}),
        ({}, [], {"name": "the_callers_own"}),
        ({"origin": "ORIGIN_NUDGE"}, [], {"name": "get_weather"}),
        ({}, [{"text": "Weather in Oslo?"}], {"name": "get_weather"}),
    ],
    ids=["failed", "not in the catalogue", "not a person's", "follow-up"],
)
def test_only_a_confirmed_find_becomes_an_example(desk, context, history, call):
    context = turn(**context)
    desk.fit("And Bergen?", context, history=history)
    assert not desk.ReportToolUse(context=context, tool_calls=[call]).example_added


def test_a_turn_that_is_private_only_in_its_report_loses_its_text(desk, everything_stored):
    context = turn()
    desk.fit("zorblat", context)
    desk.ReportToolUse(context=context | {"private": True}, tool_calls=[{"name": "get_weather"}])
    assert "zorblat" not in everything_stored()


def test_a_report_of_a_turn_that_was_never_fitted_is_refused(empty_desk):
    with refused("NOT_FOUND", field="context.turn_id"):
        empty_desk.ReportToolUse(context=turn())


def test_erasure_reaches_every_copy_and_refuses_late_writes(desk, replica, everything_stored):
    teach(desk, "aaabc")
    desk.CreatePrayer(context=turn("a"), rule_id="refunds", reason="For the zorblat")
    assert "convert_currency" in names(replica.fit(USES[0], turn("a")))
    desk.EraseConversation(conversation_id="a")
    assert not desk.learned_lanes()
    for conversation in "bc":
        desk.EraseConversation(conversation_id=conversation)

    late = turn("a")
    assert "convert_currency" not in names(replica.fit(USES[0], late))
    with refused("ERASED"):
        replica.ReportToolUse(context=late, tool_calls=[{"name": "convert_currency"}])
    with refused("ERASED"):
        desk.CreatePrayer(context=late, rule_id="refunds")
    assert "zorblat" not in everything_stored()


def test_old_text_expires_and_its_outcome_stays(desk, tailor_server, sql, everything_stored):
    desk.play("zorblat", "get_weather")
    desk.ImportExamples(examples=[{"message": "Imported", "tools": ["get_weather"]}])
    mine = f"WHERE tenant = '{desk.tenant.name}'"
    for table in ("fits", "examples", "sightings"):
        sql(f"UPDATE tailor.{table} SET created_at = now() - interval '31 days' {mine}")
    desk.CreatePrayer(context=turn(), rule_id="refunds", reason="For the zorblat")
    sql(f"UPDATE tailor.prayers SET created_at = now() - interval '401 days' {mine}")
    with Server("serve", "tailor", **tailor_server.settings):
        wait_until(lambda: "zorblat" not in everything_stored(), "expiry")
    assert sql(f"SELECT count(*) FROM tailor.sightings {mine}") == "0"
    assert "imported" in everything_stored()
    assert sql(f"SELECT used FROM tailor.lane_log {mine}") == "{get_weather}"
