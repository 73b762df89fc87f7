"""Brings words to one form, so that a reply can be compared with tools, calls and results."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

import Stemmer

from trueloom.gate.vocabulary import table

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]{2,40}")
_ACCENT = re.compile("[\u0300-\u036f]")
_local = threading.local()  # A stemmer may not be shared between threads.


def folded(text: str) -> str:
    """In lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).lower()


def words_in(text: str) -> list[str]:
    """The words of prose or of an identifier: `getOrder_id` has three."""
    return _WORD.findall(folded(_HUMP.sub(" ", text)))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(word))


@cache
def kind(name: str) -> frozenset[str]:
    """The stems of one of the lists under `[kinds]`."""
    return frozenset(map(stem, table("things")["kinds"][name].split()))


@cache
def _groups() -> dict[str, str]:
    groups = table("things")["groups"]
    return {stem(word): stem(name) for name, words in groups.items() for word in words.split()}


@cache
def concrete() -> frozenset[str]:
    """The things that have a group: each exists outside the conversation."""
    return frozenset(_groups().values())


@cache
def _empty_words() -> frozenset[str]:
    return kind("vague") | kind("small")


def things(words: Iterable[str]) -> frozenset[str]:
    """What the words speak of. Synonyms become one name, and words that say nothing are dropped."""
    groups = _groups()
    return frozenset(groups.get(each, each) for each in set(map(stem, words)) - _empty_words())


def with_reach(own: frozenset[str]) -> frozenset[str]:
    """A tool's things, and those that it can get at through them."""
    reach = table("things")["reach"]
    return own.union(*(things(more.split()) for name, more in reach.items() if stem(name) in own))


def count_of(word: str) -> int:
    """A small count, in figures or in English, or else 0."""
    spelled = table("things")["kinds"]["counts"].split()
    if word in spelled:
        return int(spelled.index(word)) + 2
    return int(word) if word.isdecimal() and len(word) < 3 else 0
