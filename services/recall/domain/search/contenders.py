"""A note near the top of a ranking, with what the rules after the ranking need to know of it."""

from dataclasses import dataclass

from propcache import cached_property

from trueloom.recall.domain.search import guards
from trueloom.recall.domain.search.hits import NotePlace
from trueloom.search.embedder import Vectors

# The guards are for a sentence or two, and their cost grows faster than the text.
_COMPARED_CHARACTERS = 400


@dataclass(frozen=True)
class Contender:
    place: NotePlace
    total: float
    text: str
    """Of its best passage, as is the vector."""
    vector: Vectors
    author: str
    time: float
    alone: bool
    cosine: float
    """With the question."""
    held: frozenset[str]
    """The question's words that it has."""
    nearby: frozenset[str]
    """Those that it or a neighbour in its thread has."""

    @cached_property
    def traits(self) -> guards.QuestionTraits:
        return guards.read(self.text[:_COMPARED_CHARACTERS])

    def likeness(self, other: "Contender") -> float:
        return float(self.vector @ other.vector)
