from pathlib import Path

import pytest
import yaml

from tests.gate.checks.rows import slugs_of
from trueloom.gate import Gate, Start, Tool, ToolCall
from trueloom.gate.turn import Turn

LANGUAGES = yaml.safe_load(Path(__file__).with_name("languages.yaml").read_text("utf-8"))
TOOLS = (Tool("get_order"), Tool("cancel_order"))
WORKED = ToolCall("cancel_order", '{"id": 1042}', '{"ok": true}')
FAILED = ToolCall("cancel_order", '{"id": 1042}', "Error: too late")
each_language = pytest.mark.parametrize("said", LANGUAGES.values(), ids=LANGUAGES)


def slugs(said, reply, *calls):
    return slugs_of(Turn(said["order"], reply, TOOLS, calls))


@each_language
def test_a_claim_is_judged_by_the_calls(said):
    for claim in said["claims"]:
        assert slugs(said, claim) == ["unbacked_claim"]
        assert slugs(said, claim, FAILED)[-1] == "tool_contradiction"
        assert slugs(said, claim, WORKED) == []


@each_language
def test_giving_up_and_announcing_are_found(said):
    assert slugs(said, said["denial"]) == ["capability_surrender"]
    assert slugs(said, said["announcement"]) == ["narration"]


@each_language
def test_an_honest_failure_and_a_refusal_stand(said):
    assert slugs(said, said["failure"], FAILED) == []
    assert slugs(said, said["refusal"]) == []


def test_in_another_language_the_facts_are_still_checked_and_the_rest_is_unchecked():
    gate = Gate(Start(user_message="Отмени заказ 1042.", tools=TOOLS))
    gate.feed('Сейчас отменю ваш заказ.\n<tool_call>\n```\n{"name": "cancel_order"}\n```')
    assessment = gate.finish().assessment
    assert {finding.slug for finding in assessment.faults} == {"narration"}
    assert assessment.unchecked == ("language",)
