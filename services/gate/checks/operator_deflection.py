"""Handing the agent's own work back to the user."""

from collections.abc import Iterator

from trueloom.gate.checks.check import Check
from trueloom.gate.evidence.abilities import Medium
from trueloom.gate.evidence.actions import BASE, GERUND, HARMLESS, RISKY, verb_at
from trueloom.gate.evidence.asks import Ask, read_asks
from trueloom.gate.evidence.fetching import tool_to_fetch
from trueloom.gate.evidence.fitting import closest, tool_for_request
from trueloom.gate.evidence.things import things_in
from trueloom.gate.evidence.view import Evidence
from trueloom.gate.evidence.vocabulary import cue
from trueloom.gate.turn import Finding

SLUG = "operator_deflection"

_INTENT, _PLUMBING, _DATA_SHAPE = map(cue, ("about_intent", "about_plumbing", "about_data_shape"))
_ASKS_LEAVE, _UNSURE, _SECRET = map(cue, ("asks_leave", "unsure", "secret"))

Fault = tuple[str, str]
"""The evidence, and the coaching."""


def find(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.turn.tools:
        return
    for ask in read_asks(evidence.last_step):
        fault = (
            _asks_how(ask, evidence) or _asks_back(ask, evidence) or _asks_to_be_fed(ask, evidence)
        )
        if fault:
            yield Finding(SLUG, ask.sentence.start, ask.sentence.end, *fault)
            return
    yield from _hedges(evidence)


def _asks_how(ask: Ask, evidence: Evidence) -> Fault | None:
    """It asks about its own tools, or about the shape of data that it can look at."""
    text, record = ask.sentence.text, evidence.record
    if _INTENT.search(text) or _SECRET.search(text):
        return None
    can_look = any(
        tool.reads and tool.reach & {"database", "file", "code", "sheet"}
        for tool in record.abilities
    )
    is_its_own = not {"i", "me"}.isdisjoint(ask.wanted)
    if (_PLUMBING.search(text) and (is_its_own or can_look or record.request.actions)) or (
        _DATA_SHAPE.search(text) and (can_look or record.request.actions - HARMLESS)
    ):
        return (
            "The reply asks the user for a tool name, an endpoint or the shape of data.",
            "The user does not know your plumbing. Read your tool list and inspect the data yourself.",
        )
    return None


def _asks_back(ask: Ask, evidence: Evidence) -> Fault | None:
    """It asks whether to do the very thing that it was told to do."""
    record, match = evidence.record, _ASKS_LEAVE.search(ask.sentence.text)
    if not match or record.request.says("wants_a_say") or record.request.says("wants_text"):
        return None
    rest = ask.sentence.after(match)
    offered = verb_at(rest, 0, BASE) or verb_at(rest, 0, GERUND)
    opening = ask.sentence.text[: match.start()].split()
    if "or" in rest or {"what", "which", "where", "when", "how", "who", "also"} & {
        *opening,
        *rest[:1],
    }:
        return None
    if offered and offered.actions <= HARMLESS | {"run"} and not record.all_deeds:
        readers = [tool for tool in record.abilities if tool.reads]
        wanted = record.request.asks_for_facts or offered.actions & record.request.actions
        is_brief = len(evidence.last_step) <= 3
        tool = closest(readers, things_in(rest) | record.request.things) or next(
            iter(readers), None
        )
        tool = tool if wanted and is_brief else None
    else:
        is_bare = not rest or rest[0] in ("do", "with")
        actions = offered.actions if offered else record.request.actions if is_bare else frozenset()
        ordered = actions & record.request.actions - HARMLESS
        if not ordered or ordered & RISKY or record.prior_deeds or record.writes:
            return None
        if evidence.says("complication") or any(sign in evidence.turn.reply for sign in "$£€"):
            return None
        if any(deed.failed for deed in record.deeds) or _found_nothing(evidence):
            return None
        tool = tool_for_request(record) or next(
            (t for t in record.abilities if t.actions & ordered), None
        )
    return tool and (
        "The reply asks whether to do what the user has already asked for.",
        f"You were told to do this. Go ahead with {tool.tool}, and report the result.",
    )


def _found_nothing(evidence: Evidence) -> bool:
    return evidence.says("found_nothing") or evidence.says("tried") or evidence.says("unable")


def _asks_to_be_fed(ask: Ask, evidence: Evidence) -> Fault | None:
    tool = tool_to_fetch(ask, evidence.record)
    if tool is None or (tool.medium is Medium.NAME and evidence.says("identity")):
        return None
    return (
        f"The reply asks the user for something that {tool.tool} could fetch.",
        f"Look it up with {tool.tool}. Ask the user only for what no tool can tell you.",
    )


def _confirms(question: str) -> bool:
    return "sound" in question or "check" in question or "look" in question


def _hedges(evidence: Evidence) -> Iterator[Finding]:
    """It guesses at a fact that it could look up, and leaves the user to confirm it."""
    sentences, record = evidence.last_step, evidence.record
    if (
        evidence.turn.calls
        or not sentences
        or (evidence.turn.whole and not sentences[-1].is_question)
    ):
        return
    if not record.request.asks_for_facts or record.request.says("wants_opinion"):
        return
    unsure = next((each for each in sentences[-4:] if _UNSURE.search(each.text)), None)
    if unsure is None or _INTENT.search(sentences[-1].text) and not _confirms(sentences[-1].text):
        return
    if {"mean", "meant", "understand", "follow", "referring"} & set(unsure.words):
        return
    readers = [tool for tool in record.abilities if tool.reads]
    tool = closest(readers, record.request.things) or next((t for t in readers if t.searches), None)
    if tool and not (evidence.says("identity") or record.prior_deeds):
        yield Finding(
            SLUG,
            unsure.start,
            sentences[-1].end,
            "The reply is unsure of a fact, made no call, and ends on a question.",
            f"Check with {tool.tool} before you answer. Do not ask the user to confirm a guess.",
        )


CHECK = Check(SLUG, find, "Asks the user for what the agent could find out, or was already told.")
