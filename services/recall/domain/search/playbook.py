"""Lets a note that answered a question before rise when that question is asked again."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from trueloom.recall.domain.search import guards
from trueloom.recall.domain.search.hits import Candidate, Distances, NotePlace, Via
from trueloom.recall.domain.search.question import LIGHT_WORDS

# More than this is a document and not a question. It also bounds the guards' work.
LONGEST_QUESTION_BYTES = 2048

# Under this, an answer was judged more wrong than right.
_INJECTING_SCORE = 0.5
# The share of a distance limit that is left to two questions with no content word in common.
_LEAST_REACH = 0.75
# The share of that which is left when search has a rival answer.
_CONTESTED_REACH = 0.7
# The same text embedded twice may differ by this much.
_NOISE = 1e-4


@dataclass(frozen=True, slots=True)
class PlaybookEntry:
    """A playbook entry, as it is taught and exported."""

    question: str
    score: float
    scope: str
    actor_id: str
    update_time: datetime

    @property
    def question_key(self) -> bytes:
        """The same for two spellings that differ only in case, spacing or the closing mark."""
        plain = " ".join(self.question.casefold().split()).rstrip("?？.! ")
        return hashlib.sha256(plain.encode()).digest()[:16]


@dataclass(frozen=True, slots=True)
class TaughtMatch:
    """An entry whose question is near the one being asked."""

    place: NotePlace
    question: str
    score: float
    distance: float


def apply(
    question: str,
    retrieved: Sequence[Candidate],
    matches: Sequence[TaughtMatch],
    limits: Distances,
    holds: Callable[[NotePlace, str], bool],
    is_name: Callable[[str], bool],
) -> list[Candidate]:
    """`matches` come nearest first, then newest first.

    `holds` says if a note has a term, and `is_name` if the notes use a term as a name.
    """
    is_name = functools.cache(is_name)
    asked = guards.read(question).knowing(is_name)
    boosts: dict[NotePlace, float] = {}
    answers: list[tuple[float, NotePlace]] = []
    for match in matches:
        taught = guards.read(match.question).knowing(is_name)
        if guards.difference(asked, taught):
            continue
        reach = _LEAST_REACH + (1 - _LEAST_REACH) * _agreement(asked, taught)
        # The question has a word that the taught one lacks, and search's best note speaks to it.
        added = _subject(asked) - taught.content
        if retrieved and any(
            holds(retrieved[0].place, word) and not holds(match.place, word) for word in added
        ):
            reach *= _CONTESTED_REACH
        boost = match.score * _nearness(match.distance, limits.boost * reach) ** 2
        boosts[match.place] = max(boosts.get(match.place, 0.0), boost)
        nearness = _nearness(match.distance, limits.inject * reach)
        if nearness and match.score >= _INJECTING_SCORE:
            answers.append((match.score * nearness, match.place))
    ranked = [_boosted(candidate, boosts.get(candidate.place, 0.0)) for candidate in retrieved]
    ranked.sort(key=lambda candidate: -candidate.score)
    answers.sort(key=lambda answer: -answer[0])
    return _injected(ranked, list(dict.fromkeys(place for _, place in answers)))


def _subject(question: guards.QuestionTraits) -> frozenset[str]:
    """Names do not count: the guards have already found them to agree."""
    return question.content - question.names - LIGHT_WORDS


def _agreement(one: guards.QuestionTraits, other: guards.QuestionTraits) -> float:
    either = _subject(one) | _subject(other)
    return len(either & one.content & other.content) / len(either) if either else 1.0


def _nearness(distance: float, limit: float) -> float:
    """From 1 for the same question down to 0 at the limit."""
    return max(0.0, 1 - max(0.0, distance - _NOISE) / limit) if limit else 0.0


def _boosted(candidate: Candidate, boost: float) -> Candidate:
    if not boost:
        return candidate
    return replace(candidate, score=candidate.score / (1 - 0.5 * boost), via=Via.BOOSTED)


def _injected(ranked: list[Candidate], answers: Sequence[NotePlace]) -> list[Candidate]:
    """Puts `answers` first. One that is in its place without help does not count as injected."""
    best = ranked[0].score if ranked else 1.0
    rest = [candidate for candidate in ranked if candidate.place not in answers]
    first: list[Candidate] = []
    for position, place in enumerate(answers):
        if position < len(ranked) and ranked[position].place == place:
            first.append(replace(ranked[position], score=best, clear=True, related=True))
        else:
            first.append(
                Candidate(place, best, clear=True, related=True, passage="", via=Via.INJECTED)
            )
    return first + rest
