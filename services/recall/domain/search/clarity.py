"""Tells a note that answers from one that is merely the nearest.

Similarity cannot do that: "Mum's birthday" is very near to "Dad's birthday". What gives such a note
away is a word of the question that it lacks. In doubt a match is weak, which hides no note.
"""

from collections.abc import Mapping

from trueloom.recall.domain.search.contenders import Contender
from trueloom.recall.domain.search.question import PEOPLE, Question

# The share of the question's needed words, by rarity, that a clear match has. A turn of a dialogue
# leaves more to what was said around it.
_COVERAGE_ALONE, _COVERAGE_IN_A_THREAD = 0.7, 0.45
# A note that lacks a word of the question needs at least this similarity.
_PARAPHRASE = 0.5
# At this one, only a name or a person cannot be done without.
_CLOSE_PARAPHRASE = 0.8
_RELATED = 0.25


def is_clear(note: Contender, question: Question, rarity: Mapping[str, float]) -> bool:
    missing = [word for word in question.words if word.term not in note.nearby]
    if any(word.is_name or (note.alone and word.term in PEOPLE) for word in missing):
        return False
    if missing and note.alone and note.held and note.held <= question.names:
        return False  # It is of the right person, and may say anything of them.
    if not note.nearby:
        return note.cosine >= _PARAPHRASE and question.is_prose
    if missing and note.alone and question.is_prose and note.cosine < _PARAPHRASE:
        return False
    needed = [word.term for word in question.words if not word.is_optional]
    wanted = sum(rarity[term] for term in needed)
    lacking = sum(rarity[word.term] for word in missing if not word.is_optional)
    enough = _COVERAGE_ALONE if note.alone else _COVERAGE_IN_A_THREAD
    return lacking <= (1 - enough) * wanted or note.cosine >= _CLOSE_PARAPHRASE


def is_related(note: Contender) -> bool:
    return bool(note.held) or note.cosine >= _RELATED
