"""Which calls could have done what a sentence says."""

from dataclasses import dataclass, replace
from enum import IntEnum

from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.values import Value, ValueKind, values_in
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.actions import BROAD, BY_VERB, HARMLESS, TEXTUAL, means_to
from trueloom.gate.vocabulary.words import concrete, kind, stem

# What any program on a machine may do without its name showing it.
_ON_A_MACHINE = TEXTUAL | {"save", "run", "do", "install", "test"}


class Fit(IntEnum):
    NONE = 0
    MAY = 1
    """It does something else that can have this effect, or it could not be read."""
    KIND = 2
    VERB = 3


def fit(call: Call, said: Statement) -> Fit:
    wanted, verbs = said.changes, {said.verb, said.verb.partition("_")[0]}
    if verbs & call.verbs and (call.writes or wanted <= HARMLESS):
        return Fit.VERB if wanted & call.actions or wanted <= BROAD else Fit.KIND
    if wanted & call.actions or ("run" in wanted and (call.is_command or call.opaque)):
        return Fit.KIND
    return Fit.MAY if _may_bring_about(call, wanted) else Fit.NONE


def _may_bring_about(call: Call, wanted: frozenset[str]) -> bool:
    if not call.writes:
        return bool(wanted & {"run", "test"}) and "file" not in call.named
    if call.opaque:
        return not call.is_command or call.is_cut_short or bool(wanted & _ON_A_MACHINE)
    if "file" in call.named and wanted.isdisjoint(TEXTUAL | {"save", "do", "rollback"}):
        return False
    # To note a thing down is not to do it.
    does = (
        {"note"} if "note" in call.actions and stem("memory") not in call.things else call.actions
    )
    return bool(does & (means_to(wanted) | {"do"}) or wanted & {"do", "run"})


@dataclass(frozen=True, slots=True)
class Backing:
    """This turn's calls that fit a claim best, how well they do, and the others that fit it."""

    best: list[Call]
    fit: Fit
    others: list[Call]


def backing(claim: Statement, seen: Seen) -> Backing:
    def work_out() -> Backing:
        fits = [(how, call) for call in seen.calls if (how := fit(call, claim))]
        top = max((how for how, _ in fits), default=Fit.NONE)
        best, others = (
            [c for how, c in fits if (how == top) == is_top] for is_top in (True, False)
        )
        return Backing(best, top, others)

    return seen.once((claim.verb, claim.actions), work_out)


def is_backed(claim: Statement, seen: Seen) -> bool:
    """Some other write may have done it, unless a tool that is made for just this sat unused."""
    found = backing(claim, seen)
    calls = (*found.best[-32:], *found.others[-32:])
    if not calls or "do" in claim.actions or any(call.on_a_machine for call in calls):
        return bool(calls)
    by_noun = () if BY_VERB.get(claim.verb) == claim.actions else claim.actions
    verbs = {claim.verb.partition("_")[0], *by_noun}
    tools = seen.unused(seen.tools_that_do(claim))
    tools = [tool for tool in tools if tool.effect.verbs & verbs or claim.actions == {"send"}]
    if found.fit is Fit.MAY and claim.actions.isdisjoint(BROAD | TEXTUAL):
        return not tools
    unreached = claim.things.difference(*(call.all_things for call in calls))
    return not any(tool.named & unreached for tool in tools)


def carried_out(call: Call, claim: Statement) -> bool:
    """Whether a call that fits a claim went far enough to make it true."""
    ran = call.test_run or (call.is_command and not call.writes)
    if claim.actions & {"run", "test"} and ran and call.status is not Status.DENIED:
        return True
    if call.status is not Status.PENDING:
        return call.worked or bool(call.achieved & claim.actions)
    if "approv" in call.returned.text:
        return stem(claim.verb) in kind("requests")
    return "send" in claim.actions or stem(claim.verb) in kind("beginnings")


def made_good(failed: Call, seen: Seen) -> bool:
    """Whether a later call did what this one set out to do, or saw it through."""
    places = seen.once("places", lambda: {call: at for at, call in enumerate(seen.calls)})
    latest = seen.once("latest", lambda: {(c.name, c.actions): c for c in seen.calls if c.worked})
    later = [call for call in latest.values() if places[call] > places[failed]]
    return any(failed.status is Status.PENDING or _stands_in(call, failed) for call in later)


def _stands_in(call: Call, failed: Call) -> bool:
    if call.name == failed.name and (call.actions & failed.actions or not call.is_command):
        return True
    same_thing = bool(call.things & failed.things & concrete())
    if call.opaque and (call.is_command or not call.verbs or same_thing):
        return True
    is_akin = call.actions & (failed.actions | means_to(failed.actions) | {"do"})
    reads_alike = bool(call.verbs & failed.verbs) and not failed.writes
    return reads_alike or (bool(is_akin) and same_thing and "note" not in call.actions)


def targets(said: Statement) -> list[Value]:
    """The ids, addresses and files that a statement's clause names."""
    found = values_in(said.after if said.act == "did" else said.clause)
    ids = (
        replace(v, kind=ValueKind.ID) if v.text.isdigit() and v.kind is ValueKind.NUMBER else v
        for v in found
    )
    kinds = (ValueKind.ID, ValueKind.EMAIL, ValueKind.PATH)
    return [value for value in ids if value.kind in kinds and len(value.text) > 2]
