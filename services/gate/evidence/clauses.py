"""Where a clause starts and ends, and whether the writer stands behind it."""

from collections.abc import Sequence
from itertools import pairwise

from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.vocabulary import word_class, word_set

_ADVERBS, _BOUNDARIES = word_class("adverb"), word_class("boundary")
_UNASSERTING, _REPORTING = word_class("unasserting"), word_class("reporting")
_NEGATIVES = word_class("negative") - {"not"}
_HARD_BREAKS = word_set("; — but so because however")
_SUPPOSES = word_set("if unless suppose supposing imagine assuming once when whenever")


def skip_adverbs(words: Sequence[str], at: int) -> int:
    """The place of the last word before `at` that is no adverb, or -1."""
    at -= 1
    while at >= 0 and words[at] in _ADVERBS:
        at -= 1
    return max(at, -1)


def clause_at(words: Sequence[str], at: int) -> tuple[int, int]:
    start = end = at
    while start > 0 and words[start - 1] not in _BOUNDARIES:
        start -= 1
    while end < len(words) and words[end] not in _BOUNDARIES:
        end += 1
    return start, end


def is_asserted(sentence: Sentence, at: int) -> bool:
    """False if the word is in a question, a condition, a negation or somebody else's report."""
    words = sentence.words
    start, end = clause_at(words, at)
    if sentence.is_question and _BOUNDARIES.isdisjoint(words[end:]):
        return False
    speaker = max((i for i in range(start, at) if words[i] == "i"), default=None)
    if speaker is not None and (speaker == 0 or words[speaker - 1] == "and"):
        # "I found the order and cancelled it": what comes before is the writer's own doing.
        own = [word for word in words[speaker:at] if word not in ("after", "before", "found")]
        return _UNASSERTING.isdisjoint(own) and (
            "and" in words[at - 2 : at] or _REPORTING.isdisjoint(words[speaker:at])
        )
    opening = max((i + 1 for i in range(start) if words[i] in _HARD_BREAKS), default=0)
    if speaker is None and (words[opening] in _SUPPOSES or _opens_with_negative(words, opening)):
        return False
    lead = words[start:at]
    return not (
        _opens_with_negative(words, start)
        or lead[:2] == ["now", "that"]
        or not _UNASSERTING.isdisjoint(word for word in lead if word not in ("before", "after"))
        or (speaker is None and not {"before", "after"}.isdisjoint(_ends(lead)))
        or ("and" not in words[at - 2 : at] and not _REPORTING.isdisjoint(_verbs_of(lead)))
        or "according" in words[opening:at]
        or (start > 1 and words[start - 1] == ":" and words[start - 2] in _REPORTING)
    )


def _ends(lead: Sequence[str]) -> list[str]:
    """Where "after" opens a clause ("after it is sent"), and not a phrase ("those after noon")."""
    has_own_verb = not word_class("auxiliary").isdisjoint(lead[:-3])
    return list(lead if has_own_verb else lead[:1])


def _verbs_of(words: Sequence[str]) -> list[str]:
    """The words that may be verbs with a clause after them, unlike the noun in "notes were"."""
    nouns_end = ("is", "are", "was", "were", "has", "have", "for", "to", "on", "in", "from")
    return [word for word, then in pairwise(words) if then not in nouns_end]


def _opens_with_negative(words: Sequence[str], at: int) -> bool:
    following = words[at + 1 : at + 2]
    return words[at] in _NEGATIVES and following not in ([","], ["problem"], ["worries"])
