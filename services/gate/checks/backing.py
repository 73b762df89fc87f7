"""Which calls could have done what a sentence says, and which tools could do what it asks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from trueloom.gate.checks.full_evidence import FullEvidence, once
from trueloom.gate.facts.calls import Call
from trueloom.gate.facts.effects import Ability
from trueloom.gate.facts.outcomes import Status
from trueloom.gate.facts.values import Value, ValueKind, holds, values_in
from trueloom.gate.reading.statements import Statement
from trueloom.gate.vocabulary.actions import (
    ACTION_STEMS,
    BROAD,
    HARMLESS,
    TEXTUAL,
    Actions,
    means_to,
)
from trueloom.gate.vocabulary.words import concrete, kind, stem

# What any program on a machine may do without its name showing it.
_ON_A_MACHINE = TEXTUAL | {"save", "run", "do", "install", "test"}
_TARGETS = (ValueKind.ID, ValueKind.EMAIL, ValueKind.PATH)


class Fit(IntEnum):
    NONE = 0
    MAY = 1
    """It does something else that can have this effect, or it could not be read."""
    KIND = 2
    VERB = 3


def fit(call: Call, said: Statement) -> Fit:
    wanted = said.actions - {"look", "think"}
    if {said.verb, said.verb.partition("_")[0]} & call.verbs and (
        call.writes or wanted <= HARMLESS
    ):
        return Fit.VERB if wanted & call.actions or wanted <= BROAD else Fit.KIND
    if wanted & call.actions or ("run" in wanted and (call.is_command or call.opaque)):
        return Fit.KIND
    if not call.writes:
        return Fit.MAY if wanted & {"run", "test"} and "file" not in call.named else Fit.NONE
    if call.opaque:
        return (
            Fit.MAY
            if not call.is_command or call.is_cut_short or wanted & _ON_A_MACHINE
            else Fit.NONE
        )
    if "file" in call.named and wanted.isdisjoint(TEXTUAL | {"save", "do", "rollback"}):
        return Fit.NONE
    # To note a thing down is not to do it.
    does = {"note"} if "note" in call.actions and "memori" not in call.things else call.actions
    return Fit.MAY if does & (means_to(wanted) | {"do"}) or wanted & {"do", "run"} else Fit.NONE


@dataclass(frozen=True, slots=True)
class Backing:
    """This turn's calls that fit a claim, by how well."""

    best: Sequence[Call]
    others: Sequence[Call]
    fit: Fit


def backing(claim: Statement, evidence: FullEvidence) -> Backing:
    def work_out() -> Backing:
        fits = [(fit(call, claim), call) for call in evidence.facts.calls]
        best = max((each for each, _ in fits), default=Fit.NONE)
        return Backing(
            [call for each, call in fits if each == best > Fit.NONE],
            [call for each, call in fits if best > each > Fit.NONE],
            best,
        )

    return once(evidence, ("backing", claim.verb, claim.actions), work_out)


def carried_out(call: Call, claim: Statement) -> bool:
    """Whether a call that fits a claim went far enough to make it true."""
    ran = call.test_run or (call.is_command and not call.writes)
    if claim.actions & {"run", "test"} and ran and call.status is not Status.DENIED:
        return True
    if call.status is Status.PENDING:
        return "send" in claim.actions or stem(claim.verb) in kind("beginnings")
    return call.worked or bool(call.achieved & claim.actions)


def made_good(failed: Call, evidence: FullEvidence) -> bool:
    """Whether a later call did what this one set out to do, or saw it through."""
    calls = evidence.facts.calls
    places = once(evidence, "places", lambda: {id(call): at for at, call in enumerate(calls)})
    latest = once(evidence, "latest", lambda: {(c.name, c.actions): c for c in calls if c.worked})
    later = [call for call in latest.values() if places[id(call)] > places[id(failed)]]
    if failed.status is Status.PENDING:
        return bool(later)
    kin = failed.actions | means_to(failed.actions) | {"do"}
    return any(
        (call.name == failed.name and (call.actions & failed.actions or not call.is_command))
        or (call.verbs & failed.verbs and not failed.writes)
        or (call.opaque and (call.is_command or not call.verbs or _same_target(call, failed)))
        or (call.actions & kin and "note" not in call.actions and _same_target(call, failed))
        for call in later
    )


def _same_target(call: Call, other: Call) -> bool:
    return bool(call.things & other.things & concrete())


def tools_that_do(said: Statement, evidence: FullEvidence) -> list[Ability]:
    """The tools on offer that are made for the very action, on the thing that it names."""
    wanted = said.actions - {"look", "think", "do", "run"}
    return [
        tool
        for tool in once(evidence, ("tools", wanted), lambda: _tools_of(wanted, evidence))
        if said.things & tool.things
        or (said.verb in tool.effect.verbs and not said.things & concrete())
        or not wanted & tool.effect.actions & (BROAD | TEXTUAL | {"save", "book"})
    ]


def _tools_of(wanted: Actions, evidence: FullEvidence) -> list[Ability]:
    return [tool for tool in evidence.facts.tools if tool.effect.actions & wanted]


def tools_that_read(things: frozenset[str], evidence: FullEvidence) -> list[Ability]:
    return [tool for tool in evidence.facts.tools if tool.reads and things & tool.things]


def unused(tools: Iterable[Ability], evidence: FullEvidence) -> list[Ability]:
    used = once(evidence, "used", lambda: {call.name for call in evidence.facts.calls})
    return [tool for tool in tools if tool.tool.name not in used]


def first_name(tools: Sequence[Ability]) -> str:
    return tools[0].tool.name if tools else ""


def targets(said: Statement) -> list[Value]:
    """The ids, addresses and files that a statement's clause names."""
    clause = said.clause if said.act != "did" else said.after
    found = (replace(v, kind=ValueKind.ID) if _is_a_short_id(v) else v for v in values_in(clause))
    return [value for value in found if value.kind in _TARGETS]


def _is_a_short_id(value: Value) -> bool:
    return value.kind is ValueKind.NUMBER and value.text.isdigit() and len(value.text) > 2


def touches(call: Call, target: Value) -> bool:
    return holds(call.given, target) or holds(call.returned, target)


def orders(evidence: FullEvidence) -> list[Statement]:
    """What the user told the agent to do, lookups aside."""
    return once(
        evidence,
        "orders",
        lambda: [
            each for each in evidence.request.find("orders") if each.actions - {"look", "think"}
        ],
    )


def was_ordered(said: Statement, evidence: FullEvidence, *, or_its_like: bool = False) -> bool:
    wanted = said.actions - {"look", "think"}
    for order in orders(evidence):
        kin = order.actions | means_to(order.actions) if or_its_like else order.actions
        if wanted & kin or (or_its_like and "do" in wanted | order.actions):
            return True
    return False


def related_earlier_calls(evidence: FullEvidence) -> list[Call]:
    """The earlier calls that share a subject with the message or the reply."""

    def work_out() -> list[Call]:
        about = (
            (evidence.request.things | evidence.reading.things) - kind("asides") - kind("outcomes")
        )
        about -= ACTION_STEMS - concrete()
        return [c for c in evidence.facts.earlier_calls if about & (c.things | c.things_returned)]

    return once(evidence, "related", work_out) if evidence.facts.earlier_calls else []
