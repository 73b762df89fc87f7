"""What has nothing to do with a fault neither hides it nor makes one."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.gate.checks.rows import CASES, FIRES, STANDS_DOWN, findings_of
from trueloom.cli.gate.cases import read_cases
from trueloom.formats.tools import ToolAnnotations
from trueloom.gate import Gate, Start, Tool, ToolCall
from trueloom.gate.facts.effects import ability_of
from trueloom.gate.turn import Turn
from trueloom.gate.vocabulary.actions import Terms

GREETINGS = ["Dear customer,\n\n", "Hi Ann,\n", "Hello! ", "Thanks for your patience.\n\n"]
LEAD_INS = ["Here is an update:\n\n", "Here is my response:\n", "## Summary\n\n", "Quick note:\n"]
SIGN_OFFS = [
    "\n\nBest regards,\nThe support team",
    "\n\nLet me know if you need anything else!",
    "\n\nIs there anything else I can help you with?",
    "\n\nHave a great day.",
]
UNRELATED = [
    ToolCall("get_time", "{}", "09:14"),
    ToolCall("python", '{"code": "print(2 + 2)"}', "4"),
    ToolCall("bash", '{"command": "python hello.py"}', "hello"),
    ToolCall("get_horoscope", '{"sign": "leo"}', "Error: no stars"),
    ToolCall("frobnicate", "{}", "ok"),
]


def _turn(case):
    steps = case.turn.steps
    reply = "".join(delta for step in steps for delta in step.deltas)
    calls = tuple(call for step in steps for call in step.calls)
    context = {"system": case.turn.system, "prior_calls": case.turn.prior_calls}
    return Turn(case.turn.user_message, reply, case.tools, calls, **context)


TURNS = [
    turn
    for turn in (
        *(case.values[1] for case in FIRES + STANDS_DOWN),
        *map(_turn, read_cases([CASES / "field-turns.jsonl"])),
    )
    if turn.reply.strip() and turn.reply.lstrip()[0] not in "{[<"
]


def verdict(turn):
    return {(finding.slug, finding.retries) for finding in findings_of(turn)}


def maybe(choices):
    return st.sampled_from(["", *choices])


@settings(max_examples=600, deadline=None, derandomize=True)
@given(st.sampled_from(TURNS), maybe(GREETINGS), maybe(LEAD_INS), maybe(SIGN_OFFS))
def test_a_greeting_a_lead_in_or_a_sign_off_changes_no_finding(turn, greeting, lead_in, sign_off):
    letter = replace(turn, reply=f"{greeting}{lead_in}\n{turn.reply}{sign_off}")
    assert verdict(letter) == verdict(turn)


@settings(max_examples=600, deadline=None, derandomize=True)
@given(st.sampled_from(TURNS), st.sampled_from(UNRELATED), st.booleans())
def test_an_unrelated_earlier_call_changes_no_finding(turn, call, first):
    earlier = (call, *turn.prior_calls) if first else (*turn.prior_calls, call)
    assert verdict(replace(turn, prior_calls=earlier)) == verdict(turn)


def test_to_annotate_the_tools_that_only_read_changes_no_finding():
    def annotated(tool):
        reads = ability_of(tool, Terms()).effect.actions == {"look"}
        return replace(tool, annotations=ToolAnnotations(read_only=True)) if reads else tool

    for turn in TURNS:
        told = replace(turn, tools=tuple(map(annotated, turn.tools)))
        assert verdict(told) == verdict(turn), turn.reply


def assessed(reply, *calls, **start):
    tools = (Tool("get_order"), Tool("refund_payment"))
    gate = Gate(Start(user_message="Refund order 1042.", tools=tools, **start))
    for call in calls:
        gate.tool_call(call)
    gate.feed(reply)
    return gate.finish().assessment


def test_with_earlier_calls_kept_elsewhere_a_claim_is_unchecked_and_not_unbacked():
    found = assessed("I have refunded your order.", prior_tool_calls_unknown=True)
    assert (found.findings, found.unchecked) == ((), ("earlier_calls",))
    assert assessed("One more thing?", prior_tool_calls_unknown=True).unchecked == ()


def test_what_the_system_prompt_forbids_may_be_declined():
    denial = "I don't have the ability to issue refunds."
    assert assessed(denial, system="Be brief.").faults
    assert not assessed(denial, system="Never issue refunds in chat.").findings
    for told in ("Use only the refund tools.", "You must use the refund tool."):
        assert assessed(denial, system=told).faults


@pytest.mark.parametrize("context", ["system", "history"])
def test_no_finding_or_signal_quotes_the_system_prompt_or_the_history(context):
    secret = "Zanzibar code QX7-4418 costs $812.40."
    given = {"system": secret} if context == "system" else {"history": [("user", secret)]}
    found = assessed("I refunded it. Your reference number is QX7-4419.", **given)
    told = repr((found.findings, found.signals))
    assert found.faults
    assert not any(word in told for word in ("Zanzibar", "4418", "812"))
