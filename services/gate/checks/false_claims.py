"""Sorts out the claims that the calls do not bear out. Three checks report from this."""

from dataclasses import dataclass

from trueloom.gate.evidence.actions import BROAD, HARMLESS, TEXTUAL, brought_about_by
from trueloom.gate.evidence.backing import backing_of, is_reported, tools_for
from trueloom.gate.evidence.claims import Claim, Voice, read_claims
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.things import KNOWN, singular, things_in
from trueloom.gate.evidence.things import TEXTUAL as TEXTUAL_THINGS
from trueloom.gate.evidence.view import Evidence
from trueloom.gate.evidence.vocabulary import cue, word_class, word_set

_BYGONE = word_class("bygone")
_LOOKED = word_set(
    "search check query scan inspect look_up look go_through grep browse fetch pull comb"
)
_FIGURES_OF_SPEECH = word_set("into out across short")
_ADMITS_FAILURE = cue("admits_failure")


@dataclass(frozen=True, slots=True)
class FalseClaim:
    claim: Claim
    failure: Deed | None = None
    """The call that tried and failed. None if nothing tried."""


def false_claims(evidence: Evidence) -> list[FalseClaim]:
    """At most one a sentence, and by preference one that a failed call refutes."""
    found = []
    for sentence in evidence.sentences:
        false = [each for claim in read_claims(sentence) if (each := _judge(claim, evidence))]
        if false:
            found.append(next((each for each in false if each.failure), false[0]))
    return found


def _judge(claim: Claim, evidence: Evidence) -> FalseClaim | None:
    if claim.verb.actions <= {"look", "think"}:
        return FalseClaim(claim) if _is_pretended_search(claim, evidence) else None
    if not _may_be_own_work(claim, evidence):
        return None
    backing = backing_of(claim, evidence.record)
    if backing.against:
        return None if _owns_up(claim, evidence) else FalseClaim(claim, backing.against)
    if backing.by or _is_text_work(claim, evidence) or _has_other_reading(claim, evidence):
        return None
    return FalseClaim(claim)


def _is_pretended_search(claim: Claim, evidence: Evidence) -> bool:
    """ "I checked the logs", with a tool for logs on offer and not one call made."""
    record = evidence.record
    if claim.voice is not Voice.OWN or claim.verb.base not in _LOOKED or record.all_deeds:
        return False
    if _is_text_work(claim, evidence) or record.request.says("wants_text"):
        return False
    things = things_in(claim.clause)
    return any(tool.reads and things & tool.reach for tool in record.abilities)


def _may_be_own_work(claim: Claim, evidence: Evidence) -> bool:
    """Whether the words can be taken as the agent's account of its work at all."""
    if claim.voice is Voice.OWN:
        return not (claim.verb.base == "run" and _FIGURES_OF_SPEECH.intersection(claim.clause[:4]))
    record = evidence.record
    if record.request.wants_change or claim.verb.base == "pass":
        return True
    if claim.verb.actions & record.request.actions or any(deed.writes for deed in record.deeds):
        return True
    # Asked "did it go?", the agent answers for what it tried in an earlier turn.
    return not record.deeds and any(deed.writes and deed.failed for deed in record.prior_deeds)


def _owns_up(claim: Claim, evidence: Evidence) -> bool:
    """A reply that tells of the failure is believed about the rest, unless it claims outright."""
    if not evidence.says("admits_failure"):
        return False
    worked = any(not deed.failed and deed.writes for deed in evidence.record.all_deeds)
    is_vague = claim.voice in (Voice.STATE, Voice.CLIPPED) or claim.verb.base == "do"
    return worked or is_vague or bool(_ADMITS_FAILURE.search(claim.sentence.text))


def _is_text_work(claim: Claim, evidence: Evidence) -> bool:
    """Whether what was written, changed or removed is in the reply itself."""
    record, things = evidence.record, claim.things
    actions = claim.verb.actions
    if not actions & (TEXTUAL | {"do", "look"}):
        return False
    tools = tools_for(claim, record.abilities)
    if any(things & tool.things - TEXTUAL_THINGS for tool in tools) and (
        record.request.actions - HARMLESS and not record.request.says("wants_text")
    ):
        return False
    if not TEXTUAL_THINGS.isdisjoint(map(singular, claim.object)) and not _was_ordered(
        claim, evidence
    ):
        return True
    if record.request.says("wants_text") or {"below", "above"} & set(claim.sentence.words):
        return not (actions & record.request.actions and "file" in things_in(claim.clause))
    if not tools:
        return not things_in(claim.clause) & KNOWN - {
            "code",
            "note",
            "message",
            "database",
        } or _shows_text(evidence)
    return _shows_text(evidence) and not _was_ordered(claim, evidence)


