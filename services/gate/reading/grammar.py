"""One language's patterns, compiled. `vocabulary/languages/en.toml` explains their form."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from propcache import cached_property

from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.glossary import UNSPACED, glossary
from trueloom.gate.vocabulary.words import folded

_TERM = re.compile(r"<([a-z_]+)>")
_KEYS = re.compile(r"\{([^\d{}][^{}]*)\}")
_PLAIN_GROUP = re.compile(r"(?<!\\)\((?![?=])")


class Pattern:
    """It is compiled when it is first tried, since a process meets few of them."""

    def __init__(self, name: str, written: str, spaced: bool) -> None:
        keys = _KEYS.search(written)
        self.name = name
        self.keys = frozenset(keys[1].split("|")) if keys else None
        self._written, self._spaced = written, spaced

    @cached_property
    def regex(self) -> re.Pattern[str]:
        source = _PLAIN_GROUP.sub("(?:", _KEYS.sub(r"(\1)", self._written)).replace("(=", "(")
        if not self._spaced:
            return re.compile(source)
        return re.compile(rf"{'' if source[0] == '^' else '(?<![^ ])'}(?:{source})(?![^ ])")


class Grammar:
    def __init__(self, language: str) -> None:
        data = table(f"languages/{language}")
        self.language = language
        self._terms = {"verb": glossary(language).any_verb} | data["terms"]
        self._cues = {name: self._patterns(name, forms) for name, forms in data["cues"].items()}
        self._keyless: list[Pattern] = []
        self._by_key: dict[str, list[Pattern]] = defaultdict(list)
        for act, forms in data["acts"].items():
            for pattern in self._patterns(act, forms):
                for key in pattern.keys or ():
                    self._by_key[key].append(pattern)
                if pattern.keys is None:
                    self._keyless.append(pattern)

    def acts(self, words: frozenset[str]) -> Iterable[Pattern]:
        """The patterns that a sentence of these words could match."""
        keyed = (each for key in sorted(self._by_key.keys() & words) for each in self._by_key[key])
        return dict.fromkeys((*self._keyless, *keyed))

    def cue(self, name: str) -> list[Pattern]:
        return self._cues.get(name, [])

    def _patterns(self, name: str, forms: list[str]) -> list[Pattern]:
        spaced = self.language not in UNSPACED
        return [Pattern(name, folded(self._expanded(form)), spaced) for form in forms]

    def _expanded(self, form: str) -> str:
        return _TERM.sub(lambda term: self._expanded(self._terms[term[1]]), form)


@cache
def grammar(language: str) -> Grammar:
    return Grammar(language)
