"""How a message is read: what it declines, names, and asks for besides.

The rows in cases/ are model-written and model-labelled. One marked `missed` is a known miss.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tailor.desk import TOOLS as OFFICE_TOOLS
from tests.tailor.desk import WEATHER, names
from trueloom.search.encoder import Encoder, files_named
from trueloom.search.settings import EmbedderSettings
from trueloom.tailor.domain.message.clauses import clauses_of
from trueloom.tailor.domain.search.smalltalk import REFERENCE_TEXTS, SmallTalk
from trueloom.tailor.v1 import turn_pb2


def read(name):
    lines = (Path(__file__).with_name("cases") / name).read_text().splitlines()
    return [json.loads(line) for line in lines]


CASES, TOOLS = read("requests.jsonl"), read("tools.jsonl")


def is_served(case, fitted):
    routed = set(names(fitted)[: case.get("top")])
    return (
        routed.issuperset(case.get("must", ()))
        and routed.isdisjoint(case.get("must_not", ()))
        and not (routed and case.get("none"))
        and fitted.intent == case.get("intent", "")
    )


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in CASES}))
def test_each_kind_of_request_is_served(empty_desk, kind):
    empty_desk.stock([tool for tool in TOOLS if tool.get("only_for", kind) == kind])
    cases = [case for case in CASES if case["kind"] == kind and not case.get("missed")]
    assert [c["message"] for c in cases if not is_served(c, empty_desk.fit(c["message"]))] == []


def test_a_question_for_the_model_is_told_from_one_for_a_tool_on_the_same_topic():
    encode = Encoder(files_named(EmbedderSettings().embedder)).encode
    kinds = SmallTalk(np.array([encode(text) for text in REFERENCE_TEXTS])).kinds
    for own, tool in [
        ("Why does it rain?", "Will it rain in Leeds tomorrow?"),
        ("Write a story about a hotel", "Find me a hotel in Rome"),
        ("Explain how currencies work", "What is the dollar at today?"),
    ]:
        assert kinds.for_the_model(encode(own)) > kinds.for_the_model(encode(tool)) + 0.1


def test_naming_a_tool_does_not_get_past_the_allow_list(desk):
    fitted = desk.fit("Use send_email and get_weather", allow_list={"tools": ["get_weather"]})
    assert names(fitted) == ["get_weather"]


def test_named_tools_may_pass_the_default_limit_but_not_the_callers(desk):
    message = "Use " + ", ".join(tool["name"] for tool in OFFICE_TOOLS)
    assert len(desk.fit(message).tools) == 6
    assert len(desk.fit(message, max_tools=2).tools) == 2


def test_a_lane_does_not_bring_back_a_declined_tool(desk):
    desk.CreateLane(lane={"id": "post", "triggers": ["Oslo"], "tools": ["send_email"]})
    assert "send_email" in names(desk.fit(WEATHER))
    assert names(desk.fit(f"Don't send an email. {WEATHER}")) == ["get_weather"]


def test_a_trigger_may_hold_a_negation(desk):
    desk.CreateLane(lane={"id": "opt-out", "triggers": ["do not call"], "intent": "opt-out"})
    desk.CreateLane(lane={"id": "human", "triggers": ["transfer me"], "intent": "handover"})
    assert desk.fit("Do not call me again").intent == "opt-out"
    assert desk.fit("Do not transfer me").intent == ""


def test_a_later_message_overrules_an_earlier_one(desk):
    def after(earlier, message):
        history = [{"author": turn_pb2.AUTHOR_USER, "text": earlier}]
        return names(desk.fit(message, history=history))

    assert "send_email" not in after("Send an email to Ann", "Actually, don't send it")
    assert "send_email" in after("Don't send the email to Ann yet", "Now send it")


def test_a_recall_trigger_in_another_language_keeps_its_intent(desk):
    desk.CreateLane(lane={"id": "de", "triggers": ["habe ich dir"], "intent": "recall"})
    assert desk.fit("Was habe ich dir über Bonn gesagt?").intent == "recall"
    assert desk.fit("Was habe ich dir gesagt? Buche jetzt den Flug.").intent == ""


PIECES = ["don't", "cancel", "it", " ", " and ", ",", ".", "\n", '"', "please", "not be", "then"]


@given(st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_any_text_gives_a_few_clauses(text):
    clauses = clauses_of(text)
    assert len(clauses.requests) <= 8
    assert len(clauses.declined) <= 8
    assert clauses.declined or clauses.wanted == text
