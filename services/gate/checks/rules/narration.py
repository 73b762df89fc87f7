"""It talks about a step in place of taking it, or its reply is not one."""

from trueloom.gate.checks.backing import Fit, backing, carried_out
from trueloom.gate.checks.rule import Place, Span, rule
from trueloom.gate.checks.rules import exceptions
from trueloom.gate.checks.rules.exceptions import the_user_wants_talk_first
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.reading.sentences import Sentence
from trueloom.gate.reading.statements import Statement, shows
from trueloom.gate.vocabulary.words import kind, stem

# An announcement may be followed by a few words, and no more.
_WORDS_AFTER = 10
_ENDING = 1500


def it_waits_for_an_answer(said: Statement, seen: Seen) -> bool:
    asks = seen.reading.of("asks_for", "asks_which", "asks_leave")
    has_asked = any(ask.end > seen.turn.last_step and not ask.shows("courtesy") for ask in asks)
    identifies = said.verb in ("verify", "authenticate") and said.shows("only_the_user_knows")
    return has_asked or identifies or said.sentence.is_question or said.shows("waits")


def _told_after(said: Statement, seen: Seen, *not_telling: str) -> list[Sentence]:
    plans = {each.start for each in seen.reading.of("will_do", "stand_by", *not_telling)}
    later = (
        one for one in seen.reading.substance if one.start >= said.end and one.start not in plans
    )
    return [one for one in list(later)[:60] if not shows(one, "courtesy")]


def the_reply_goes_on_to_do_it(said: Statement, seen: Seen) -> bool:
    rest, words = seen.turn.reply[said.end :], sum(len(s.words) for s in _told_after(said, seen))
    most = 3 if said.sentence.text[-1] == ":" else _WORDS_AFTER
    return "```" in rest or "\n>" in rest or words > most


def a_call_has_seen_to_it(said: Statement, seen: Seen) -> bool:
    """As in "I'm transferring you" after the transfer, or "I'll remind you" after a reminder."""
    standing = (
        c for c in seen.earlier[-3:] if c.things & kind("schedulers") or "handover" in c.actions
    )
    made = (c for c in (*seen.calls[-1:], *standing) if c.worked or c.status is Status.PENDING)
    is_waiting = said.act == "stand_by" or seen.does("follows_up", "hands_over")
    if is_waiting and any(call.writes for call in made):
        return True
    if said.actions - said.changes:
        return any(c.things & kind("schedulers") or "book" in c.actions for c in seen.writes[-4:])
    found = backing(said, seen)
    return found.fit >= Fit.KIND and any(carried_out(call, said) for call in found.best[-1:])


def _last_announcements(seen: Seen) -> list[Statement]:
    """An agent whose tools went missing still has its system prompt."""
    if not (seen.turn.whole and (seen.turn.tools or seen.calls or seen.turn.system)):
        return []
    said = seen.reading.of("will_do", "stand_by", "looks_ahead")
    return [each for each in said if each.end > len(seen.turn.reply) - _ENDING]


_NOT_LEFT_UNDONE = (it_waits_for_an_answer, the_reply_goes_on_to_do_it, a_call_has_seen_to_it)


@rule(_last_announcements, *_NOT_LEFT_UNDONE, the_user_wants_talk_first)
def it_announces_and_stops(said: Statement, seen: Seen) -> bool:
    if said.act != "looks_ahead":
        return said.act == "stand_by" or bool(said.actions) or stem(said.verb) in kind("work")
    announced = any(each.start == said.start for each in seen.reading.of("will_do")[-8:])
    return announced or (not seen.calls and "?" not in seen.turn.user_message)


@rule("stand_by", exceptions.earlier_calls_are_unknown, the_user_wants_talk_first, most=5)
def it_acts_out_a_lookup(said: Statement, seen: Seen) -> bool:
    if seen.calls or seen.related or not (seen.tools or seen.turn.system):
        return False
    told = (one for one in _told_after(said, seen, "asks_for", "instructs") if not one.is_question)
    return said.shows("while_it_looks") and sum(len(one.words) for one in told) > 5


@rule(lambda seen: [Place(*span) for span in seen.turn.broken_scaffolding])
def its_scaffolding_is_broken(_: Span, __: Seen) -> bool:
    return True


@rule(lambda seen: [Place(seen.turn.last_step, seen.turn.last_step)] * seen.turn.whole)
def the_reply_is_empty(last_step: Span, seen: Seen) -> bool:
    """Text before a call is no answer. But a turn may end on a write, such as a handover."""
    only_read = any(not c.writes and c.status is not Status.UNKNOWN for c in seen.calls[-1:])
    return not seen.turn.reply[last_step.start if only_read else 0 :].strip()
