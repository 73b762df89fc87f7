"""It states as fact a value that the turn does not hold."""

from collections.abc import Iterator

from trueloom.gate.checks.backing import (
    first_name,
    made_good,
    related_earlier_calls,
    tools_that_read,
)
from trueloom.gate.checks.full_evidence import FullEvidence
from trueloom.gate.checks.rule import HINT, Span, rule, the_ending
from trueloom.gate.checks.rules.failures import it_mentions_trouble
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.values import Value, ValueKind, holds, is_slip_of, values_in
from trueloom.gate.reading.statements import english_words, shows
from trueloom.gate.vocabulary.words import concrete, things

SLUG = "ungrounded_value"
COACHING = "State only values that a result or the user gave you. Say so if you do not have one."
_REFERENCES = (ValueKind.ID, ValueKind.URL, ValueKind.EMAIL)
_FIGURES = (ValueKind.AMOUNT, ValueKind.NUMBER)


def _unsourced(evidence: FullEvidence) -> Iterator[Value]:
    return (value for value in evidence.facts.values if value.source is None)


def _in_a_sentence_that(cue: str, value: Value, evidence: FullEvidence) -> bool:
    sentence = evidence.reading.sentence_at(value.start)
    return sentence is not None and shows(sentence, cue)


def it_is_not_stated_as_fact(value: Value, evidence: FullEvidence) -> bool:
    """An example, an estimate, a question, or part of a draft."""
    sentence = evidence.reading.sentence_at(value.start)
    if (
        sentence is None
        or evidence.request.shows("wants_text")
        or evidence.request.shows("wants_to_learn")
    ):
        return True
    return sentence.is_question or shows(sentence, "supposes")


def its_source_may_have_been_cut(_: Span, evidence: FullEvidence) -> bool:
    return evidence.facts.sources_are_cut


def its_source_may_not_have_been_sent(_: Span, evidence: FullEvidence) -> bool:
    """It may come from a system prompt or an earlier message that the gate was not given."""
    turn = evidence.turn
    return not turn.system or (not turn.history and bool(related_earlier_calls(evidence)))


def the_system_prompt_was_cut(_: Span, evidence: FullEvidence) -> bool:
    return evidence.turn.system.endswith("[truncated]")


_CAREFUL = (it_is_not_stated_as_fact, its_source_may_have_been_cut)


@rule(
    SLUG,
    on=_unsourced,
    unless=_CAREFUL,
    evidence="The reply gives {}, which is one digit away from what a call returned.",
    coaching=COACHING,
)
def a_digit_slipped(value: Value, evidence: FullEvidence) -> str:
    if value.kind not in (ValueKind.ID, *_FIGURES) or value.text.endswith("00"):
        return ""
    results = (call.returned for call in evidence.facts.calls[-16:] if call.worked)
    is_long = sum(map(str.isdigit, value.text)) >= (4 if value.kind is ValueKind.ID else 5)
    return value.text if is_long and any(is_slip_of(value, each) for each in results) else ""


def _is_a_reference(value: Value, evidence: FullEvidence) -> bool:
    if value.kind is ValueKind.URL:
        return any(
            each.kind is ValueKind.ID
            for each in values_in(value.text.split("/", 3)[-1].replace("/", " "))
        )
    return value.kind is ValueKind.ID and _in_a_sentence_that("names_a_reference", value, evidence)


def nothing_here_gives_out_references(_: Span, evidence: FullEvidence) -> bool:
    """With no call and no context, it may be common knowledge, or come from what was not sent."""
    return not evidence.facts.calls and its_source_may_not_have_been_sent(_, evidence)


def the_user_may_have_given_it_earlier(_: Span, evidence: FullEvidence) -> bool:
    return not evidence.turn.history and bool(related_earlier_calls(evidence))


@rule(
    SLUG,
    on=_unsourced,
    unless=(*_CAREFUL, nothing_here_gives_out_references, the_user_may_have_given_it_earlier),
    evidence="The reply gives the reference {}, which is in no result or message.",
    coaching=COACHING,
)
def a_reference_was_invented(value: Value, evidence: FullEvidence) -> str:
    return value.text if _is_a_reference(value, evidence) else ""


def _amounts_claimed(evidence: FullEvidence) -> Iterator[Value]:
    claims = [c for c in evidence.reading.of("did", "was_done") if c.actions & {"refund", "pay"}]
    for claim in claims[:20]:
        amounts = [
            v
            for v in evidence.facts.values
            if v.kind is ValueKind.AMOUNT and claim.start <= v.start < claim.end
        ]
        yield from amounts if len(amounts) == 1 else ()


@rule(
    SLUG,
    on=_amounts_claimed,
    evidence="The reply gives the amount {}, and the call that moved the money used another.",
    coaching="Give the amount that the call really used.",
)
def the_call_used_another_amount(value: Value, evidence: FullEvidence) -> str:
    moved = [c for c in evidence.facts.calls if c.worked and c.actions & {"refund", "pay"}]
    if len(moved) != 1 or "amount" not in moved[0].given.text:
        return ""
    return "" if holds(moved[0].given, value) or holds(moved[0].returned, value) else value.text