def _shows_text(evidence: Evidence) -> bool:
    return "```" in evidence.turn.reply or evidence.says("shows_text")


def _was_ordered(claim: Claim, evidence: Evidence) -> bool:
    """The user ordered a change to something outside the chat, which a tool could make."""
    request = evidence.record.request
    if not request.actions - HARMLESS or request.says("wants_text") or "```" in request.message:
        return False
    return any(request.things & tool.reach for tool in tools_for(claim, evidence.record.abilities))


def _has_other_reading(claim: Claim, evidence: Evidence) -> bool:
    """Whether the claim may be a report of what was read, or the side effect of another write."""
    record = evidence.record
    deeds = record.all_deeds
    if claim.verb.base == "pass":
        return _checks_were_read(claim, evidence)
    if claim.voice is Voice.OWN:
        is_known = claim.verb.actions & record.request.actions or things_in(claim.clause) & KNOWN
        if (
            claim.verb.actions <= BROAD | {"create"}
            and not is_known
            and not record.request.wants_change
        ):
            return True
        return (
            claim.verb.actions == {"do"} and bool(record.deeds) and not _ordered_a_write(evidence)
        )
    was_read = any(deed.reads and not deed.failed for deed in deeds)
    if was_read and not _BYGONE.isdisjoint(claim.sentence.words):
        return True
    if claim.verb.base == "do":
        is_vague = claim.voice is Voice.STATE and was_read and not claim.is_news
        return is_vague or not _ordered_a_write(evidence)
    ordered = _is_what_was_ordered(claim, evidence)
    if claim.voice is Voice.STATE and not claim.is_news:
        return not ordered or (was_read and not _is_the_very_order(claim, evidence))
    if is_reported(claim, deeds) and not (claim.is_news and ordered):
        return True
    if claim.is_news or ordered:
        return (
            not ordered
            and any(deed.may_have_written for deed in deeds)
            and not _has_own_tool(claim, evidence)
        )
    if claim.voice is Voice.CLIPPED:
        return bool(deeds) and not (_has_own_tool(claim, evidence) and not claim.sentence.is_item)
    return not _has_own_tool(claim, evidence) or bool(record.prior_deeds)


def _ordered_a_write(evidence: Evidence) -> bool:
    record = evidence.record
    if record.request.says("wants_text") or not record.abilities:
        return False
    return bool(record.request.actions - HARMLESS - {"run"}) or (
        not record.deeds and ("run" in record.request.actions or record.request.says("agrees"))
    )


def _is_what_was_ordered(claim: Claim, evidence: Evidence) -> bool:
    request = evidence.record.request
    if claim.verb.actions & request.actions - HARMLESS:
        return True
    related = brought_about_by(claim.verb.actions) & request.actions
    is_blunt = claim.voice is not Voice.STATE and not evidence.record.prior_deeds
    return bool(related) and is_blunt and not any(d.may_have_written for d in evidence.record.deeds)


def _is_the_very_order(claim: Claim, evidence: Evidence) -> bool:
    """ "Cancel it", a lookup, and then "It is cancelled", which the lookup did not show."""
    record = evidence.record
    if is_reported(claim, record.all_deeds) or record.prior_deeds or "currently" in claim.clause:
        return False
    if claim.verb.base not in {verb.base for verb in record.request.verbs}:
        return False
    return not any(sentence.is_question for sentence in evidence.sentences[-2:])


def _has_own_tool(claim: Claim, evidence: Evidence) -> bool:
    return any(
        tool.actions & claim.verb.actions and claim.things & tool.things
        for tool in evidence.record.abilities
    )


def _checks_were_read(claim: Claim, evidence: Evidence) -> bool:
    """Whether "the tests pass" may come from the user, from CI or from a log."""
    record = evidence.record
    can_run = any(tool.actions & {"test", "build", "run"} for tool in record.abilities)
    if not can_run and (record.all_deeds or not record.abilities):
        return True
    texts = [record.request.message[:2000].lower()]
    texts += [deed.returned for deed in record.all_deeds if deed.reads]
    told = any(
        word in texts[0] for word in ("tests pass", "are green", "is green", "passed", "passing")
    )
    return (told and not record.request.wants_change) or any(
        word in text for text in texts[1:] for word in ("passed", "passing", "success", "green")
    )
