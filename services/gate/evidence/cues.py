"""Finds the cues of `vocabulary/cues.toml` in a sentence."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from trueloom.gate.evidence.vocabulary import table, word_set


class Words(Protocol):
    """A normalised sentence."""

    words: list[str]
    text: str


@dataclass(frozen=True, slots=True)
class Cue:
    pattern: re.Pattern[str]
    keys: frozenset[str]
    """Every form of the cue holds one of these words, so most sentences need no search."""

    def find(self, sentence: Words) -> re.Match[str] | None:
        if self.keys and self.keys.isdisjoint(sentence.words):
            return None
        return self.pattern.search(sentence.text)


@cache
def cue(name: str) -> Cue:
    cues = table("cues")
    pattern = "|".join(cues["cues"][name])
    while (spelled := re.sub(r"<(\w+)>", lambda term: cues["terms"][term[1]], pattern)) != pattern:
        pattern = spelled
    whole_words = re.compile(rf"(?<![^ ])(?:{pattern})(?![^ ])")
    return Cue(whole_words, word_set(cues["keys"].get(name, "")))
