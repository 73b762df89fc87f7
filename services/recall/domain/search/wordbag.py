"""Counts a passage's terms. This is most of the cost of loading a space, so words are cached."""

import functools
import itertools
import re
from collections import Counter

from trueloom.recall.domain.search import speakers
from trueloom.search import lexical

# These mark a term as a name that is spoken to, and as written with a capital. No real term holds
# punctuation.
ADDRESSED, CAPITALISED = "@", "^"
# In a script without spaces, a "word" is a whole sentence and never comes again.
_LONGEST_CACHED = 24
_CAPITALS = re.compile(r"(?<=[a-z] )(?:A|[A-Z]{2,3})\b|\b[A-Z]{2,3}(?= [a-z])")


def count(text: str) -> tuple[Counter[str], int]:
    """How often each term occurs, marked ones included, and the number of plain ones."""
    words = [_cached(w) if len(w) <= _LONGEST_CACHED else _read(w) for w in text.split()]
    plain = list(itertools.chain.from_iterable([found for found, _ in words]))
    plain += spelled_like_stop_words(text)
    marked = [term for _, capitalised in words for term in capitalised]
    marked += [ADDRESSED + name for name in speakers.addressed(text)]
    return Counter(plain + marked), len(plain)


def plain(counts: Counter[str]) -> set[str]:
    return {term for term in counts if not term.startswith((ADDRESSED, CAPITALISED))}


def spelled_like_stop_words(text: str) -> list[str]:
    """The terms in "plan A", "ask IT" and "the US", which `lexical.terms` leaves out."""
    return [word for word in map(str.lower, _CAPITALS.findall(text)) if word in lexical.STOP_WORDS]


def forget_words() -> None:
    """Empties the caches of words, which may hold some that have been erased."""
    _cached.cache_clear()
    lexical.forget_words()


def _read(word: str) -> tuple[list[str], list[str]]:
    found = lexical.terms(word)
    is_capitalised = next(filter(str.isalpha, word), "").isupper()
    return found, [CAPITALISED + term for term in found] if is_capitalised else []


_cached = functools.lru_cache(maxsize=50_000)(_read)
