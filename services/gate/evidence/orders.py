"""How a claim stands to what the user ordered."""

from trueloom.gate.evidence.actions import HARMLESS, brought_about_by
from trueloom.gate.evidence.claims import Claim, Voice
from trueloom.gate.evidence.record import Record


def ordered_a_write(record: Record) -> bool:
    request = record.request
    if not record.abilities or request.says("wants_text"):
        return False
    if request.actions - HARMLESS - {"run"}:
        return True
    return not record.deeds and ("run" in request.actions or request.says("agrees"))


def was_ordered(claim: Claim, record: Record) -> bool:
    """Whether the user asked for this, or agreed to it, in these words or in others."""
    request, actions = record.request, claim.verb.actions
    if actions & request.actions - HARMLESS:
        return True
    if any(deed.may_have_written for deed in record.deeds):
        return False
    is_untouched = not record.prior_deeds and (claim.voice is Voice.PERFECT or not record.deeds)
    is_named = any(claim.verb.base in tool.verbs for tool in record.abilities)
    if is_untouched and not request.asks_for_facts and (is_named or has_own_tool(claim, record)):
        return True
    if claim.voice is Voice.STATE:
        return False
    if record.prior_deeds:
        return request.says("agrees") and any(actions & tool.actions for tool in record.abilities)
    return bool(brought_about_by(actions) & request.actions)


def has_own_tool(claim: Claim, record: Record) -> bool:
    """Whether a tool on offer is for just this action on just this thing."""
    return any(
        tool.actions & claim.verb.actions and claim.things & tool.things
        for tool in record.abilities
    )
