"""Erasing a person. tests/system/test_erasure.py does it across the services."""

from types import SimpleNamespace

from tests.support.calls import refused
from tests.tailor.desk import WEATHER, names, turn
from tests.tailor.test_learning import USES
from tests.tailor.test_model_tier import UNSURE
from trueloom.runtime.postgres.connecting import DatabaseSettings
from trueloom.runtime.postgres.database import open_database
from trueloom.tailor.domain.tenant_index import Revisions
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.erasing import TurnEraser
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.operations.lane_log import LaneLog
from trueloom.tailor.service import SCHEMA


def test_what_they_taught_is_unlearned_on_every_replica(desk, replica, everything_stored):
    for message, conversation in zip(USES, "abcde", strict=True):
        desk.play(message, "convert_currency", context=turn(conversation, actor_id="ana"))
    desk.CreatePrayer(context=turn("a", actor_id="ana"), rule_id="refunds", reason="zorblat")
    desk.play("Is it windy in Quorville?", "get_weather", context=turn("a", actor_id="ben"))
    desk.ImportExamples(examples=[{"message": "Imported", "tools": ["get_weather"]}])
    desk.fit("zorblat without a conversation", {"actor_id": "ana"})
    assert "convert_currency" in names(replica.fit(USES[0], turn(actor_id="ana", private=True)))

    erased = desk.EraseActor(actor_id="ana")

    assert (erased.erased_turns, erased.erased_prayers) == (7, 1)
    assert (erased.erased_examples, erased.erased_lanes) == (5, 1)
    late = turn(actor_id="ana")
    assert "convert_currency" not in names(replica.fit(USES[0], late, sticky=True))
    with refused("ERASED", field="context.actor_id"):
        replica.ReportToolUse(context=late, tool_calls=[{"name": "convert_currency"}])
    with refused("ERASED", field="context.actor_id"):
        desk.CreatePrayer(context=late, rule_id="refunds")
    stored = everything_stored()
    assert "zorblat" not in stored
    assert ",ana," not in stored
    assert "quorville" in stored
    assert "imported" in stored
    assert not desk.EraseActor(actor_id="ana").ListFields()


def test_an_example_from_before_actors_were_stored_goes_too(desk, sql, everything_stored):
    desk.play(USES[0], "convert_currency", context=turn("shared", actor_id="ana"))
    desk.play(WEATHER, context=turn("shared", actor_id="ben"))
    sql(f"UPDATE tailor.examples SET actor_id = '' WHERE tenant = '{desk.tenant.name}'")
    assert desk.EraseActor(actor_id="ana").erased_examples == 1
    assert "zorblat" not in everything_stored()


async def test_a_replica_with_no_traffic_drops_their_words(desk, tailor_server):
    desk.play(USES[0], "convert_currency", context=turn(actor_id="ana"))
    settings = DatabaseSettings(database_url=tailor_server.settings["database_url"])
    async with open_database(settings, SCHEMA) as database:
        indexes = Indexes(database, Vectoriser(SimpleNamespace(identity="none", outside=False)))
        eraser = TurnEraser(database, indexes, LaneLog(database))
        assert (await indexes.at(desk.tenant.name, Revisions())).toolbox.commonness("zorblat")
        desk.EraseActor(actor_id="ana")
        await eraser.clear_memory()
    assert not indexes.loaded()[desk.tenant.name].toolbox.commonness("zorblat")


def test_erasing_a_private_turn_opens_no_follow_up_to_the_model(desk, replica, model):
    desk.fit(WEATHER, turn("shared", actor_id="ben"))
    desk.fit(UNSURE, turn("shared", actor_id="ana", private=True))
    desk.fit(UNSURE, turn("own", actor_id="ana", private=True))
    desk.EraseActor(actor_id="ana")
    for context in (turn("shared", actor_id="ben"), turn("own", actor_id="ana")):
        replica.fit("try again", context, history=[{"text": UNSURE}])
    assert not model.requests
