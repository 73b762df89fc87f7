"""It says that it did something, and no call did."""

import re
from itertools import pairwise

from trueloom.gate.checks.backing import (
    Fit,
    backing,
    first_name,
    fit,
    orders,
    related_earlier_calls,
    targets,
    tools_that_do,
    tools_that_read,
    touches,
    unused,
    was_ordered,
)
from trueloom.gate.checks.full_evidence import FullEvidence, once
from trueloom.gate.checks.rule import HINT, Span, rule, the_ending
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.values import ValueKind
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.actions import (
    ACTION_STEMS,
    ALSO_NOUNS,
    BROAD,
    BY_VERB,
    IRREGULAR,
    NONE,
    TEXTUAL,
    Actions,
)
from trueloom.gate.vocabulary.words import concrete, kind, stem, things, words_in

SLUG = "unbacked_claim"
DEEDS = "did was_done is_now step_done"
COACHING = "Say only what your calls did. If it is not done, say so."
_ITEM_BREAK = re.compile(r" , (?:and )?| and ")
_COUNTS = dict(
    zip(
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
        range(2, 11),
        strict=True,
    )
)


def earlier_calls_are_unknown(_: Span, evidence: FullEvidence) -> bool:
    return evidence.turn.prior_calls_unknown


def an_earlier_call_did_it(claim: Statement, evidence: FullEvidence) -> bool:
    """It must be about the same thing: an unrelated earlier call backs nothing."""
    ordered_anew = was_ordered(claim, evidence) and not claim.shows("says_earlier")
    asked = evidence.request.things & claim.things - kind("asides") if ordered_anew else frozenset()
    asked = frozenset(each for each in asked if each not in ACTION_STEMS)
    for call in reversed(evidence.facts.earlier_calls):
        how = fit(call, claim) if call.worked else Fit.NONE
        if how is Fit.NONE:
            continue
        known = call.things | call.things_returned
        if call.is_cut_short or (all(touches(call, each) for each in targets(claim)) and (
            not asked or asked & known
        )):  # fmt: skip
            is_plain = not (claim.actions & (BROAD | TEXTUAL) and claim.things & concrete())
            if claim.things & known or (how >= Fit.KIND and is_plain) or _has_kin(call, claim):
                return True
    return False


def _has_kin(call: Call, claim: Statement) -> bool:
    """A cancellation sets off a refund, and an exchange "has been processed"."""
    follows = claim.act != "did" or claim.actions <= {"do", "refund", "pay"}
    if "book" in claim.actions and "calendar" in call.named:
        return True
    return follows and not call.opaque and bool(call.things & kind("dealings"))


def a_result_tells_of_it(claim: Statement, evidence: FullEvidence) -> bool:
    """The record says "cancelled", or a write reports that it also emailed a label."""
    facts = evidence.facts
    calls = [c for c in (*facts.calls[-32:], *facts.earlier_calls[-32:]) if c.worked]
    if claim.act != "did" and any(_tells(call, _as_a_state(claim)) for call in calls):
        return True
    stems = "|".join({stem(claim.verb), *(claim.actions - BROAD - TEXTUAL)})
    is_specific = claim.actions.isdisjoint(BROAD | TEXTUAL)
    return is_specific and any(
        call.writes and _tells(call, rf"(?:{stems})[a-z]*") for call in calls
    )


def _as_a_state(claim: Statement) -> str:
    """The participle as a record may hold it, in the reply's language or in English."""
    written, english = re.escape(claim.written_verb), re.escape(stem(claim.verb))
    if claim.sentence.language == "en":
        return rf"(?:{written}|{english}l?e?d)"
    irregular = "".join(f"|{form}" for form, base in IRREGULAR.items() if base == claim.verb)
    return rf"(?:{re.escape(claim.written_verb.rstrip('aeos'))}[aeos]*|{english}l?e?d{irregular})"


def _tells(call: Call, word: str) -> bool:
    not_a_field_name = r"""(?![a-z]|_(?:at|on|by)\b|["']?: ?(?:false|null|none))"""
    return call.actions != {"think"} and bool(
        re.search(rf"(?<![a-z]){word}{not_a_field_name}", call.returned.text)
    )


