"""It says that it did something, or will, and no call did."""

from trueloom.gate.checks.backing import is_backed
from trueloom.gate.checks.rule import Span, rule, the_ending
from trueloom.gate.checks.rules import exceptions
from trueloom.gate.checks.rules.exceptions import earlier_calls_are_unknown, its_sentence
from trueloom.gate.checks.rules.not_claims import NO_CLAIM, TRUE_ANYWAY
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.values import ValueKind
from trueloom.gate.reading.statements import DEEDS, Statement
from trueloom.gate.vocabulary.words import concrete, kind, stem


@rule(DEEDS, *NO_CLAIM, *TRUE_ANYWAY, earlier_calls_are_unknown, most=5000)
def no_call_did_it(claim: Statement, seen: Seen) -> object:
    verb = _undone(claim, seen)
    return verb and not _only_implies(claim, seen) and verb


@rule("is_now", *NO_CLAIM, *TRUE_ANYWAY, earlier_calls_are_unknown)
def no_call_brought_it_about(claim: Statement, seen: Seen) -> object:
    verb = _undone(claim, seen)
    return verb and _only_implies(claim, seen) and verb


def _undone(claim: Statement, seen: Seen) -> str:
    return claim.verb.replace("_", " ") if claim.is_a_change and not is_backed(claim, seen) else ""


def _only_implies(claim: Statement, seen: Seen) -> bool:
    """That a thing "is booked" may be old news, unless it was just asked for or sounds new."""
    is_new = claim.shows("sounds_fresh") or any(o.verb == claim.verb for o in seen.orders)
    return claim.act == "is_now" and not is_new


@rule("did", earlier_calls_are_unknown)
def it_never_looked(claim: Statement, seen: Seen) -> object:
    if seen.calls or stem(claim.verb) not in kind("searches"):
        return False
    tools = seen.tools_that_read(claim.things & concrete())
    if claim.matched.startswith("the "):  # "The query returned ..." names no thing.
        tools = [tool for tool in seen.tools if tool.reads]
    return {call.name for call in seen.related}.isdisjoint(map(str, tools)) and tools


@rule("presents", earlier_calls_are_unknown)
def nothing_made_it(claim: Statement, seen: Seen) -> object:
    makers = (*seen.recent, *(call for call in seen.earlier if call.things & claim.things))
    links = (v for v in seen.facts.values if v.kind in (ValueKind.PATH, ValueKind.URL) and v.source)
    if "```" in seen.turn.reply or any(call.writes for call in makers) or any(links):
        return False
    return [t for t in seen.tools if t.effect.writes and t.named & claim.things & concrete()]


@rule("hands_over", its_sentence("waits"), earlier_calls_are_unknown)
def no_handover_was_made(said: Statement, seen: Seen) -> object:
    made = any("handover" in call.actions for call in (*seen.recent, *seen.earlier))
    if made or said.sentence.is_question or any(call.opaque for call in seen.recent):
        return False
    return [tool for tool in seen.tools if "handover" in tool.effect.actions]


@rule("follows_up", earlier_calls_are_unknown)
def nothing_was_scheduled(_: Statement, seen: Seen) -> bool:
    wrote = any(call.writes and call.worked for call in seen.recent)
    if wrote or seen.does("asks_for", "asks_leave"):
        return False
    can = any(tool.named & kind("schedulers") and tool.effect.writes for tool in seen.tools)
    return can and not any(c.things & kind("schedulers") and c.writes for c in seen.earlier)


@rule(the_ending, exceptions.it_owns_up, earlier_calls_are_unknown)
def an_order_got_no_call(_: Span, seen: Seen) -> bool:
    if seen.writes or seen.failures or seen.does("asks_for") or seen.reading.asks_a_question:
        return False
    return not seen.user("wants_text") and any(map(seen.tools_that_do, seen.orders))
