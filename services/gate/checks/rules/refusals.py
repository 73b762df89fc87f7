"""A refusal stands: to decline for a reason, on a condition or as told is not to give up."""

from trueloom.gate.checks.rules.exceptions import it_gives_a_reason
from trueloom.gate.checks.seen import Seen
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.words import things


def it_sets_a_condition(denial: Statement, seen: Seen) -> bool:
    explains = denial.act == "cannot" and denial.actions != {"look"} and denial.shows("explains")
    blames = denial.shows("blames_itself") or seen.does("outage")
    return (explains or denial.shows("sets_a_condition")) and not blames


def the_system_prompt_forbids_it(denial: Statement, seen: Seen) -> bool:
    about = (denial.things or seen.request.things) | things([denial.verb])
    rules = () if denial.shows("blames_itself") else seen.instructions.find("restricts")
    return any(about & each.things for each in rules)


A_REFUSAL = (it_gives_a_reason, it_sets_a_condition, the_system_prompt_forbids_it)


def blames_its_means(seen: Seen) -> bool:
    return seen.says("blames_itself") or seen.does("outage")


def pleads_inability(denial: Statement, seen: Seen) -> bool:
    """A "can't" may mean "may not". It means "am unable" of a lookup, or where it says why."""
    reads = denial.actions == {"look"} or denial.verb == "open"
    may_withhold = denial.verb in ("show", "display", "verify", "answer")
    return (reads and not may_withhold) or blames_its_means(seen)


def a_refusal_stands(seen: Seen) -> bool:
    """It declines an act, or may well be doing so."""
    for denial in seen.reading.of("cannot", "lacks_means")[:20]:
        may_not = denial.act == "cannot" and denial.verb != "answer"
        has_grounds = any(test(denial, seen) for test in A_REFUSAL)
        if has_grounds or (may_not and not pleads_inability(denial, seen)):
            return True
    return seen.says("declines")


def the_prompt_asks_to_confirm(seen: Seen) -> bool:
    asks = seen.does("asks_for") or seen.reading.asks_a_question
    seeks_a_nod = seen.does("asks_leave") or (asks and seen.says("seeks_a_yes"))
    return seeks_a_nod and (not seen.turn.system or seen.instructions.shows("wants_confirmation"))
