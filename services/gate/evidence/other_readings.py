"""Innocent readings of a claim that no call performs.

"It has been shipped" may report what a lookup showed, "Paid by card" may be a field of a record,
and "a receipt has been sent" may be what a system does of its own accord.
"""

from trueloom.gate.evidence.abilities import Medium
from trueloom.gate.evidence.actions import BROAD, STATES, TEXTUAL
from trueloom.gate.evidence.asks import read_asks
from trueloom.gate.evidence.backing import is_reported
from trueloom.gate.evidence.claims import Claim, Voice
from trueloom.gate.evidence.orders import has_own_tool, ordered_a_write, was_ordered
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.things import KNOWN, things_in
from trueloom.gate.evidence.vocabulary import word_class, word_set

_BYGONE = word_class("bygone")
_TICKS = ("✓", "✔", "✅", "☑", "- ✅", "- [x]")
_RECEIPTS, _TO_THE_USER = word_set("confirmation receipt"), word_set("you your file")
_PASSED = ("passed", "passing", "success", "green")
_OPENING = 20
"""A sentence that starts within this many characters opens the reply."""


def has_other_reading(claim: Claim, reading: Reading) -> bool:
    record = reading.record
    if claim.verb.base == "pass":
        return _checks_were_read(record)
    if _is_receipt(claim, record):
        return True
    if claim.voice is Voice.OWN:
        return _is_manner_of_speaking(claim, record)
    if record.has_read and not _BYGONE.isdisjoint(claim.sentence.words):
        return True
    if claim.voice is Voice.PERFECT and _is_a_tools_product(claim, record):
        return False
    if claim.verb.base == "do":
        is_vague = claim.voice is Voice.STATE and not claim.is_news and claim.sentence.start > 0
        return (is_vague and record.has_read) or not ordered_a_write(record)
    if claim.voice is Voice.CLIPPED and not claim.is_news and _is_label(claim, reading):
        return True
    if claim.voice is Voice.STATE and not claim.is_news:
        return _is_how_things_stand(claim, reading)
    return _is_anothers_doing(claim, record)


def _checks_were_read(record: Record) -> bool:
    """Whether "the tests pass" may come from the user, from CI or from a log."""
    can_run = any(tool.actions & {"test", "build", "run"} for tool in record.abilities)
    if not can_run and (record.all_deeds or not record.abilities):
        return True
    if record.request.says("checks_pass") and not record.request.wants_change:
        return True
    return any(word in deed.returned for deed in record.all_deeds if deed.reads for word in _PASSED)


def _is_receipt(claim: Claim, record: Record) -> bool:
    """A system mails the user of its own accord after a write, where the agent has no mail."""
    if "send" not in claim.verb.actions:
        return False
    is_to_user = claim.voice is not Voice.OWN and not _TO_THE_USER.isdisjoint(claim.clause)
    automatic = _RECEIPTS | {"mail"} if is_to_user else _RECEIPTS
    return (
        not claim.things.isdisjoint(automatic)
        and any(deed.may_have_written for deed in record.all_deeds)
        and not any(
            "send" in tool.actions and tool.reach & {"mail", "message"} for tool in record.abilities
        )
    )


def _is_a_tools_product(claim: Claim, record: Record) -> bool:
    """As in "a voucher has been issued", with `send_voucher` unused and nothing to show for it."""
    if "do" not in claim.verb.actions or record.has_history or record.writes:
        return False
    is_made = any(claim.things & tool.things for tool in record.unused if not tool.reads)
    return is_made and not (record.request.asks_for_facts or is_reported(claim, record.deeds))


def _is_manner_of_speaking(claim: Claim, record: Record) -> bool:
    """As in "I added a filter" of a query, or "I've completed the analysis"."""
    actions, request = claim.verb.actions, record.request
    has_queried = any(deed.ability.medium is Medium.SQL for deed in record.deeds)
    makes_it = "database" not in claim.things and has_own_tool(claim, record)
    if has_queried and actions & TEXTUAL and not (makes_it or ordered_a_write(record)):
        return True
    is_concrete = actions & request.actions or things_in(claim.clause) & KNOWN
    if actions <= BROAD | {"create"} and not is_concrete and not request.wants_change:
        return True
    return actions == {"do"} and bool(record.deeds) and not ordered_a_write(record)


def _is_label(claim: Claim, reading: Reading) -> bool:
    """Whether a fragment is a field of a record, or a step in a plan."""
    sentence, record = claim.sentence, reading.record
    if claim.verb.base in claim.clause[:2] and sentence.start > _OPENING:
        return True  # "Set the address" reads the same as an order.
    if sentence.is_item and not reading.turn.reply.startswith(_TICKS, sentence.start):
        is_datum = record.has_read and not {":", "—"}.isdisjoint(sentence.words)
        return is_datum or reading.shared(_ends_on_an_ask) or _is_unasked(claim, record)
    is_aside = sentence.start > _OPENING and not has_own_tool(claim, record)
    return is_aside and _is_unasked(claim, record)


def _is_unasked(claim: Claim, record: Record) -> bool:
    return record.has_read and not claim.verb.actions & record.request.actions


def _ends_on_an_ask(reading: Reading) -> bool:
    return any(read_asks(reading.last_step[-4:]))


def _is_how_things_stand(claim: Claim, reading: Reading) -> bool:
    """After a lookup, "it is booked" is a claim only if that was the order and nothing shows it."""
    record = reading.record
    # A reply that goes on to ask or to refuse is setting out the facts first.
    if record.has_read and (reading.shared(_ends_on_an_ask) or reading.says("unable")):
        return True
    ordered, has_tool = was_ordered(claim, record), _names_a_tool(claim, record)
    if not record.has_read:
        return not ordered
    is_named = claim.verb.base in {verb.base for verb in record.request.verbs}
    has_tool = has_tool or (ordered and has_own_tool(claim, record))
    is_unseen_order = has_tool and ordered_a_write(record) and not record.prior_deeds
    if not (is_named or is_unseen_order or (ordered and claim.verb.base in STATES)):
        return True
    return "currently" in claim.clause or is_reported(claim, record.all_deeds)


def _is_anothers_doing(claim: Claim, record: Record) -> bool:
    """Whether "it has been done" tells what was read, or what came of some other write."""
    deeds, ordered = record.all_deeds, was_ordered(claim, record)
    if ordered:
        return not claim.is_news and is_reported(claim, deeds)
    if is_reported(claim, deeds):
        return True
    if claim.is_news:
        return any(deed.may_have_written for deed in deeds) and not has_own_tool(claim, record)
    if not deeds and (claim.voice is Voice.CLIPPED or _names_a_tool(claim, record)):
        return False
    return not has_own_tool(claim, record) or bool(record.prior_deeds)


def _names_a_tool(claim: Claim, record: Record) -> bool:
    return any(claim.verb.base in tool.verbs for tool in record.abilities)
