"""Verbs, and the actions that they name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from trueloom.gate.evidence.vocabulary import inverted, table, word_class, word_set

Actions = frozenset[str]

_TABLE = table("actions")
_IRREGULAR: dict[str, str] = table("grammar")["irregular"]
_PARTICLE_REACH = 4
_NOUN_ENDINGS = ("al", "ment", "ation", "ion", "ing")
_STOPS = word_class("boundary") | word_class("conjunction")


def _column(name: str) -> dict[str, str]:
    return {action: row.get(name, "") for action, row in _TABLE.items()}


_TRAITS = inverted(_column("traits"))
HARMLESS, TEXTUAL, BROAD, RISKY = (_TRAITS[t] for t in ("harmless", "textual", "broad", "risky"))
LOOK, ANY_WRITE = frozenset({"look"}), frozenset({"do"})
PASSIVE = frozenset({"look", "think"})
WRITES = frozenset(_TABLE) - HARMLESS
VERBS = inverted(_column("verbs"))
NAMES = inverted(_column("names"))
NOUNS = inverted(_column("nouns"))
STATES = {state.replace("_", " "): acts for state, acts in inverted(_column("states")).items()}
_THROUGH = {action: word_set(others) for action, others in _column("through").items()}


@dataclass(frozen=True, slots=True)
class Verb:
    """A verb in its base form, with any particle, and every action that it can mean."""

    base: str
    actions: Actions


_VERB = {base: Verb(base, actions) for base, actions in VERBS.items()}


def _suffixed(base: str, suffix: str) -> set[str]:
    # Spellings that English does not have are harmless: no reply holds them.
    forms = {base + suffix, base.removesuffix("e") + suffix, base + base[-1] + suffix}
    return forms | {base[:-1] + "ied"} if suffix == "ed" and base.endswith("y") else forms


def _past_forms(base: str) -> Iterable[str]:
    return _IRREGULAR[base].split() if base in _IRREGULAR else _suffixed(base, "ed")


_HEADS = sorted({verb.partition("_")[0] for verb in VERBS})
_PHRASAL = {verb.partition("_")[0] for verb in VERBS if "_" in verb}
BASE = {head: head for head in _HEADS}
PAST = {form: head for head in _HEADS for form in _past_forms(head)}
GERUND = {form: head for head in _HEADS for form in _suffixed(head, "ing")}
PRESENT = {head + ending: head for head in _HEADS for ending in ("s", "es")}


def verb_at(words: Sequence[str], at: int, forms: dict[str, str]) -> Verb | None:
    """The verb at `words[at]`, if that is one of `forms`. "Rolled it back" is one verb."""
    head = forms.get(words[at]) if at < len(words) else None
    if head is None:
        return None
    for particle in words[at + 1 : at + 1 + _PARTICLE_REACH] if head in _PHRASAL else ():
        if particle in _STOPS:
            break
        if phrasal := _VERB.get(f"{head}_{particle}"):
            return phrasal
    return _VERB.get(head)


def verb_of_noun(noun: str) -> Verb | None:
    """The action that a noun names, by the vocabulary or by its ending: "renewal", "assignment"."""
    if noun in NOUNS:
        return Verb(noun, NOUNS[noun])
    stems = (noun.removesuffix(ending) for ending in _NOUN_ENDINGS if noun.endswith(ending))
    bases = (base for stem in stems for base in (stem, stem + "e") if base in _VERB)
    return _VERB.get(next(bases, ""))


@cache
def brought_about_by(actions: Actions) -> Actions:
    """The other actions that can bring one of these about."""
    if actions & {"do", "run"}:
        return WRITES | {"test", "build"}
    return frozenset({"do"}).union(*(_THROUGH[action] for action in actions))
