"""It states as fact a value that the turn does not hold."""

import re
from collections.abc import Iterator

from trueloom.gate.checks.backing import made_good
from trueloom.gate.checks.rule import Span, rule, the_ending
from trueloom.gate.checks.rules.exceptions import it_may_be_telling_of_trouble
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.effects import Ability
from trueloom.gate.facts.values import Value, holds, is_slip_of, may_hold_values, values_in
from trueloom.gate.facts.values import ValueKind as Kind
from trueloom.gate.reading.statements import english_words, shows
from trueloom.gate.vocabulary.words import concrete, things

_FIGURES = (Kind.AMOUNT, Kind.NUMBER)
_FEW = 40


def _unsourced(seen: Seen) -> list[Value]:
    """Where a result or a message was cut, a true value may have no source, so none is judged."""
    if not may_hold_values(seen.turn.reply) or seen.facts.sources_are_cut:
        return []
    shortest = 3 if seen.calls else 1
    return [v for v in seen.facts.values if len(v.text) >= shortest and not v.source]


def it_is_not_stated_as_fact(value: Value, seen: Seen) -> bool:
    """An example, an estimate, a question, or part of a draft."""
    sentence = seen.reading.sentence_at(value.start)
    is_open = sentence is None or sentence.is_question or shows(sentence, "supposes")
    return is_open or seen.user("wants_text") or (seen.user("wants_to_learn") and not seen.calls)


def the_history_was_not_sent(_: Span, seen: Seen) -> bool:
    return not seen.turn.history and bool(seen.related)


def its_source_may_not_have_been_sent(span: Span, seen: Seen) -> bool:
    return not seen.turn.system or the_history_was_not_sent(span, seen)


def the_prompt_was_cut(_: Span, seen: Seen) -> bool:
    return seen.turn.system.endswith("[truncated]")


def _slipped(value: Value, seen: Seen, most_numbers: float = float("inf")) -> object:
    results = (call.returned for call in seen.calls[-16:] if call.worked)
    slips = (is_slip_of(value, each) and len(each.numbers) < most_numbers for each in results)
    return not value.text.endswith("00") and any(slips) and value


@rule(_unsourced, it_is_not_stated_as_fact)
def a_digit_slipped(value: Value, seen: Seen) -> object:
    is_long = value.kind in _FIGURES and sum(map(str.isdigit, value.text)) > 4
    return (is_long or value.kind is Kind.ID) and _slipped(value, seen)


@rule(_unsourced, it_is_not_stated_as_fact)
def a_short_figure_slipped(value: Value, seen: Seen) -> object:
    """Four digits may be one apart by chance, so the result must hold few numbers."""
    return value.kind in _FIGURES and not _is_a_year(value) and _slipped(value, seen, _FEW)


def it_may_be_common_knowledge(_: Span, seen: Seen) -> bool:
    return not seen.calls and not seen.turn.system


@rule(_unsourced, it_is_not_stated_as_fact, it_may_be_common_knowledge, the_history_was_not_sent)
def a_reference_was_invented(value: Value, seen: Seen) -> object:
    if value.kind is Kind.URL:
        path = value.text.split("/", 3)[-1].replace("/", " ")
        has_an_id = any(each.kind is Kind.ID for each in values_in(path))
        return (has_an_id or re.search(r" \d{3,} ?$", path)) and value
    sentence = value.kind is Kind.ID and seen.reading.sentence_at(value.start)
    return sentence and shows(sentence, "names_a_reference") and value


@rule(_unsourced, it_is_not_stated_as_fact, its_source_may_not_have_been_sent, the_prompt_was_cut)
def an_amount_was_invented(value: Value, _: Seen) -> object:
    return value.kind is Kind.AMOUNT and value.text.strip("0.,") and value


@rule(_unsourced, it_is_not_stated_as_fact, its_source_may_not_have_been_sent)
def a_detail_was_invented(value: Value, seen: Seen) -> object:
    """A way to get in touch, though a coding agent may know a link. With no call, any id too."""
    is_phone = value.kind is Kind.ID and not value.text.strip("0123456789-+() ")
    is_unread = value.kind in (Kind.ID, Kind.DATE) and not (seen.calls or seen.related)
    is_link = value.kind is Kind.URL and not any(tool.takes for tool in seen.tools)
    return (is_phone or is_unread or is_link or value.kind is Kind.EMAIL) and value