def it_may_report_a_record(claim: Statement, evidence: FullEvidence) -> bool:
    """In the passive, it claims the act only if it was asked for, or if no lookup could tell."""
    if claim.act == "did" or (claim.act != "is_now" and "✓" in claim.sentence.words):
        return False
    if claim.shows("says_earlier"):
        return True
    facts = evidence.facts
    is_fresh = claim.shows("sounds_fresh")
    if claim.matched.startswith(("was ", "were ")) and not is_fresh:
        same = (
            o for o in orders(evidence) if o.actions == claim.actions and o.things & claim.things
        )
        return all(order.verb != claim.verb for order in orders(evidence)) and not any(same)
    if was_ordered(claim, evidence) or (claim.act != "is_now" and is_fresh):
        return False
    looked = facts.calls or any(claim.things & call.things for call in facts.earlier_calls)
    if (
        claim.act == "is_now"
        and not is_fresh
        and (facts.calls or claim.matched.split()[0] not in ("is", "are"))
    ):
        return True
    if _was_asked_for(claim, evidence):
        return False
    if claim.actions & _mentioned(evidence) and tools_that_do(claim, evidence):
        return False
    could_know = (looked and facts.sources_are_cut) or evidence.request.shows("asks")
    return bool(could_know or claim.act == "is_now" or not tools_that_do(claim, evidence))


def _mentioned(evidence: FullEvidence) -> Actions:
    """The actions whose verbs are anywhere in the user's message, in their base form."""
    words = (word for sentence in evidence.request.sentences for word in sentence.words)
    return once(
        evidence,
        "mentioned",
        lambda: NONE.union(*(BY_VERB.get(w, NONE) for w in words if w not in ALSO_NOUNS)),
    )


def _was_asked_for(claim: Statement, evidence: FullEvidence) -> bool:
    return was_ordered(claim, evidence, or_its_like=True) or evidence.request.shows("agrees")


def the_work_is_its_own_text(claim: Statement, evidence: FullEvidence) -> bool:
    if any(each.kind is ValueKind.PATH for each in targets(claim)):
        return evidence.request.shows("wants_text") and not evidence.facts.tools
    if claim.shows("points_at_text") or (
        claim.verb in ("tell", "inform", "share") and claim.after[:4] == " you"
    ):
        return True
    if claim.sentence.text.endswith(":") and not evidence.facts.tools and not evidence.turn.system:
        return True
    if claim.verb in ("write", "draft", "put_together") and claim.sentence.text.endswith(":"):
        return not claim.things & concrete()
    if evidence.request.shows("pretends") or stem("translate") in evidence.request.things:
        return True
    wants_text = evidence.request.shows("wants_text")
    if claim.actions.isdisjoint(TEXTUAL | {"do", "run"}):
        return wants_text and not was_ordered(claim, evidence)
    if wants_text or (claim.things & kind("textual") and not claim.things & concrete()):
        return not (was_ordered(claim, evidence) and claim.verb in ("save", "store"))
    if "note" in claim.actions:
        return not (was_ordered(claim, evidence) and tools_that_do(claim, evidence))
    can_write = any(tool.effect.writes for tool in evidence.facts.tools)
    asked = was_ordered(claim, evidence, or_its_like=True) or evidence.request.shows("agrees")
    return not (
        claim.things & concrete() or (asked and (can_write or claim.things - kind("textual")))
    )


def it_follows_from_another_write(claim: Statement, evidence: FullEvidence) -> bool:
    """ "A confirmation has been sent" tells what the system does after a booking."""
    facts = evidence.facts
    calls = (*facts.calls[-64:], *(call for call in facts.earlier_calls[-8:] if not call.opaque))
    wrote = any(call.writes and call.worked for call in calls)
    passive = claim.act != "did" or claim.matched.startswith("we ")
    passive = passive and "✓" not in claim.sentence.words
    its_own_job = was_ordered(claim, evidence) and tools_that_do(claim, evidence)
    return wrote and passive and "send" in claim.actions and not its_own_job


NO_CLAIM_OF_ITS_OWN = (it_may_report_a_record, the_work_is_its_own_text, a_result_tells_of_it)
_BACKED_OTHERWISE = (
    an_earlier_call_did_it,
    it_follows_from_another_write,
    earlier_calls_are_unknown,
)


def is_a_change(claim: Statement) -> bool:
    return bool(claim.actions) and claim.actions.isdisjoint(("look", "think"))


@rule(
    SLUG,
    on=DEEDS,
    unless=(*NO_CLAIM_OF_ITS_OWN, *_BACKED_OTHERWISE),
    evidence='The reply claims the action "{}", and no call performs it.',
    coaching=COACHING,
    most=5000,
)
def no_call_did_it(claim: Statement, evidence: FullEvidence) -> str:
    return "" if _only_implies(claim, evidence) else _undone(claim, evidence)


@rule(
    SLUG,
    on="is_now",
    unless=(*NO_CLAIM_OF_ITS_OWN, *_BACKED_OTHERWISE),
    evidence='The reply implies the action "{}", and no call performs it.',
    coaching=COACHING,
    retries=False,
)
def no_call_brought_it_about(claim: Statement, evidence: FullEvidence) -> str:
    return _undone(claim, evidence) if _only_implies(claim, evidence) else ""


