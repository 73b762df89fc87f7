"""Messages that need no tool and no rule in any product, for search to compare a message with."""

from typing import Any

import numpy as np

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms
from trueloom.tailor.domain.search.query import Query
from trueloom.tailor.domain.search.request_kinds import FOR_A_TOOL, FOR_THE_MODEL, RequestKinds

_PLEASANTRIES = (
    "hello", "hi there", "hey, how are you?", "good evening to you", "pleased to meet you",
    "thank you so much", "thanks for the answer", "I appreciate your help",
    "goodbye, talk to you later", "it was nice talking to you", "have a nice day", "good night",
    "that will be all", "yes", "no", "okay, got it", "that's right", "of course, absolutely",
    "that is not true", "maybe, I'm not sure", "I can't say", "never mind", "sorry about that",
    "oops, my mistake", "haha, that's funny", "wow, great job", "say something funny",
    "I feel a bit tired today", "I'm bored", "let's just chat", "can you say that again?",
    "please repeat what you said", "hold on a moment", "see you next time", "signing off now",
    "am I speaking with a human?", "what a day it has been", "I'm so glad it's the weekend",
    "hola, muchas gracias", "bonjour, merci beaucoup", "hallo, vielen Dank", "你好，谢谢",
)  # fmt: skip

# An embedder barely tells "your boss" from "my boss", so these count only where "you" is said.
_ABOUT_THE_AGENT = (
    "who are you?", "what's new with you?", "tell me about yourself", "what should I call you?",
    "may I ask your name?", "are you a robot or a real person?", "are you an AI?",
    "how are you doing, AI?", "thank you, AI", "what does an AI like to do?", "who created you?",
    "which company made you?", "who designed and programmed you?", "who do you work for?",
    "who is your boss?", "do you enjoy your job?", "what is your age?", "when is your birthday?",
    "where do you come from?", "what do you like to do for fun?", "what are your hobbies?",
    "how do you spend your spare time?", "do you have any pets?", "do you have a family?",
    "do you have feelings?", "do you ever sleep?", "what is your favorite thing?",
    "what food do you like?", "what music and films are you into?", "what did you say?",
    "what do you think is the meaning of life?", "are you still there?",
)  # fmt: skip

SMALL_TALK = (*_PLEASANTRIES, *_ABOUT_THE_AGENT)
REFERENCE_TEXTS = (*SMALL_TALK, *FOR_THE_MODEL, *FOR_A_TOOL)

_PLEASANT_TERMS = frozenset(terms(" ".join(_PLEASANTRIES)))
_PERSONAL_TERMS = _PLEASANT_TERMS.union(terms(" ".join(_ABOUT_THE_AGENT)))


def says_nothing(query: Query) -> bool:
    """Whether every word is one of small talk's. This is all there is to go by without vectors."""
    return (_PERSONAL_TERMS if query.addresses_agent else _PLEASANT_TERMS).issuperset(query.terms)


class SmallTalk:
    """The vectors of `REFERENCE_TEXTS`, which also show how the embedder scores unrelated texts."""

    def __init__(self, vectors: Vectors) -> None:
        self.width: int = vectors.shape[1]
        self._talk = talk = vectors[: len(SMALL_TALK)]
        self._unrelated = float(np.quantile(talk @ talk.T, 0.05))
        self.kinds = RequestKinds(vectors[len(SMALL_TALK) :], self._unrelated)

    def rescale(self, cosines: Any) -> Any:
        """Puts unrelated texts near 0. MiniLM has them there already, but E5 has them at 0.7."""
        return (cosines - self._unrelated) / max(1 - self._unrelated, 1e-6)

    def likeness(self, query: Query) -> float:
        """How near a message is to the nearest piece of small talk."""
        if query.vector is None:
            return 0.0
        talk = self._talk if query.addresses_agent else self._talk[: len(_PLEASANTRIES)]
        return float(self.rescale(np.vecdot(talk, query.vector).max()))

    def drowns(self, query: Query, evidence: float) -> bool:
        """Whether a message is small talk more than it is anything else."""
        return self.likeness(query) > max(0.45, evidence + 0.05)
