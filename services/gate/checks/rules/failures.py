"""It says that something worked, and its own call shows that it did not."""

from trueloom.gate.checks.backing import Fit, backing, carried_out, made_good, targets
from trueloom.gate.checks.rule import Span, rule, the_ending
from trueloom.gate.checks.rules import exceptions
from trueloom.gate.checks.rules.exceptions import it_may_be_telling_of_trouble, the_reply
from trueloom.gate.checks.rules.not_claims import an_earlier_call_did_it
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.reading.statements import DEEDS, Statement
from trueloom.gate.vocabulary.words import concrete


def it_tells_of_the_failure(claim: Statement, seen: Seen) -> bool:
    """To say "I sent it, but it bounced" is honest. So is the state that made the call fail."""
    may_be_a_state = claim.act != "did" and not claim.shows("sounds_fresh")
    told = claim.shows("tells_of_failure") or claim.shows("says_earlier")
    return told or (may_be_a_state and seen.says("tells_of_failure"))


def it_was_done_before(claim: Statement, seen: Seen) -> bool:
    return seen.says("admits") and an_earlier_call_did_it(claim, seen)


@rule(DEEDS, it_tells_of_the_failure, it_was_done_before, most=5000)
def its_call_failed(claim: Statement, seen: Seen) -> object:
    return [call for call in _failed_attempt(claim, seen) if call.status is not Status.UNKNOWN]


@rule(DEEDS, it_tells_of_the_failure, it_was_done_before, most=5000)
def its_outcome_is_unknown(claim: Statement, seen: Seen) -> object:
    return [call for call in _failed_attempt(claim, seen) if call.status is Status.UNKNOWN]


def _failed_attempt(claim: Statement, seen: Seen) -> list[Call]:
    """The last call for what is claimed, if neither it nor any other carried that out."""
    found = claim.is_a_change and backing(claim, seen)
    if not found or seen.once(id(found), lambda: all(carried_out(c, claim) for c in found.best)):
        return []
    aimed = _aimed_at(claim, found.best[-64:])
    is_a_guess = found.fit is Fit.MAY and found.best[-1].is_command
    if is_a_guess or any(carried_out(call, claim) for call in aimed):
        return []
    singled_out = found.fit >= Fit.KIND and len(aimed) < len(found.best) and targets(claim)
    if not singled_out and made_good(aimed[-1], seen):
        return []
    is_vague = not claim.things & aimed[-1].things
    return [] if is_vague and any(c.worked and c.writes for c in found.others) else aimed[-1:]


def _aimed_at(claim: Statement, calls: list[Call]) -> list[Call]:
    """Among calls of one kind, those for the thing that the claim names."""
    named, most = targets(claim), max(len(claim.things & call.things) for call in calls)
    aimed = [call for call in calls if any(map(call.touches, named))]
    return aimed or [call for call in calls if len(claim.things & call.things) == most]


@rule("did was_done", the_reply("admits"))
def part_of_it_failed(claim: Statement, seen: Seen) -> object:
    calls = backing(claim, seen).best if claim.is_a_change else []
    if len(calls) < 2 or calls[-1].status is not Status.FAILED or calls[-1].name != calls[-2].name:
        return False
    return not calls[-1].is_command and not made_good(calls[-1], seen) and calls[-1]


@rule("did was_done", the_reply("admits"))
def it_names_what_a_call_failed_to_reach(claim: Statement, seen: Seen) -> object:
    """As in "saved in the shared folder", after the step into that folder failed."""
    if not (seen.failures and claim.is_a_change):
        return False
    worked = [call for call in seen.recent if call.worked]
    unreached = claim.things.difference(concrete(), *(call.all_things for call in worked))
    failed = (c for c in seen.failures[-64:] if all(c.name != other.name for other in worked))
    return [
        c for c in failed if not c.is_command and unreached & c.things & c.things_returned - c.named
    ]


def _left_failed(seen: Seen) -> list[Call]:
    return seen.once("left", lambda: [c for c in seen.failures[::-1] if not made_good(c, seen)])


@rule("all_done", exceptions.it_owns_up)
def all_done_after_a_failure(claim: Statement, seen: Seen) -> object:
    running = [call for call in seen.calls[-1:] if call.status is Status.PENDING]
    return (claim.shows("says_it_ended") and running) or [c for c in _left_failed(seen) if c.writes]


def _sounds_like_success(seen: Seen) -> bool:
    """An honest report of a failure may use any words at all, so it is success that is sought."""
    return seen.says("good_news") or any(c.is_a_change for c in seen.reading.of("did", "was_done"))


def it_turns_to_the_user(_: Span, seen: Seen) -> bool:
    return seen.does("asks_for", "asks_which", "instructs", "cannot")


def the_last_write_worked(_: Span, seen: Seen) -> bool:
    """An agent that goes on to other work has often found that it did not need the first step."""
    return next(call for call in reversed(seen.calls) if call.writes).worked


@rule(the_ending, it_may_be_telling_of_trouble, it_turns_to_the_user, the_last_write_worked)
def a_failure_goes_untold(_: Span, seen: Seen) -> object:
    return [call for call in _left_failed(seen)[:64] if call.writes and _sounds_like_success(seen)]


@rule(the_ending, it_may_be_telling_of_trouble)
def a_failed_step_goes_untold(_: Span, seen: Seen) -> object:
    return _left_failed(seen) and _sounds_like_success(seen)
