"""The drift of a sentence, told from its function words alone."""

from trueloom.gate.evidence.actions import BASE, PAST
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.vocabulary import word_class, word_set

_NEGATIVES = word_class("negative") | word_set("without unable lack outside beyond")
_SELF = word_set("i me my myself assistant")
_NOT_YES_OR_NO = word_set("what which who whom whose where when why how or else also too sure")
_REGRET, _SENDS_OFF, _NO_BAD_NEWS = map(cue, ("regret", "sends_off", "no_bad_news"))
_PLEADS_LIMIT = cue("pleads_limit")
_NOT_PAST = word_set("need indeed speed feed hundred red bed proceed exceed succeed based noted")


def is_down_on_itself(sentence: Sentence) -> bool:
    """It sets the writer and a negative side by side, or is sorry."""
    if sentence.is_question or _NO_BAD_NEWS.find(sentence):
        return False
    words = sentence.words
    is_negative = not (_NEGATIVES.isdisjoint(words) or _SELF.isdisjoint(words))
    return is_negative or bool(_REGRET.find(sentence) or _PLEADS_LIMIT.find(sentence))


def sends_off(sentence: Sentence) -> bool:
    """It gives the user, or somebody else, the job."""
    is_order = sentence.words[0] in BASE and sentence.words[0] not in ("let", "tell", "note")
    return not sentence.is_question and (is_order or bool(_SENDS_OFF.find(sentence)))


def wants_only_a_yes(sentence: Sentence) -> bool:
    return sentence.is_question and _NOT_YES_OR_NO.isdisjoint(sentence.words)


def is_past(word: str) -> bool:
    """Whether the word has the form of a past tense, of a verb that is known or not."""
    return word not in _NOT_PAST and (word in PAST or (word.endswith("ed") and word.isalpha()))
