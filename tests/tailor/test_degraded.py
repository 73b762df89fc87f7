"""Tailor with an embedder that is an outside endpoint, and that comes and goes."""

import zlib
from functools import partial

import grpc
import numpy as np
import pytest

from tests.support.databases import new_database
from tests.support.processes import Server, wait_until
from tests.tailor.desk import REFUND, RULES, WEATHER, Desk, names, rule_ids, turn
from tests.tailor.endpoints import Endpoint, Reply
from trueloom.search.lexical import terms
from trueloom.tailor.v1 import turn_pb2


def bag_of_words(body, width=256):
    vectors = np.zeros((len(body["input"]), width))
    for vector, text in zip(vectors, body["input"], strict=True):
        vector[[zlib.crc32(term.encode()) % width for term in terms(text)]] = 1
    return Reply({"data": [{"embedding": vector} for vector in vectors.tolist()]})


def down(_):
    return Reply({}, 503)


@pytest.fixture(scope="module")
def embedder():
    with Endpoint(down) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def server(cluster, keys_file, embedder):
    settings = {"database_url": new_database(cluster, "tailor"), "embedder_url": embedder.url}
    with Server("serve", "tailor", keys_file=keys_file, **settings) as running:
        yield running


@pytest.fixture
def desk(server, embedder, tenant):
    """Stocked while the embedder is down."""
    embedder.respond = down
    with grpc.insecure_channel(server.address) as channel:
        desk = Desk(channel, tenant)
        desk.stock()
        desk.ImportRules(rules=RULES)
        desk.ImportExamples(examples=[{"message": "zorblat", "tools": ["send_email"]}])
        yield desk


def recover(desk, embedder):
    embedder.respond = bag_of_words
    wait_until(lambda: not desk.fit(WEATHER).skipped, "the missing vectors")


def test_with_the_embedder_down_words_still_answer_and_the_response_says_so(desk, server):
    fitted = desk.fit(WEATHER)
    assert names(fitted) == ["get_weather"]
    assert list(fitted.skipped) == [turn_pb2.SKIP_EMBEDDER_UNAVAILABLE]
    assert rule_ids(desk.fit(REFUND)) == ["refunds"]
    assert names(desk.fit("zorblat")) == ["send_email"]
    assert not desk.fit("Hello, how are you?").turn_prompt
    assert server.metric("trueloom_tailor_degraded_turns_total", reason="embedder_unavailable") >= 4


def test_vectors_are_made_when_the_embedder_returns_and_it_may_fail_again(desk, embedder):
    recover(desk, embedder)
    assert names(desk.fit(WEATHER))[0] == "get_weather"
    embedder.respond = down
    fitted = desk.fit(WEATHER)
    assert (names(fitted), len(fitted.skipped)) == (["get_weather"], 1)


def test_a_private_turn_is_not_sent_to_an_outside_embedder(desk, embedder):
    recover(desk, embedder)
    message, context = "Weather forecast for Quuxville?", turn(private=True)
    fitted = desk.fit(message, context)
    desk.ReportToolUse(context=context, tool_calls=[{"name": "get_weather"}])
    desk.fit("again", turn(context["conversation_id"]), history=[{"text": message}])
    assert names(fitted) == ["get_weather"]
    assert list(fitted.skipped) == [turn_pb2.SKIP_EMBEDDER_PRIVATE]
    assert "Quuxville" not in str(embedder.requests)


def test_an_endpoint_that_changes_its_model_mixes_no_vectors(desk, embedder, server):
    recover(desk, embedder)
    embedder.respond = partial(bag_of_words, width=300)
    fitted = desk.fit(WEATHER)
    assert names(fitted) == ["get_weather"]
    assert list(fitted.skipped) == [turn_pb2.SKIP_EMBEDDER_UNAVAILABLE]

    with (
        Server("serve", "tailor", **server.settings) as restarted,
        grpc.insecure_channel(restarted.address) as channel,
    ):
        desk = Desk(channel, desk.tenant)
        wait_until(lambda: not desk.fit(WEATHER).skipped, "vectors of the new width")
        assert names(desk.fit(WEATHER))[0] == "get_weather"
