"""Words as search terms, and BM25 over them."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import Stemmer
from numpy.typing import NDArray

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below
    between both but by can cannot could did do does doing during each few for from further had
    has have having he her here hers herself him himself his how i if in into is it its itself
    just may me might more most must my myself no nor not now of on once only or other our ours
    ourselves own please same shall she should so some such than that the their theirs them
    themselves then there these they this those through to too until us very was we were what when
    where which while who whom why will with would you your yours yourself yourselves
    """.split()  # noqa: SIM905 - a paragraph reads better than a column of 130 strings
)

# Scripts written without spaces: Thai, kana, Han and Hangul (whose particles join their word).
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
# Python's \w leaves out the vowel signs of Indic scripts, which are part of their words.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:(?:_+|[.\-/]){_LETTER}+)*)")
_CLITIC = re.compile(r"\b(?:ca|wo|sha)n['’]t\b|n['’]t\b|(?<=\w)['’](?:s|re|ve|ll|d|m)\b", re.I)
# C, C++ and C# are three things.
_SIGNS = {"++": "plusplus", "#": "sharp"}
_SIGN = re.compile(r"(?<=[a-z])\+\+(?![a-z+])|(?<=\b[a-z])#(?!\w)", re.I)
_ACCENT = re.compile("[\u0300-\u036f]")
_SEAM = re.compile(
    r"[_.\-/]+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
# The stemmer leaves the plural of a word without vowels alone: PDFs, CSVs.
_ACRONYM_PLURAL = re.compile(r"^([b-df-hj-np-rtv-xz][b-df-hj-np-tv-xz]+[b-df-hj-np-rtv-xz])s$")
# Longer runs are hashes and encoded blobs. Their start still matches, and fits any index.
_MAX_TERM = 64


def terms(text: str, *, keep_stop_words: bool = False) -> list[str]:
    """The stems of `text`, in order, without stop words, case or accents.

    An identifier gives its parts and then itself (`getUser`: get, user, getuser). A script
    without spaces gives each character and each pair. No term holds punctuation or a space.
    """
    found: list[str] = []
    if "++" in text or "#" in text:
        text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    for unspaced, word in _TOKEN.findall(_CLITIC.sub("", _fold_accents(text))):
        found.extend(
            _grams(unspaced) if unspaced else _word_terms(word[: 4 * _MAX_TERM], keep_stop_words)
        )
    return found


def forget_words() -> None:
    """Empties the cache of words, which may hold some that have been erased."""
    _word_terms.cache_clear()


def spell_out(identifier: str) -> str:
    """`list_pullRequests` as "list pull Requests", which is what an embedder can read."""
    return " ".join(_SEAM.sub(" ", identifier).split())


def _fold_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _grams(run: str) -> Iterator[str]:
    for start, character in enumerate(run):
        yield character
        if start + 1 < len(run):
            yield run[start : start + 2]


@functools.lru_cache(maxsize=50_000)
def _word_terms(word: str, keep_stop_words: bool) -> tuple[str, ...]:
    parts = [part.casefold() for part in _SEAM.split(word) if part]
    kept = [part for part in parts if keep_stop_words or part not in STOP_WORDS]
    if len(parts) > 1:
        kept.append("".join(parts))
    # A stemmer is cheap to make and must not be shared between threads.
    stems = Stemmer.Stemmer("english", 0).stemWords(kept)
    return tuple(_ACRONYM_PLURAL.sub(r"\1", stem)[:_MAX_TERM] for stem in stems)


class Bm25:
    """BM25 in memory. Documents are numbered from 0, and may be added or extended at any time."""

    def __init__(
        self, documents: Iterable[Sequence[str]] = (), *, k1: float = 1.2, b: float = 0.75
    ) -> None:
        self._k1, self._b = k1, b
        self._lengths: list[int] = []
        self._counts: dict[str, dict[int, int]] = {}
        # Each term's documents and their weights, worked out when a query first needs them.
        self._postings: dict[str, tuple[NDArray[np.intp], NDArray[np.float64]]] = {}
        self._damping: NDArray[np.float64] | None = None
        for document in documents:
            self.add(document)

    def __len__(self) -> int:
        return len(self._lengths)

    def __contains__(self, term: str) -> bool:
        return term in self._counts

    def add(self, document: Sequence[str]) -> int:
        """Adds a document and returns its number."""
        self._lengths.append(0)
        self.extend(len(self) - 1, document)
        return len(self) - 1

    def extend(self, number: int, more: Sequence[str]) -> None:
        self._lengths[number] += len(more)
        for term, count in Counter(more).items():
            counts = self._counts.setdefault(term, {})
            counts[number] = counts.get(number, 0) + count
        self._postings, self._damping = {}, None

    def holds(self, number: int, term: str) -> bool:
        return number in self._counts.get(term, ())

    def frequency(self, term: str) -> int:
        """How many documents hold `term`."""
        return len(self._counts.get(term, ()))

    def idf(self, term: str) -> float:
        frequency = self.frequency(term)
        return math.log(1 + (len(self) - frequency + 0.5) / (frequency + 0.5))

    def scores(self, query: Iterable[str]) -> NDArray[np.float64]:
        """Every document's score, by number. A term counts once, however often it is asked."""
        postings = [self._posting(term) for term in dict.fromkeys(query) if term in self._counts]
        if not postings:
            return np.zeros(len(self))
        numbers, weights = map(np.concatenate, zip(*postings, strict=True))
        return np.bincount(numbers, weights, len(self)).astype(np.float64, copy=False)

    def _posting(self, term: str) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        if term not in self._postings:
            if self._damping is None:
                lengths = np.array(self._lengths, dtype=np.float64)
                self._damping = self._k1 * (1 - self._b + self._b * lengths / lengths.mean())
            numbers = np.fromiter(self._counts[term], np.intp)
            counts = np.fromiter(self._counts[term].values(), np.float64)
            saturated = counts * (self._k1 + 1) / (counts + self._damping[numbers])
            self._postings[term] = numbers, self.idf(term) * saturated
        return self._postings[term]
