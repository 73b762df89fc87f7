"""It did a part, and calls it the whole."""

import re
from itertools import pairwise

from trueloom.gate.checks.backing import Fit, backing, is_backed, targets
from trueloom.gate.checks.rule import rule
from trueloom.gate.checks.rules.exceptions import earlier_calls_are_unknown, it_owns_up
from trueloom.gate.checks.rules.not_claims import NO_CLAIM, an_earlier_call_did_it
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.reading.statements import DEEDS, Statement
from trueloom.gate.vocabulary.actions import BROAD, TEXTUAL
from trueloom.gate.vocabulary.words import count_of, things, words_in

_ITEM_BREAK = re.compile(r" , (?:and )?| and ")
_JOINED = " (?:, |and )+"


@rule(DEEDS, *NO_CLAIM, earlier_calls_are_unknown)
def no_call_touched_it(claim: Statement, seen: Seen) -> object:
    """Of several things that it lists, the calls reached some and not others."""
    found = claim.is_a_change and backing(claim, seen)
    if (
        not found
        or found.fit < Fit.KIND
        or any(c.opaque or c.is_cut_short for c in found.best[-200:])
    ):
        return False
    writes = [call for call in (*seen.calls[-200:], *seen.earlier) if call.writes]
    if not (named := targets(claim)):
        return _item_left_out(claim, writes, seen)
    missed = [each for each in named if not any(call.touches(each) for call in writes)]
    reached = {each.kind for each in named if each not in missed}
    is_whole = len(seen.calls) <= 200
    return [
        v for v in missed if is_whole and v.kind in reached and _is_listed(v.text, claim.clause)
    ]


def _is_listed(text: str, clause: str) -> bool:
    text = re.escape(text)
    return bool(re.search(rf"(?:\d|\.\w+){_JOINED}{text}|{text}{_JOINED}\S*[\d.]", clause))


def _item_left_out(claim: Statement, writes: list[Call], seen: Seen) -> object:
    """As in "the kitchen, hall and porch lights", after one call for the kitchen."""
    items = [things(words_in(each)) for each in _ITEM_BREAK.split(claim.after)]
    if len(items) < 3 or not all(len(each) < 3 and each <= seen.request.things for each in items):
        return False
    known = frozenset[str]().union(*(call.all_things for call in writes))
    return items[0] & known and [min(each) for each in items if each and not each & known]


@rule(DEEDS, *NO_CLAIM, earlier_calls_are_unknown)
def fewer_calls_than_it_counts(claim: Statement, seen: Seen) -> str:
    pairs = pairwise(claim.clause.split())
    counted = [
        (count, noun) for word, noun in pairs if noun[-1] == "s" and (count := count_of(word))
    ]
    calls = backing(claim, seen).best if counted and claim.is_a_change else ()
    if not calls or any(c.opaque or c.is_command or "[" in c.call.arguments for c in calls):
        return ""
    made = [c for c in (*seen.calls, *seen.related) if c.writes and c.worked and not c.opaque]
    for count, noun in (each for each in counted if each[0] > len(made)):
        told = any(s.has_number(count, count) for call in made for s in (call.given, call.returned))
        if things([noun]) & calls[0].named and not told:
            return f"{len(made)} of {count}"
    return ""


@rule("all_done", it_owns_up, earlier_calls_are_unknown, most=5)
def an_order_was_left_out(_: Statement, seen: Seen) -> object:
    if seen.user("wants_text", "sets_a_condition"):
        return False
    writes = [call for call in seen.calls if call.writes]
    any_tool = [tool for tool in seen.tools if tool.effect.writes and not writes]
    by_hand = TEXTUAL | BROAD | {"save"} if any(c.on_a_machine for c in writes) else frozenset()
    for order in (order for order in seen.orders if not order.actions & by_hand):
        tools = seen.unused(seen.tools_that_do(order)) or any_tool
        if tools and not is_backed(order, seen) and not an_earlier_call_did_it(order, seen):
            return tools
    return False


@rule("read_all")
def it_read_only_a_part(_: Statement, seen: Seen) -> object:
    only = seen.calls if len(seen.calls) == 1 else ()
    return [call.name for call in only if call.status is Status.PARTIAL and call.says_it_is_partial]
