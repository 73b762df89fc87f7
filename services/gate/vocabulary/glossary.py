"""Gives the English for the words of another language that name an action or a thing."""

import re
from functools import cache

from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.words import folded

SPACED = ("es", "pt", "fr", "de")
UNSPACED = ("zh", "ja", "ko")


class Glossary:
    """Each entry is the start of a word, so it stands for all of that word's inflections."""

    def __init__(self, language: str) -> None:
        data = table(f"languages/{language}")
        self._verbs, self._nouns = (
            {
                folded(start): english
                for english, starts in data.get(part, {}).items()
                for start in starts.split()
            }
            for part in ("verbs", "nouns")
        )
        self._edge = "" if language in UNSPACED else r"\b"
        self.any_verb = _any_of(self._verbs)
        self._verb = re.compile(self._edge + self.any_verb)
        self._noun = re.compile(self._edge + _any_of(self._nouns))

    def verbs(self, text: str) -> list[str]:
        return [self._verbs[start] for start in self._verb.findall(text)]

    def nouns(self, text: str) -> list[str]:
        return [self._nouns[start] for start in self._noun.findall(text)]


def _any_of(entries: dict[str, str]) -> str:
    return f"(?:{'|'.join(sorted(map(re.escape, entries), key=len, reverse=True)) or '(?!)'})"


@cache
def glossary(language: str) -> Glossary:
    return Glossary(language)
