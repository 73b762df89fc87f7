import pytest

from tests.tailor.desk import WEATHER, names, turn
from tests.tailor.endpoints import HANG, HANG_UP, Reply, answer_with, say
from trueloom.llm.endpoint import Endpoint
from trueloom.runtime.context import new_ticket_id
from trueloom.tailor.domain.model_tier import ModelOutcome
from trueloom.tailor.operations.model_tier import ModelTier
from trueloom.tailor.v1 import turn_pb2

UNSURE = "Where has my zorblat parcel got to?"


def test_the_model_is_asked_only_when_search_is_unsure(desk, replica, model):
    model.respond = lambda _: say('<think>{</think>```json\n{"tools": ["x", "send_email"]}\n```')
    replica.fit(WEATHER)
    replica.fit("Hi!")
    assert not model.requests
    fitted = replica.fit(UNSURE)
    assert (names(fitted)[0], fitted.tier) == ("send_email", turn_pb2.TIER_MODEL)
    sent = model.headers_seen[-1]
    assert (sent["path"], sent["Authorization"]) == ("/v1/chat/completions", "Bearer k")


def test_the_models_no_overrules_a_doubtful_match(desk, replica):
    assert desk.fit(UNSURE).tools
    assert not replica.fit(UNSURE).tools


@pytest.mark.parametrize(
    ("reply", "outcome", "skip"),
    [
        (HANG, "timeout", turn_pb2.SKIP_MODEL_TIMEOUT),
        (HANG_UP, "unavailable", turn_pb2.SKIP_MODEL_UNAVAILABLE),
        (Reply({}, 500), "unavailable", turn_pb2.SKIP_MODEL_UNAVAILABLE),
        (Reply({}, 429), "rate_limited", turn_pb2.SKIP_MODEL_UNAVAILABLE),
        (say("You could try send_email."), "invalid", turn_pb2.SKIP_MODEL_INVALID),
        (answer_with(["track_zorblat", {}]), "invalid", turn_pb2.SKIP_MODEL_INVALID),
        (say(None), "invalid", turn_pb2.SKIP_MODEL_INVALID),
        (Reply(b"<html>"), "invalid", turn_pb2.SKIP_MODEL_INVALID),
    ],
)
def test_a_failing_model_is_tried_once_and_leaves_searchs_answer(
    desk, replica, replica_server, model, reply, outcome, skip
):
    model.respond = lambda _: reply
    before = replica_server.metric("trueloom_tailor_model_tier_total", outcome=outcome)
    fitted = replica.fit(UNSURE)
    assert names(fitted) == names(desk.fit(UNSURE))
    assert (list(fitted.skipped), len(model.requests)) == ([skip], 1)
    assert replica_server.metric("trueloom_tailor_model_tier_total", outcome=outcome) == before + 1


async def test_a_model_that_asks_for_a_pause_gets_it(model):
    model.respond = lambda _: Reply({}, 429, {"Retry-After": "30"})
    async with Endpoint(model.url) as endpoint:
        tier = ModelTier(endpoint, "m", timeout=60)
        assert [(await tier.ask("x", [])).outcome for _ in range(2)] == [
            ModelOutcome.RATE_LIMITED
        ] * 2
    assert len(model.requests) == 1


def test_the_model_neither_sees_nor_can_name_a_forbidden_tool(desk, replica, model):
    model.respond = lambda _: answer_with(["send_email"])
    fitted = replica.fit(UNSURE, allow_list={"tools": ["lookup_order"]})
    (request,) = model.requests
    assert "send_email" not in f"{request}{fitted}"


@pytest.mark.parametrize("privacy", [{"private": True}, {"ticket": {"id": new_ticket_id(True)}}])
def test_a_private_turn_never_reaches_the_model_and_leaves_no_text(
    desk, replica, replica_server, model, everything_stored, privacy
):
    context = turn(**privacy)
    assert list(replica.fit(UNSURE, context).skipped) == [turn_pb2.SKIP_MODEL_PRIVATE]
    forgetful = {key: context[key] for key in ("conversation_id", "turn_id")}
    report = replica.ReportToolUse(context=forgetful, tool_calls=[{"name": "lookup_order"}])
    assert not (model.requests or report.example_added)
    assert context["turn_id"] in everything_stored()
    assert "zorblat" not in everything_stored() + replica_server.output


def test_a_follow_up_does_not_carry_a_private_turn_to_the_model(desk, replica, model):
    replica.fit(UNSURE, turn("c", private=True))
    fitted = replica.fit("try again", turn("c"), history=[{"text": UNSURE}])
    assert list(fitted.skipped) == [turn_pb2.SKIP_MODEL_PRIVATE]
    assert not model.requests


def test_erasing_a_private_turn_does_not_open_it_to_the_model(desk, replica, model):
    replica.fit(UNSURE, turn("c", private=True))
    replica.EraseConversation(conversation_id="c")
    replica.fit("try again", turn("c"), history=[{"text": UNSURE}])
    assert not model.requests


def test_a_private_turn_is_known_to_every_replica_once_it_is_answered(desk, replica, model):
    replica.fit(WEATHER)
    desk.fit(UNSURE, turn("c", private=True))
    replica.fit("try again", turn("c"), history=[{"text": UNSURE}])
    assert not model.requests