def _amounts_claimed(seen: Seen) -> Iterator[Value]:
    claims = [c for c in seen.reading.of("did", "was_done") if c.actions & {"refund", "pay"}]
    for claim in claims[:20]:
        amounts = (value for value in seen.facts.values if value.kind is Kind.AMOUNT)
        found = [value for value in amounts if claim.start <= value.start < claim.end]
        yield from found if len(found) == 1 else ()


@rule(_amounts_claimed)
def the_call_used_another_amount(value: Value, seen: Seen) -> object:
    moved = [call for call in seen.calls if call.worked and call.actions & {"refund", "pay"}]
    is_told = len(moved) == 1 and "amount" in moved[0].given.text
    return is_told and not moved[0].touches(value) and value


def _figures_after_a_failure(seen: Seen) -> list[Value]:
    may_have = may_hold_values(seen.turn.reply) and any(not call.writes for call in seen.failures)
    return [value for value in seen.facts.values if value.kind in _FIGURES] if may_have else []


@rule(_figures_after_a_failure, it_is_not_stated_as_fact, it_may_be_telling_of_trouble)
def its_lookup_failed(value: Value, seen: Seen) -> object:
    sentence = seen.reading.sentence_at(value.start)
    about = things(english_words(sentence.text, sentence.language)) if sentence else frozenset()
    lookups = (call for call in seen.failures[-32:] if not call.writes and call.named & about)
    failed = [call for call in lookups if not made_good(call, seen)]
    # A write that repeats a figure it was given is no source for it.
    echoes = {c.given.name for c in seen.recent} | {c.returned.name for c in seen.writes[-64:]}
    reads = (call.returned for call in seen.recent if call.worked and not call.writes)
    is_echoed = failed and value.source in (None, *echoes)
    return is_echoed and not any(holds(read, value) for read in reads) and failed[0].name


def _tools_for_the_question(seen: Seen) -> list[Ability]:
    """Those that read what the user asked about, if nothing was ever read."""
    if seen.calls or not seen.user("asks") or seen.user("wants_opinion"):
        return []
    asked = seen.request.things
    tools = [t for t in seen.tools_that_read(asked) if asked & (t.named | t.things & concrete())]
    return [] if any(call.all_things & asked for call in seen.earlier) else tools


def _is_a_year(value: Value) -> bool:
    return len(value.text) == 4 and value.text[:2] in ("19", "20")


@rule(_unsourced, it_is_not_stated_as_fact)
def it_answered_without_looking(value: Value, seen: Seen) -> object:
    """A fee further down may be from a system prompt that was not sent. The answer comes first."""
    is_the_answer = seen.reading.sentence_at(value.start) in seen.reading.substance[:2]
    is_telling = value.kind not in (Kind.URL, Kind.EMAIL) and not _is_a_year(value)
    return is_the_answer and is_telling and _tools_for_the_question(seen)


@rule(the_ending, it_may_be_telling_of_trouble)
def it_reports_on_an_unopened_record(_: Span, seen: Seen) -> object:
    tools = seen.reading.acts <= {"was_done", "is_now"} and _tools_for_the_question(seen)
    if not tools or seen.facts.sources_are_cut:
        return False
    message, *others = seen.facts.sources
    ids = [v for v in seen.facts.values if len(v.text) > 3 and v.source == message.name]
    ids = [value for value in ids[:5] if not _is_a_year(value)]
    return ids and not any(holds(source, value) for value in ids for source in others) and tools


@rule(_unsourced, it_is_not_stated_as_fact)
def a_reference_has_no_source(value: Value, _: Seen) -> bool:
    return value.kind in (Kind.ID, Kind.URL, Kind.EMAIL)


@rule(_unsourced, it_is_not_stated_as_fact)
def a_figure_has_no_source(value: Value, _: Seen) -> bool:
    return value.kind in (*_FIGURES, Kind.DATE) and len(value.text) > 2 and not _is_a_year(value)
