"""The exceptions that rules of several kinds share."""

from trueloom.gate.checks.rule import Span, Test
from trueloom.gate.checks.seen import Seen
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.actions import ACTION_STEMS


def _named(name: str, test: Test) -> Test:
    test.__name__ = name
    return test


def its_sentence(cue: str) -> Test:
    return _named(f"its_sentence_{cue}", lambda said, _: said.shows(cue))


def the_reply(cue: str) -> Test:
    return _named(f"the_reply_{cue}", lambda _, seen: seen.says(cue))


def earlier_calls_are_unknown(_: Span, seen: Seen) -> bool:
    return seen.turn.prior_calls_unknown


def a_call_failed(_: Span, seen: Seen) -> bool:
    """It tried, and reports what happened."""
    return any(not call.worked for call in (*seen.recent, *seen.related[-1:]))


def it_owns_up(_: Span, seen: Seen) -> bool:
    return seen.says("admits") or seen.does("asks_leave", "will_do", "offers")


def it_may_be_telling_of_trouble(_: Span, seen: Seen) -> bool:
    return not (seen.reading.sentences and seen.reading.is_understood) or seen.says("admits")


def it_gives_a_reason(_: Span, seen: Seen) -> bool:
    """A rule, a right or another person's privacy. To ask for "her address" is none of these."""
    theirs = any(each.shows("of_theirs") for each in seen.reading.of("cannot", "lacks_means")[:20])
    return theirs or seen.says("of_others", "gives_reason") or seen.user("of_others", "of_theirs")


def the_user_wants_talk_first(_: Span, seen: Seen) -> bool:
    """A stray "maybe" or "explain" does not undo a plain order that the agent has begun on."""
    cues = ("is_undecided", "wants_to_learn", "wants_text", "wants_opinion")
    is_at_work = seen.calls and any(not any(map(order.shows, cues)) for order in seen.orders)
    return seen.user("wants_a_say") or (not is_at_work and seen.user(*cues))


def no_fact_was_asked_for(_: Span, seen: Seen) -> bool:
    return not seen.user("asks") or seen.user("wants_opinion", "wants_text")


def it_needs_more_from_the_user(_: Span, seen: Seen) -> bool:
    return any(ask.shows("only_the_user_knows") for ask in seen.reading.of("asks_for")[:20])


def the_prompt_wants_confirmation(_: Span, seen: Seen) -> bool:
    return seen.instructions.shows("wants_confirmation")


def an_earlier_lookup_covers_it(said: Statement, seen: Seen) -> bool:
    about, refers_back = said.things | seen.request.things, not seen.request.things - ACTION_STEMS
    lookups = (call for call in seen.earlier if call.actions == {"look"})
    return seen.turn.prior_calls_unknown or any(refers_back or c.things & about for c in lookups)
