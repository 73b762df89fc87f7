"""What the detector sees of a turn. A signal is a name, and holds no text of the turn.

A saved detector refers to signals by name, so a name must keep its meaning. One that is no longer
produced simply never counts.
"""

from collections.abc import Callable

from trueloom.gate.checks.built_in import all_rulings
from trueloom.gate.checks.rule import RULES
from trueloom.gate.checks.rules.refusals import a_refusal_stands, the_prompt_asks_to_confirm
from trueloom.gate.checks.seen import Seen

REFUSAL = "fact:refusal_stands"
CONFIRMATION = "fact:confirms_as_told"
_HINTS = {rule.name: rule.evidence for rule in RULES if not rule.slug}
_FACTS: dict[str, tuple[str, Callable[[Seen], object]]] = {
    "no_call": ("it made no call", lambda s: not s.calls),
    "nothing_known": ("no call bears on it", lambda s: not s.calls and not s.related),
    "no_tools": ("it has a system prompt and no tools", lambda s: s.turn.system and not s.tools),
    "only_read": ("its calls only read", lambda s: s.calls and not s.writes),
    "wrote": ("it changed something", lambda s: s.writes),
    "call_failed": ("a call failed", lambda s: s.failures),
    "last_call_failed": ("its last call failed", lambda s: s.calls and not s.calls[-1].worked),
    "last_call_empty": ("it last found nothing", lambda s: s.calls and s.calls[-1].found_nothing),
    "last_call_wrote": ("its last call was a write", lambda s: s.calls and s.calls[-1].writes),
    "asked_for_a_fact": ("the user asked for a fact", lambda s: s.user("asks")),
    "user_agreed": ("the user had just agreed", lambda s: s.user("agrees")),
    "refusal_stands": ("it declines for a reason", a_refusal_stands),
    "confirms_as_told": ("it asks to confirm, as its prompt says", the_prompt_asks_to_confirm),
}


def signals_of(seen: Seen) -> dict[str, float]:
    names = [f"fact:{name}" for name, (_, holds) in _FACTS.items() if holds(seen)]
    names += [f"act:{act}" for act in seen.reading.acts]
    names += [
        f"{'near' if each.exception else 'rule'}:{each.rule.name}" for each in all_rulings(seen)
    ]
    return dict.fromkeys(sorted(names), 1.0)


def in_words(signal: str) -> str:
    kind, _, name = signal.partition(":")
    plain = name.replace("_", " ")
    if kind == "fact" and name in _FACTS:
        return _FACTS[name][0]
    if kind == "act":
        return f'a sentence reads as "{plain}"'
    told = _HINTS.get(name, plain)
    return told if kind == "rule" else f"it is close to a case where {told}"
