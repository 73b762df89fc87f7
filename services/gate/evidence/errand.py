"""The work that the user's message calls for, where it was left undone with nothing in the way.

This is known from the request, the tools and the calls alone. With it in hand a check needs only
the drift of the reply (it is sorry, it asks, it sounds settled) and none of its wording.
"""

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.actions import HARMLESS, LOOK
from trueloom.gate.evidence.fitting import actions_on, closest, head_of
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.results import is_empty
from trueloom.gate.evidence.things import KNOWN, things_in

BRIEF = 5
"""A reply of more sentences has more to say than its drift can tell."""


def idle_tool(reading: Reading) -> Ability | None:
    """The tool that a brief reply should have used, if there plainly is one."""
    record, request = reading.record, reading.record.request
    if not 0 < len(reading.last_step) <= BRIEF or record.has_history or request.has_code:
        return None
    if any(not deed.is_lookup or deed.failed or is_empty(deed.call) for deed in record.deeds):
        return None
    tool = tool_called_for(record)
    has_looked = tool is not None and tool.actions == LOOK and record.has_called
    return None if has_looked else tool


def tool_called_for(record: Record) -> Ability | None:
    """The tool that carries out the user's order, or else that answers their question."""
    request = record.request
    if request.says("wants_text") or request.says("wants_opinion") or request.says("did_it"):
        return None
    if request.actions - HARMLESS or not request.asks_for_facts:
        return _tool_ordered(record)
    return _source(record)


def _tool_ordered(record: Record) -> Ability | None:
    """A tool that writes, and that is named for the order's verb, or does its act to its thing."""
    request = record.request
    writers = [tool for tool in record.abilities if not tool.actions or tool.actions - HARMLESS]
    for verb, phrase in request.orders:
        head = head_of(phrase)
        named = [tool for tool in writers if verb.base.partition("_")[0] in tool.words]
        able = [tool for tool in writers if tool.actions & actions_on(verb, head) - HARMLESS]
        is_one_of_a_kind = not head & KNOWN and not verb.actions & {"create", "update"}
        # A verb such as "email" names the thing itself, whatever is to be sent.
        fitting = closest(named, head) or closest(able, head | things_in([verb.base]) & {"mail"})
        if not fitting and "file" in request.things and not head & KNOWN:
            fitting = closest(able, frozenset({"file"}))
        if tool := fitting or next(iter(named if is_one_of_a_kind or not head else ()), None):
            return tool
    return next((t for t in writers if t.medium is Medium.NAME and request.opener in t.words), None)


def _source(record: Record) -> Ability | None:
    """A tool that is named for something that the user asks about."""
    things = record.request.things
    return closest([tool for tool in record.readers if things & (tool.things | KNOWN)], things)
