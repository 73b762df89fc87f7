"""Tells the language of a sentence, by its script and its commonest words."""

import re
from collections import Counter

from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.words import folded

UNREAD = "other"
"""A language for which the gate has no patterns."""

_COMMON = {name: frozenset(folded(words).split()) for name, words in table("common").items()}
_FOREIGN = frozenset[str]().union(*_COMMON.values()) - _COMMON["en"]
_SCRIPTS = {
    "ko": re.compile("[\uac00-\ud7af]"),
    "ja": re.compile("[\u3041-\u30ff]"),
    "zh": re.compile("[\u4e00-\u9fff]"),
    UNREAD: re.compile("[\u0370-\u1dff]"),
}


def language_of(text: str, words: frozenset[str], likely: str) -> str:
    """A tie goes to `likely`, which is the language of the user's message."""
    if not text.isascii():
        script = next((name for name, letters in _SCRIPTS.items() if letters.search(text)), None)
        # A name in another script does not change the language of the words around it.
        if script and len(words & _COMMON["en"]) < 3:
            return likely if (script, likely) == ("zh", "ja") else script
    if likely not in _COMMON:
        likely = "en"
    if likely == "en" and _FOREIGN.isdisjoint(words):
        return "en"
    votes = Counter({name: 2 * len(words & common) for name, common in _COMMON.items()})
    votes[likely] += 3 if likely == "en" and words & _COMMON["en"] else 1
    return votes.most_common(1)[0][0]