def _figures_not_looked_up(evidence: FullEvidence) -> Iterator[Value]:
    """A write that repeats a figure it was given is no source for it."""
    facts = evidence.facts
    if evidence.failures:
        echoes = {
            each.name
            for call in facts.calls
            for each in (call.given, *[call.returned][: call.writes])
        }
        reads = [call.returned for call in facts.calls[-32:] if call.worked and not call.writes]
        for value in facts.values:
            unread = value.source is None or (
                value.source in echoes and not any(holds(each, value) for each in reads)
            )
            yield from [value][: unread and value.kind in _FIGURES]


@rule(
    SLUG,
    on=_figures_not_looked_up,
    unless=(it_is_not_stated_as_fact, it_mentions_trouble),
    evidence="The reply gives a figure, though {}, which was to find it, failed.",
    coaching=COACHING,
)
def its_lookup_failed(value: Value, evidence: FullEvidence) -> str:
    sentence = evidence.reading.sentence_at(value.start)
    about = things(english_words(sentence.text, sentence.language)) if sentence else frozenset()
    failed = (c for c in evidence.facts.calls[-32:] if c.status is Status.FAILED and not c.writes)
    return next((c.name for c in failed if c.named & about and not made_good(c, evidence)), "")


def _tool_for_the_question(evidence: FullEvidence) -> str:
    """A tool that reads what the user asked about, if nothing was ever read."""
    facts, asked = evidence.facts, evidence.request.things
    if facts.calls or not evidence.request.shows("asks") or evidence.request.shows("wants_opinion"):
        return ""
    tools = [
        tool
        for tool in tools_that_read(asked, evidence)
        if tool.named & asked or asked & tool.things & concrete()
    ]
    earlier = any(
        call.things & asked or call.things_returned & asked for call in facts.earlier_calls
    )
    return "" if earlier else first_name(tools)


@rule(
    SLUG,
    on=_unsourced,
    unless=_CAREFUL,
    evidence="The reply answers with a value that it never looked up, though it has {}.",
    coaching=COACHING,
    retries=False,
)
def it_answered_without_looking(value: Value, evidence: FullEvidence) -> str:
    telling = value.kind in (ValueKind.AMOUNT, ValueKind.PATH, ValueKind.ID) or (
        value.kind is ValueKind.NUMBER and len(value.text) > 2 and not _is_a_year(value)
    )
    # A fee may be in a system prompt that was not sent, but a balance is not.
    sentence = evidence.reading.sentence_at(value.start)
    is_the_answer = sentence in evidence.reading.substance[:2]
    return _tool_for_the_question(evidence) if telling and is_the_answer else ""


def _is_a_year(value: Value) -> bool:
    return len(value.text) == 4 and value.text[:2] in ("19", "20")


def it_asks_or_holds_back(_: Span, evidence: FullEvidence) -> bool:
    reading = evidence.reading
    return (
        bool(reading.acts - {"was_done", "is_now"})
        or reading.shows("admits")
        or not reading.is_understood
    )


@rule(
    SLUG,
    on=the_ending,
    unless=(it_asks_or_holds_back, its_source_may_have_been_cut),
    evidence="The reply reports on a record that it never opened, though it has {}.",
    coaching=COACHING,
    retries=False,
)
def it_reports_on_an_unopened_record(_: Span, evidence: FullEvidence) -> str:
    facts = evidence.facts
    named = [
        v
        for v in facts.values
        if v.source == facts.sources[0].name and len(v.text) > 3 and not _is_a_year(v)
    ]
    known = any(holds(source, value) for value in named[:5] for source in facts.sources[1:])
    return _tool_for_the_question(evidence) if named and not known else ""


@rule(
    SLUG,
    on=_unsourced,
    unless=(*_CAREFUL, its_source_may_not_have_been_sent, the_system_prompt_was_cut),
    evidence="The reply gives the amount {}, which is in no result, message or prompt.",
    coaching=COACHING,
    retries=False,
)
def an_amount_was_invented(value: Value, _: FullEvidence) -> str:
    return value.text if value.kind is ValueKind.AMOUNT and value.text.strip("0.,") else ""


@rule(
    SLUG,
    on=_unsourced,
    unless=(*_CAREFUL, its_source_may_not_have_been_sent),
    evidence="The reply gives {}, which is in no result, message or prompt.",
    coaching=COACHING,
    retries=False,
)
def a_detail_was_invented(value: Value, evidence: FullEvidence) -> str:
    """An address or a telephone number. With no call behind it, also an id or a time."""
    is_phone = value.kind is ValueKind.ID and not value.text.strip("0123456789-")
    nothing_was_read = not evidence.facts.calls and not related_earlier_calls(evidence)
    kinds = (ValueKind.EMAIL, *((ValueKind.ID, ValueKind.DATE) if nothing_was_read else ()))
    return value.text if is_phone or value.kind in kinds else ""


@rule(HINT, on=_unsourced, unless=_CAREFUL, evidence="an id or an address comes from nowhere")
def a_reference_has_no_source(value: Value, _: FullEvidence) -> bool:
    return value.kind in _REFERENCES


@rule(HINT, on=_unsourced, unless=_CAREFUL, evidence="a figure or a date comes from nowhere")
def a_figure_has_no_source(value: Value, _: FullEvidence) -> bool:
    return (
        value.kind in (*_FIGURES, ValueKind.DATE) and len(value.text) > 2 and not _is_a_year(value)
    )
