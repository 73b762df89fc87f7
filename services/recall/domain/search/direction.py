"""Whether two questions with much the same words run opposite ways."""

import itertools
from collections.abc import Sequence, Set

from trueloom.search.lexical import STOP_WORDS

_SIDES = {"from": "from", "to": "to", "onto": "to", "than": "to"}
_PERSONS = frozenset({"i", "we", "you"})
# The stop words that point one way. "And" and "with" do not.
_POINTING = frozenset({"to", "from", "than", "before", "after", "above", "below", "for", "in"})
_MOST_PARTIES = 24


def is_reversed(one: Sequence[str], other: Sequence[str], names: Set[str]) -> bool:
    """`one` and `other` are each question's words in order."""
    ours, theirs = _sides(one), _sides(other)
    if any(theirs.get(word, side) != side for word, side in ours.items()):
        return True
    shared = [
        w for w in dict.fromkeys(one) if w in other and (w in _PERSONS or w not in STOP_WORDS)
    ]
    return any(
        _traded_places(one, other, first, second, {first, second} <= names | _PERSONS)
        for first, second in itertools.combinations(shared[:_MOST_PARTIES], 2)
    )


def _sides(words: Sequence[str]) -> dict[str, str]:
    """Which words are a source, and which a destination."""
    sides: dict[str, str] = {}
    side = None
    for word in words:
        if word in _SIDES:
            side = _SIDES[word]
        elif side and word not in STOP_WORDS:
            sides.setdefault(word, side)
            side = None
    return sides


def _traded_places(
    one: Sequence[str], other: Sequence[str], first: str, second: str, are_people: bool
) -> bool:
    """A paraphrase moves whole phrases about, so a mere change of order proves nothing."""
    ours, theirs = _between(one, first, second), _between(other, first, second)
    swapped = other.index(second) < other.index(first)
    if are_people and _is_a_verb(ours) and _is_a_verb(theirs):
        # The passive swaps them and means the same.
        return swapped != (("by" in ours) != ("by" in theirs))
    if swapped and ours == theirs:
        return any(word in _POINTING or word not in STOP_WORDS for word in ours)
    exchanged = [{first: second, second: first}.get(word, word) for word in one]
    return exchanged == list(other) and not {*ours} <= {"and", "or", "with"}


def _between(words: Sequence[str], first: str, second: str) -> Sequence[str]:
    start, end = sorted((words.index(first), words.index(second)))
    return words[start + 1 : end]


def _is_a_verb(gap: Sequence[str]) -> bool:
    """Short enough to be one clause, and more than "and"."""
    return len(gap) <= 5 and any(word not in STOP_WORDS for word in gap)
