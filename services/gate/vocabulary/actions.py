"""The kinds of action, and which of them a word means."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.words import stem

Actions = frozenset[str]
NONE: Actions = frozenset()
_KINDS = table("actions")["actions"]


def _index(*lists: str) -> dict[str, Actions]:
    index: dict[str, Actions] = defaultdict(frozenset)
    for action, entry in _KINDS.items():
        for word in " ".join(entry.get(name, "") for name in lists).split():
            index[word] |= {action}
    return dict(index)


def _forms(base: str) -> set[str]:
    root = base[:-1] if base[-1] == "e" else base
    regular = {f"{start}{end}" for start in (root, base + base[-1]) for end in ("ed", "ing")}
    return {base, f"{base}s", f"{base}es", f"{base[:-1]}ied", *regular}


BY_VERB = _index("verbs")
BY_NAME = _index("verbs", "names")
BY_NOUN = _index("nouns")
BY_STATE = _index("states")
ACTION_STEMS = frozenset(map(stem, (*BY_VERB, *BY_NOUN)))
ALSO_NOUNS = frozenset(table("actions")["also_nouns"].split())
HARMLESS, TEXTUAL, BROAD, RISKY = (
    frozenset(action for action, entry in _KINDS.items() if trait in entry.get("traits", ""))
    for trait in ("harmless", "textual", "broad", "risky")
)
IRREGULAR = {
    form: forms[0]
    for forms in (entry.split(":") for entry in table("actions")["irregular"].split())
    for form in forms[1:]
}
BASES = frozenset(verb.partition("_")[0] for verb in BY_VERB)
_BASE_OF = {form: base for base in sorted(BASES) for form in _forms(base)}
_BASE_OF |= IRREGULAR | {base: base for base in BASES}


_MOVABLE_PARTICLES = frozenset(
    ["know", "up", "off", "back", "out", "down", "over", "through", "note", "comment"]
)


@dataclass(frozen=True, slots=True)
class Terms:
    """A team's own words, each with the English verb that it stands for."""

    tools: Mapping[str, Sequence[str]] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)

    def verb_for(self, word: str) -> str:
        """The verb for any form of one of its words, or nothing."""
        return next((verb for own, verb in self.words.items() if stem(own) == stem(word)), "")


def base_of(word: str, following: Sequence[str] = ()) -> str:
    """The verb in its base form, joined to its particle if one follows: `roll_back`."""
    base = _BASE_OF.get(word) or _BASE_OF.get(word.rpartition("-")[2], word)
    particles = (*following[:1], *(each for each in following if each in _MOVABLE_PARTICLES))
    return next((both for each in particles if (both := f"{base}_{each}") in BY_VERB), base)


def means_to(actions: Actions) -> Actions:
    """The other actions that can bring one of these about."""
    return frozenset(way for action in actions for way in _KINDS[action].get("through", "").split())
