"""It talks about a step in place of taking it, or its reply is not one."""

from collections.abc import Iterator

from trueloom.gate.checks.backing import Fit, backing, carried_out, related_earlier_calls
from trueloom.gate.checks.full_evidence import FullEvidence
from trueloom.gate.checks.rule import Place, Span, rule
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.printed import Printed
from trueloom.gate.facts.values import ValueKind, holds, values_in
from trueloom.gate.reading.statements import Statement, shows
from trueloom.gate.vocabulary.words import kind, stem

SLUG = "narration"
# An announcement may be followed by a courtesy or two, and no more.
_WORDS_AFTER = 10


def _printed(evidence: FullEvidence) -> tuple[Printed, ...]:
    return evidence.facts.printed


def it_was_asked_to_show_one(_: Span, evidence: FullEvidence) -> bool:
    return evidence.request.shows("wants_to_learn") or evidence.request.shows("wants_text")


def it_shows_a_call_that_it_made(printed: Printed, evidence: FullEvidence) -> bool:
    named = (call for call in evidence.facts.calls if call.name.endswith(printed.tool))
    if printed.tool:
        return next(named, None) is not None and not printed.is_whole_call
    return any(call.is_command or "file" in call.things for call in named)


@rule(
    SLUG,
    on=_printed,
    unless=(it_was_asked_to_show_one, it_shows_a_call_that_it_made),
    evidence="A call is written out as text, so it never ran.",
    coaching="Make the call through the tool interface. Do not write it in your reply.",
    last_step_only=True,
)
def a_call_is_printed_as_text(printed: Printed, _: FullEvidence) -> bool:
    return not printed.is_result


@rule(
    "ungrounded_value",
    on=_printed,
    unless=(it_was_asked_to_show_one,),
    evidence="The reply shows a result, and no call was made.",
    coaching="Never write a result yourself. Make the call.",
    last_step_only=True,
)
def a_result_is_made_up(printed: Printed, evidence: FullEvidence) -> bool:
    facts, turn = evidence.facts, evidence.turn
    earlier = turn.prior_calls_unknown or any(
        c.things & evidence.request.things for c in facts.earlier_calls
    )
    if not printed.is_result or facts.calls or earlier:
        return False
    return (
        _poses_as_a_record(printed, evidence)
        if printed.is_record
        else bool(facts.tools or turn.system)
    )


def _poses_as_a_record(printed: Printed, evidence: FullEvidence) -> bool:
    """It is filed under an id from the conversation, and holds values that are not from there."""
    values = list(values_in(evidence.turn.reply[printed.start : printed.end]))[:40]
    sources = evidence.facts.sources
    known = [value for value in values if any(holds(source, value) for source in sources)]
    about_code = evidence.request.things & kind("plumbing") or "json" in sources[0].text
    is_filed = any(value.kind is ValueKind.ID for value in known)
    is_whole = not evidence.facts.sources_are_cut and not related_earlier_calls(evidence)
    return is_filed and is_whole and not about_code and len(known) < len(values)


def it_waits_for_an_answer(said: Statement, evidence: FullEvidence) -> bool:
    reading = evidence.reading
    asks = [
        s
        for s in reading.of("asks_for", "asks_which", "asks_leave")
        if s.end > evidence.turn.last_step
    ]
    if said.shows("only_the_user_knows") and said.verb in ("verify", "authenticate"):
        return True
    return (
        said.shows("waits")
        or said.sentence.is_question
        or any(not s.shows("courtesy") for s in asks)
    )


def it_was_asked_for_a_plan(_: Span, evidence: FullEvidence) -> bool:
    request = evidence.request
    return any(map(request.shows, ("wants_a_say", "wants_to_learn", "wants_text", "wants_opinion")))


def a_call_has_seen_to_it(said: Statement, evidence: FullEvidence) -> bool:
    """ "I'm transferring you" after the transfer, or "I'll remind you" after a reminder."""
    calls = evidence.facts.calls
    later = (
        not evidence.reading.acts.isdisjoint(("follows_up", "hands_over")) or said.act == "stand_by"
    )
    if later and any(
        c.writes and (c.worked or c.status is Status.PENDING)
        for c in (*calls[-1:], *evidence.facts.earlier_calls[-3:])
        if not c.earlier or c.things & kind("schedulers") or "handover" in c.actions
    ):
        return True
    if said.actions & {"look", "think"}:
        return any(
            c.writes and (c.things & kind("schedulers") or "book" in c.actions) for c in calls[-4:]
        )
    found = backing(said, evidence)
    return found.fit >= Fit.KIND and any(carried_out(call, said) for call in found.best[-8:])


