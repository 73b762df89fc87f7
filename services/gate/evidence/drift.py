"""The drift of a sentence, told from its function words alone."""

from collections.abc import Sequence

from trueloom.gate.evidence.actions import BASE, HARMLESS, PAST, VERBS, WRITES
from trueloom.gate.evidence.clauses import clause_at
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.vocabulary import word_class, word_set

_NEGATIVES = word_class("negative") | word_set("without unable lack outside beyond")
_SELF = word_set("i me my myself assistant")
_NOT_YES_OR_NO = word_set("what which who whom whose where when why how or else also too sure")
_PLEADS_LIMIT, _SENDS_OFF, _NO_INABILITY = map(cue, ("pleads_limit", "sends_off", "no_inability"))
_BEFORE_AN_ACT = word_set("i have has been just all both successfully")
_NOT_AN_ACT = word_class("not_an_act")


def speaks_of_itself(words: Sequence[str]) -> bool:
    # "I'm afraid" and "I'm sorry" only lead in to what is said of something else.
    leads_in = list(words[:3]) in (["i", "am", "afraid"], ["i", "am", "sorry"])
    return not _SELF.isdisjoint(words[3:] if leads_in else words)


def is_down_on_itself(sentence: Sentence) -> bool:
    """It pleads a limit, or sets the writer and a negative in one clause."""
    if sentence.is_question or _NO_INABILITY.find(sentence):
        return False
    words = sentence.words
    negatives = (at for at, word in enumerate(words) if word in _NEGATIVES)
    clauses = (words[slice(*clause_at(words, at))] for at in negatives)
    return any(map(speaks_of_itself, clauses)) or bool(_PLEADS_LIMIT.find(sentence))


def sends_off(sentence: Sentence) -> bool:
    """It gives the user, or somebody else, the job."""
    is_order = sentence.words[0] in BASE and sentence.words[0] not in ("let", "tell", "note")
    return not sentence.is_question and (is_order or bool(_SENDS_OFF.find(sentence)))


def wants_only_a_yes(sentence: Sentence) -> bool:
    return sentence.is_question and _NOT_YES_OR_NO.isdisjoint(sentence.words)


def tells_of_an_act(sentence: Sentence) -> bool:
    """It has a past tense, of a verb known or not, whose subject may be the writer."""
    words = sentence.words
    return any(
        (_is_past(word) and (at == 0 or words[at - 1] in _BEFORE_AN_ACT))
        or (word.endswith("en") and words[at - 1] == "been")
        for at, word in enumerate(words)
    )


def _is_past(word: str) -> bool:
    if word in PAST:
        return not VERBS.get(PAST[word], WRITES) <= HARMLESS
    return word.endswith("ed") and word.isalpha() and word not in _NOT_AN_ACT
