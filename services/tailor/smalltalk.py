"""Messages that need no tool and no rule in any product, for search to compare a message with."""

from typing import Any

import numpy as np

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms
from trueloom.tailor.query import Query

SMALL_TALK = (
    "hello",
    "hey, how are you?",
    "good evening to you",
    "what's new with you?",
    "pleased to meet you",
    "thank you so much",
    "I appreciate your help",
    "goodbye, talk to you later",
    "have a nice day",
    "that will be all",
    "yes",
    "no",
    "okay, got it",
    "that's right",
    "that is not true",
    "maybe, I'm not sure",
    "never mind",
    "sorry about that",
    "haha, that's funny",
    "wow, great job",
    "who are you?",
    "what should I call you?",
    "are you a robot or a real person?",
    "who created you?",
    "what is your age?",
    "where do you come from?",
    "what do you like to do for fun?",
    "do you have any pets?",
    "do you have feelings?",
    "what is your favorite thing?",
    "what is the meaning of life?",
    "say something funny",
    "I feel a bit tired today",
    "let's just chat",
    "can you say that again?",
    "hold on a moment",
    "hola, muchas gracias",
    "bonjour, merci beaucoup",
    "hallo, vielen Dank",
    "你好，谢谢",
)

_SMALL_TALK_TERMS = frozenset(terms(" ".join(SMALL_TALK)))


def says_nothing(query: Query) -> bool:
    """Whether every word is one of small talk's. This is all there is to go by without vectors."""
    return _SMALL_TALK_TERMS.issuperset(query.terms)


class SmallTalk:
    """The vectors of `SMALL_TALK`, which also show how the embedder scores unrelated texts."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self._unrelated = float(np.quantile(vectors @ vectors.T, 0.05))

    def rescale(self, cosines: Any) -> Any:
        """Puts unrelated texts near 0. MiniLM has them there already, but E5 has them at 0.7."""
        return (cosines - self._unrelated) / max(1 - self._unrelated, 1e-6)

    def likeness(self, vector: Vectors) -> float:
        return float(self.rescale(np.vecdot(self.vectors, vector).max()))

    def drowns(self, vector: Vectors, evidence: float) -> bool:
        """Whether a message is small talk more than it is anything else."""
        return self.likeness(vector) > max(0.55, evidence + 0.1)