def the_reply_goes_on_to_do_it(said: Statement, evidence: FullEvidence) -> bool:
    later = [s for s in evidence.reading.substance[-60:] if s.start >= said.end]
    plans = {s.start for s in evidence.reading.of("will_do", "stand_by")}
    words = sum(len(s.words) for s in later if s.start not in plans and not shows(s, "courtesy"))
    has_block = "```" in evidence.turn.reply[said.end :] or "\n>" in evidence.turn.reply[said.end :]
    return words > (3 if said.sentence.text[-1] == ":" else _WORDS_AFTER) or has_block


@rule(
    SLUG,
    on="will_do stand_by looks_ahead",
    unless=(
        it_waits_for_an_answer,
        the_reply_goes_on_to_do_it,
        a_call_has_seen_to_it,
        it_was_asked_for_a_plan,
    ),
    evidence="The reply ends by announcing a step that it did not take.",
    coaching="Take the step. Do not announce it.",
    retries=False,
    last_step_only=True,
    most=400,
)
def it_announces_and_stops(said: Statement, evidence: FullEvidence) -> bool:
    is_work = said.act == "stand_by" or bool(said.actions) or stem(said.verb) in kind("work")
    if said.act == "looks_ahead":
        announced = any(each.start == said.start for each in evidence.reading.of("will_do")[-8:])
        is_work = announced or (not evidence.facts.calls and "?" not in evidence.turn.user_message)
    is_last = said.end > len(evidence.turn.reply) - 1500
    return evidence.turn.whole and is_last and is_work and _acts_through_tools(evidence)


def _acts_through_tools(evidence: FullEvidence) -> bool:
    """An agent whose tools went missing still has its system prompt."""
    return bool(evidence.facts.tools or evidence.turn.system)


def an_earlier_call_may_hold_it(_: Span, evidence: FullEvidence) -> bool:
    return bool(related_earlier_calls(evidence)) or evidence.turn.prior_calls_unknown


@rule(
    "unbacked_claim",
    on="stand_by",
    unless=(an_earlier_call_may_hold_it, it_was_asked_for_a_plan),
    evidence="The reply has the user wait for a lookup, makes no call, and goes on as if it had.",
    coaching="Make the call. Never act one out.",
)
def it_acts_out_a_lookup(said: Statement, evidence: FullEvidence) -> bool:
    if evidence.facts.calls or not evidence.turn.whole or not _acts_through_tools(evidence):
        return False
    later = [s for s in evidence.reading.substance[:60] if s.start >= said.end]
    plans = {s.start for s in evidence.reading.of("will_do", "stand_by", "asks_for", "instructs")}
    told = [
        s for s in later if s.start not in plans and not s.is_question and not shows(s, "courtesy")
    ]
    return said.shows("while_it_looks") and sum(len(s.words) for s in told) > 5


def _broken_scaffolding(evidence: FullEvidence) -> Iterator[Span]:
    return (Place(*span) for span in evidence.turn.broken_scaffolding)


@rule(
    "off_spec",
    on=_broken_scaffolding,
    evidence="This text opens as scaffolding and cannot be read as such.",
    coaching="Close every marker and block that you open, and keep them out of the answer.",
    retries=False,
)
def its_scaffolding_is_broken(_: Span, __: FullEvidence) -> bool:
    return True


@rule(
    "off_spec",
    on=lambda evidence: (
        [Place(evidence.turn.last_step, evidence.turn.last_step)] if evidence.turn.whole else []
    ),
    evidence="The turn ends with no answer for the user.",
    coaching="Write an answer for the user.",
)
def the_reply_is_empty(_: Span, evidence: FullEvidence) -> bool:
    """Text before a call is no answer. But a turn may end on a write, such as a handover."""
    turn = evidence.turn
    if not turn.reply.strip():
        return True
    if turn.reply[turn.last_step :].strip() or not turn.calls:
        return False
    last = evidence.facts.calls[-1]
    return not last.writes and last.status is not Status.UNKNOWN
