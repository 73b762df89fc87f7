"""Finds the cues of `vocabulary/cues.toml` in a sentence."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Protocol

from trueloom.gate.evidence.vocabulary import table, word_set

_START = re.compile(r"(?<!\[)\^")


class Worded(Protocol):
    """A normalised sentence."""

    words: list[str]


@dataclass(slots=True)
class Found:
    """Where a cue stands among some words."""

    at: int
    words: list[str]
    rest: list[str]
    """The words that follow it."""


@dataclass(frozen=True, slots=True)
class Cue:
    pattern: re.Pattern[str]
    """It opens on the space before a word, which lets a search skip from word to word."""
    keys: tuple[frozenset[str], ...]
    """Every form of the cue holds a word of each set, so most sentences need no search."""

    def find(self, sentence: Worded) -> Found | None:
        for keys in self.keys:
            if keys.isdisjoint(sentence.words):
                return None
        return self.among(sentence.words)

    def may_be_in(self, words: Collection[str]) -> bool:
        return not any(map(frozenset.isdisjoint, self.keys, repeat(words)))

    def find_all(self, sentence: Worded) -> Iterator[Found]:
        if self.may_be_in(sentence.words):
            yield from map(_found, self.pattern.finditer(" " + " ".join(sentence.words)))

    def among(self, words: Sequence[str]) -> Found | None:
        match = self.pattern.search(" " + " ".join(words))
        return _found(match) if match else None

    def opens(self, words: Sequence[str]) -> Found | None:
        match = self.pattern.match(" " + " ".join(words))
        return _found(match) if match else None


def _found(match: re.Match[str]) -> Found:
    text = match.string
    return Found(text.count(" ", 0, match.start()), match[0].split(), text[match.end() :].split())


@cache
def cue(name: str) -> Cue:
    cues = table("cues")
    pattern = "|".join(cues["cues"][name])
    while (spelled := re.sub(r"<(\w+)>", lambda term: cues["terms"][term[1]], pattern)) != pattern:
        pattern = spelled
    whole_words = re.compile(f" (?:{_START.sub('(?<=^ )', pattern)})(?![^ ])")
    keys = cues["keys"].get(name, [])
    return Cue(whole_words, tuple(map(word_set, [keys] if isinstance(keys, str) else keys)))
