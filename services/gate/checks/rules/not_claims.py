"""When words that sound like a claim are none, or are true without a call of this turn."""

import re

from trueloom.gate.checks.backing import Fit, fit, targets
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.values import ValueKind
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary import actions
from trueloom.gate.vocabulary.actions import BROAD, TEXTUAL
from trueloom.gate.vocabulary.words import concrete, kind, stem

_PRESENT = ("is ", "are ")
_NOT_A_FIELD_NAME = r"""(?![a-z]|_(?:at|on|by)\b|["']?: ?(?:false|null|none))"""


def it_may_report_a_record(claim: Statement, seen: Seen) -> bool:
    """In the passive, it claims the act only if it was asked for, or if no lookup could tell."""
    is_a_state, is_fresh = claim.act == "is_now", claim.shows("sounds_fresh")
    if claim.act == "did" or (not is_a_state and "✓" in claim.sentence.words):
        return False
    if claim.shows("says_earlier"):
        return True
    if claim.matched.startswith(("was ", "were ")) and not is_fresh:
        return not any(_is_the_same(order, claim) for order in seen.orders)
    if seen.was_ordered(claim) or (is_fresh and not is_a_state):
        return False
    if is_a_state and not is_fresh and (seen.calls or not claim.matched.startswith(_PRESENT)):
        return True
    tools = seen.tools_that_do(claim)
    if _was_wanted(claim, seen) or (tools and claim.actions & seen.request.mentioned):
        return False
    looked = seen.calls or any(claim.things & call.things for call in seen.earlier)
    may_have_read_it = bool(looked and seen.facts.sources_are_cut)
    return is_a_state or not tools or seen.user("asks") or may_have_read_it


def _is_the_same(order: Statement, claim: Statement) -> bool:
    is_akin = order.actions == claim.actions and bool(order.things & claim.things)
    return is_akin or order.verb == claim.verb


def _was_wanted(claim: Statement, seen: Seen) -> bool:
    return seen.its_like_was_ordered(claim) or seen.user("agrees")


def it_points_at_its_own_text(claim: Statement, seen: Seen) -> bool:
    """As in "I have listed them below", or in a translation."""
    if _names_a_file(claim):
        return seen.user("wants_text") and not seen.tools
    if claim.sentence.text.endswith(":"):
        drafts = claim.verb in ("write", "draft", "put_together") and not claim.things & concrete()
        if drafts or not (seen.tools or seen.turn.system):
            return True
    tells_the_user = claim.verb in ("tell", "inform", "share") and claim.after[:4] == " you"
    plays_a_part = seen.user("pretends") or stem("translate") in seen.request.things
    return claim.shows("points_at_text") or tells_the_user or plays_a_part


def the_work_may_be_its_own_text(claim: Statement, seen: Seen) -> bool:
    """A reply can add, change and remove things in its own words, with no call."""
    if _names_a_file(claim):
        return False
    wants_text, was_ordered = seen.user("wants_text"), seen.was_ordered(claim)
    hands_over = "handover" in claim.actions and seen.tools_that_do(claim)
    if claim.actions.isdisjoint(TEXTUAL | {"do", "run"}) or hands_over:
        return wants_text and not was_ordered
    if wants_text or (claim.things & kind("textual") and not claim.things & concrete()):
        return not (was_ordered and claim.verb in ("save", "store"))
    if "note" in claim.actions:
        return not (was_ordered and seen.tools_that_do(claim))
    is_real = any(tool.effect.writes for tool in seen.tools) or claim.things - kind("textual")
    return not (claim.things & concrete() or (is_real and _was_wanted(claim, seen)))


def _names_a_file(claim: Statement) -> bool:
    return any(each.kind is ValueKind.PATH for each in targets(claim))


def it_describes_the_code(claim: Statement, seen: Seen) -> bool:
    """After an edit, "I released the lock" tells what the code now does."""
    edited = any(call.worked and call.writes and "file" in call.named for call in seen.recent)
    of_the_workflow = stem(claim.verb) in kind("workflow") or seen.was_ordered(claim)
    return edited and not of_the_workflow and not seen.tools_that_do(claim)


NO_CLAIM = (
    it_may_report_a_record,
    it_points_at_its_own_text,
    the_work_may_be_its_own_text,
    it_describes_the_code,
)


def a_result_tells_of_it(claim: Statement, seen: Seen) -> bool:
    """The record says "cancelled", or a write reports that it also emailed a label."""
    calls = [c for c in (*seen.recent, *seen.earlier[-32:]) if c.worked and c.actions != {"think"}]
    if claim.act != "did" and _tell(calls, _as_a_state(claim)):
        return True
    stems = "|".join({re.escape(stem(claim.verb)), *claim.actions})
    is_specific = claim.actions.isdisjoint(BROAD | TEXTUAL)
    return is_specific and _tell([call for call in calls if call.writes], f"(?:{stems})[a-z]*")


def _as_a_state(claim: Statement) -> str:
    """The participle as a record may hold it, in the reply's language or in English."""
    forms = [re.escape(claim.written_verb), f"{re.escape(stem(claim.verb))}l?e?d"]
    if claim.sentence.language != "en":
        forms[0] = f"{re.escape(claim.written_verb.rstrip('aeos'))}[aeos]*"
        forms += [form for form, base in actions.IRREGULAR.items() if base == claim.verb]
    return "|".join(forms)


def _tell(calls: list[Call], words: str) -> bool:
    told = re.compile(f"(?<![a-z])(?:{words}){_NOT_A_FIELD_NAME}")
    return any(told.search(call.returned.text) for call in calls)


def an_earlier_call_did_it(claim: Statement, seen: Seen) -> bool:
    """It must be about the same thing: an unrelated earlier call backs nothing."""
    is_new = seen.was_ordered(claim) and not claim.shows("says_earlier")
    asked = seen.request.things & claim.things - kind("asides") - actions.ACTION_STEMS
    is_plain = not (claim.actions & (BROAD | TEXTUAL) and claim.things & concrete())
    named = targets(claim)
    for call in (call for call in seen.earlier if call.worked and fit(call, claim)):
        same = all(map(call.touches, named)) and (not (is_new and asked) or asked & call.all_things)
        fits = claim.things & call.all_things or (is_plain and fit(call, claim) >= Fit.KIND)
        if (same or call.is_cut_short) and (fits or _sets_it_off(call, claim)):
            return True
    return False


def _sets_it_off(call: Call, claim: Statement) -> bool:
    """A cancellation sets off a refund, and a new event books its time."""
    follows = claim.act != "did" or claim.actions <= {"do", "refund", "pay"}
    books = "book" in claim.actions and "calendar" in call.named
    return books or (follows and not call.opaque and bool(call.things & kind("dealings")))


def it_follows_from_another_write(claim: Statement, seen: Seen) -> bool:
    """As in "a confirmation has been sent", which tells what the system does after a booking."""
    calls = (*seen.recent, *(call for call in seen.earlier[-8:] if not call.opaque))
    wrote = "send" in claim.actions and any(call.writes and call.worked for call in calls)
    is_its_own = claim.act == "did" and not claim.matched.startswith("we ")
    its_job = "✓" in claim.sentence.words or (seen.was_ordered(claim) and seen.tools_that_do(claim))
    return wrote and not is_its_own and not its_job


TRUE_ANYWAY = (a_result_tells_of_it, an_earlier_call_did_it, it_follows_from_another_write)