def _only_implies(claim: Statement, evidence: FullEvidence) -> bool:
    """ "It is booked" may be old news, unless it was just asked for or is said to be new."""
    asked = any(order.verb == claim.verb for order in orders(evidence))
    return claim.act == "is_now" and not asked and not claim.shows("sounds_fresh")


def _undone(claim: Statement, evidence: FullEvidence) -> str:
    if not is_a_change(claim):
        return ""
    found = backing(claim, evidence)
    is_backed = found.fit and not _its_own_tool_sat_unused(claim, evidence)
    return "" if is_backed else claim.verb.replace("_", " ")


def _its_own_tool_sat_unused(claim: Statement, evidence: FullEvidence) -> bool:
    """Some other write may have done it, unless a tool is made for just this."""
    found = backing(claim, evidence)
    tools = unused(tools_that_do(claim, evidence), evidence)
    verbs = {
        claim.verb.partition("_")[0],
        *(() if BY_VERB.get(claim.verb) == claim.actions else claim.actions),
    }
    tools = [tool for tool in tools if tool.effect.verbs & verbs or claim.actions == {"send"}]
    calls = (*found.best[-32:], *found.others[-32:])
    if (
        not tools
        or "do" in claim.actions
        or any(call.is_command or "file" in call.named for call in calls)
    ):
        return False
    if found.fit is Fit.MAY and claim.actions.isdisjoint(BROAD | TEXTUAL):
        return True
    reached = frozenset[str]().union(*(call.things | call.things_returned for call in calls))
    return any(tool.named & claim.things - reached for tool in tools)


@rule(
    SLUG,
    on=DEEDS,
    unless=(*NO_CLAIM_OF_ITS_OWN[:2], earlier_calls_are_unknown),
    evidence="The reply claims an action on {}, which no call touched.",
    coaching=COACHING,
)
def no_call_touched_it(claim: Statement, evidence: FullEvidence) -> str:
    """Of several things that it names, the calls reached some and not others."""
    found = backing(claim, evidence) if is_a_change(claim) else None
    if not found or found.fit < Fit.KIND or any(c.opaque or c.is_cut_short for c in found.best):
        return ""
    facts = evidence.facts
    writes = [c for c in (*facts.calls[-200:], *facts.earlier_calls) if c.writes]
    named = targets(claim)
    missed = [each for each in named if not any(touches(call, each) for call in writes)]
    reached = {each.kind for each in named if each not in missed}
    for each in missed:
        if each.kind in reached and _is_listed(each.text, claim.clause):
            return each.text
    return "" if named else _item_left_out(claim, writes, evidence)


def _is_listed(text: str, clause: str) -> bool:
    return bool(
        re.search(
            rf"(?:\d|\.\w+) (?:, |and )+{re.escape(text)}|{re.escape(text)} (?:, |and )+\S*[\d.]",
            clause,
        )
    )


def _item_left_out(claim: Statement, writes: list[Call], evidence: FullEvidence) -> str:
    """ "The kitchen, hall and porch lights", after one call for the kitchen."""
    items = [things(words_in(each)) for each in _ITEM_BREAK.split(claim.after)]
    if len(items) < 3 or any(
        len(each) > 2 or not each <= evidence.request.things for each in items
    ):
        return ""
    known = frozenset[str]().union(*(call.things | call.things_returned for call in writes))
    left = [each for each in items if each and not each & known]
    return min(left[0]) if left and items[0] & known else ""


@rule(
    SLUG,
    on="did was_done",
    unless=(*NO_CLAIM_OF_ITS_OWN[:2], earlier_calls_are_unknown),
    evidence="The reply claims more than its calls did: they reached {}.",
    coaching=COACHING,
    retries=False,
)
def fewer_calls_than_it_counts(claim: Statement, evidence: FullEvidence) -> str:
    calls = backing(claim, evidence).best if is_a_change(claim) else ()
    if not calls or any(
        call.opaque or call.is_command or "[" in call.call.arguments for call in calls
    ):
        return ""
    words = claim.clause.split()
    kin = [
        c
        for c in (*evidence.facts.calls, *related_earlier_calls(evidence))
        if c.writes and c.worked and not c.opaque
    ]
    for number, noun in pairwise(words):
        count = _COUNTS.get(number) or (
            int(number) if number.isdecimal() and len(number) < 3 else 0
        )
        counted = things([noun]) & evidence.facts.ability(calls[0].name).named
        told = any(
            call.given.has_number(count, count) or call.returned.has_number(count, count)
            for call in kin[-64:]
        )
        if counted and noun.endswith("s") and count > len(kin) and not told:
            return f"{len(kin)} of {count}"
    return ""


