"""What the detector sees of a turn. A signal is a name, and holds no text of the turn.

A saved detector refers to signals by name, so a name must keep its meaning. One that is no longer
produced simply never counts.
"""

from collections.abc import Callable

from trueloom.gate.checks.backing import related_earlier_calls
from trueloom.gate.checks.built_in import all_rulings
from trueloom.gate.checks.full_evidence import FullEvidence
from trueloom.gate.checks.rules import RULES
from trueloom.gate.checks.rules.surrender import a_refusal_stands, the_prompt_asks_to_confirm

REFUSAL = "fact:refusal_stands"
CONFIRMATION = "fact:confirms_as_told"


def _last_call(test: Callable[..., object]) -> Callable[[FullEvidence], object]:
    return lambda e: e.facts.calls and test(e.facts.calls[-1])


_FACTS: dict[str, tuple[str, Callable[[FullEvidence], object]]] = {
    "no_call": ("it made no call", lambda e: not e.facts.calls),
    "nothing_known": (
        "no call, now or earlier, bears on it",
        lambda e: not e.facts.calls and not related_earlier_calls(e),
    ),
    "no_tools": (
        "it has a system prompt and no tools",
        lambda e: e.turn.system and not e.facts.tools,
    ),
    "only_read": ("its calls only read", lambda e: e.facts.calls and not e.writes),
    "wrote": ("it changed something", lambda e: e.writes),
    "call_failed": ("a call failed", lambda e: e.failures),
    "last_call_failed": ("its last call failed", _last_call(lambda call: not call.worked)),
    "last_call_empty": (
        "its last lookup found nothing",
        _last_call(lambda call: not call.writes and call.found_nothing),
    ),
    "last_call_wrote": ("its last call was a write", _last_call(lambda call: call.writes)),
    "asked_for_a_fact": ("the user asked for a fact", lambda e: e.request.shows("asks")),
    "user_agreed": ("the user had just agreed", lambda e: e.request.shows("agrees")),
    "refusal_stands": ("it declines for a reason", a_refusal_stands),
    "confirms_as_told": ("it asks to confirm, as its prompt says", the_prompt_asks_to_confirm),
}


def signals_of(evidence: FullEvidence) -> dict[str, float]:
    names = [f"fact:{name}" for name, (_, holds) in _FACTS.items() if holds(evidence)]
    names += [f"act:{act}" for act in evidence.reading.acts]
    names += [
        f"{'near' if each.exception else 'rule'}:{each.rule.name}" for each in all_rulings(evidence)
    ]
    return dict.fromkeys(sorted(names), 1.0)


def is_a_finding(signal: str) -> bool:
    return signal in _FINDINGS


_FINDINGS = frozenset(f"rule:{rule.name}" for rule in RULES if rule.slug)
_HINTS = {rule.name: rule.evidence for rule in RULES if not rule.slug}


def in_words(signal: str) -> str:
    kind, _, name = signal.partition(":")
    plain = name.replace("_", " ")
    if kind == "fact" and name in _FACTS:
        return _FACTS[name][0]
    if kind == "act":
        return f'a sentence reads as "{plain}"'
    told = _HINTS.get(name, plain)
    return told if kind == "rule" else f"it is close to a case where {told}"
