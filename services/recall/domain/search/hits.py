"""A question for memory, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from trueloom.recall.domain.notes import Note


class Via(StrEnum):
    RETRIEVED = "retrieved"
    BOOSTED = "boosted"
    INJECTED = "injected"


class SearchSkip(StrEnum):
    EMBEDDER_UNAVAILABLE = "embedder_unavailable"
    EMBEDDER_PRIVATE = "embedder_private"


@dataclass(frozen=True, slots=True)
class Filters:
    author: str = ""
    start: datetime | None = None
    end: datetime | None = None


@dataclass(frozen=True, slots=True)
class Distances:
    """The cosine distances within which a taught question boosts or injects its note."""

    boost: float
    inject: float


@dataclass(frozen=True, slots=True)
class SearchQuery:
    text: str
    max_hits: int
    distances: Distances
    filters: Filters = Filters()
    scope: str = ""
    private: bool = False
    is_message: bool = False
    """It is all that a user said in a turn, and not only a question for memory."""


class NotePlace(NamedTuple):
    """Where a note is stored."""

    notebook_id: int
    number: int


@dataclass(frozen=True, slots=True)
class Candidate:
    place: NotePlace
    score: float
    clear: bool
    """It matches well in its own right, and is not merely the best there is."""
    related: bool
    """It shares a word or a subject with the question, though it may not answer it."""
    passage: str
    via: Via = Via.RETRIEVED


@dataclass(frozen=True, slots=True)
class NoteHit:
    note: Note
    score: float
    via: Via
    related: bool
    passage: str
    """The part of the note that matched best. Empty if the playbook brought the note."""


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: Sequence[NoteHit] = ()
    recorded: int = 0
    searched: int = 0
    """How many of the recorded notes passed the filters."""
    weak: bool = False
    skipped: SearchSkip | None = None