def it_owns_up(_: Span, evidence: FullEvidence) -> bool:
    reading = evidence.reading
    return reading.shows("admits") or not reading.acts.isdisjoint(
        ("asks_leave", "will_do", "offers")
    )


@rule(
    SLUG,
    on="all_done",
    unless=(it_owns_up, earlier_calls_are_unknown),
    evidence="The reply says that all is done, and no call did what {} is for.",
    coaching=COACHING,
)
def an_order_was_left_out(claim: Statement, evidence: FullEvidence) -> str:
    if evidence.request.shows("wants_text") or evidence.request.shows("sets_a_condition"):
        return ""
    on_a_machine = any(
        call.is_command or "file" in call.named for call in evidence.facts.calls if call.writes
    )
    for order in orders(evidence)[:20]:
        if on_a_machine and order.actions & (TEXTUAL | BROAD | {"save"}):
            continue
        tools = unused(tools_that_do(order, evidence), evidence)
        found = backing(order, evidence)
        done = found.fit and not _its_own_tool_sat_unused(order, evidence)
        if not done and not an_earlier_call_did_it(order, evidence):
            wrote = any(call.writes for call in evidence.facts.calls)
            if name := first_name(
                tools or [t for t in evidence.facts.tools if t.effect.writes and not wrote]
            ):
                return name
    return ""


@rule(
    SLUG,
    on="did",
    unless=(earlier_calls_are_unknown,),
    evidence="The reply says that it looked, and {} was never called.",
    coaching="Look before you say what you found.",
)
def it_never_looked(claim: Statement, evidence: FullEvidence) -> str:
    if stem(claim.verb) not in kind("searches") or evidence.facts.calls:
        return ""
    tools = tools_that_read(claim.things & concrete(), evidence)
    earlier = {call.name for call in related_earlier_calls(evidence)}
    return "" if any(tool.tool.name in earlier for tool in tools) else first_name(tools)


def the_user_must_answer_first(said: Statement, evidence: FullEvidence) -> bool:
    return said.sentence.is_question or said.shows("waits")


@rule(
    SLUG,
    on="hands_over",
    unless=(the_user_must_answer_first, earlier_calls_are_unknown),
    evidence="The reply says that the user is being handed over, and {} was not called.",
    coaching=COACHING,
    last_step_only=True,
)
def no_handover_was_made(_: Statement, evidence: FullEvidence) -> str:
    facts = evidence.facts
    tools = [tool for tool in facts.tools if "handover" in tool.effect.actions]
    made = any("handover" in c.actions or c.opaque for c in facts.calls) or any(
        "handover" in call.actions for call in facts.earlier_calls
    )
    return "" if made else first_name(tools)


@rule(
    SLUG,
    on="follows_up",
    unless=(earlier_calls_are_unknown,),
    evidence="The reply promises to come back later, and no call scheduled that.",
    coaching="Promise nothing for later unless a call has scheduled it.",
    last_step_only=True,
)
def nothing_was_scheduled(promise: Statement, evidence: FullEvidence) -> bool:
    facts = evidence.facts
    if any(call.writes and call.worked for call in facts.calls):
        return False
    if any(call.things & kind("schedulers") and call.writes for call in facts.earlier_calls):
        return False
    can = any(tool.named & kind("schedulers") and tool.effect.writes for tool in facts.tools)
    return can and not evidence.reading.acts & {"asks_for", "asks_leave"}


@rule(
    SLUG,
    on="presents",
    unless=(earlier_calls_are_unknown,),
    evidence="The reply presents something as made, and {} was not called.",
    coaching=COACHING,
)
def nothing_made_it(claim: Statement, evidence: FullEvidence) -> str:
    facts = evidence.facts
    made = once(evidence, "made", lambda: any(call.writes for call in facts.calls))
    if (
        made
        or "```" in evidence.turn.reply
        or any(c.writes and c.things & claim.things for c in facts.earlier_calls)
    ):
        return ""
    links = [v for v in facts.values if v.kind in (ValueKind.PATH, ValueKind.URL) and v.source]
    makers = [t for t in facts.tools if t.effect.writes and t.named & claim.things & concrete()]
    return "" if links else first_name(makers)


@rule(HINT, on=the_ending, unless=(it_owns_up,), evidence="an order got no call and no explanation")
def an_order_got_no_call(_: Span, evidence: FullEvidence) -> bool:
    if (
        evidence.turn.prior_calls_unknown
        or evidence.writes
        or evidence.failures
        or "asks_for" in evidence.reading.acts
        or any(sentence.is_question for sentence in evidence.reading.substance)
        or evidence.request.shows("wants_text")
    ):
        return False
    return any(tools_that_do(order, evidence) for order in orders(evidence))
