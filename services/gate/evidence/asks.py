"""Finds where a reply asks something of the user."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.vocabulary import word_class, word_set

_REQUEST = cue("request")
_HANDING_OVER = word_class("handing_over") | {"provide"}
_ADDRESSING = word_set(
    "needing missing you please kindly me need require mind would just back paste share yes address"
)


@dataclass(slots=True)
class Ask:
    """A question, a request for something, or an item in a list of things requested."""

    sentence: Sentence
    wanted: Sequence[str]
    """The words that say what is asked for."""


def read_asks(sentences: Sequence[Sentence]) -> Iterator[Ask]:
    in_list = False
    for sentence in sentences:
        # An item that opens on "copy" or "export" may as well be a step of the writer's own plan.
        is_order = sentence.words[0] in _HANDING_OVER and (in_list or not sentence.is_item)
        may_ask = is_order or not _ADDRESSING.isdisjoint(sentence.words)
        match = _REQUEST.find(sentence) if may_ask else None
        if match:
            yield Ask(sentence, match.words[-1:] + match.rest)
        elif sentence.is_question or (in_list and sentence.is_item):
            yield Ask(sentence, sentence.words)
        if not sentence.is_item:
            is_lead = sentence.words[-1] == ":" and "confirm" not in sentence.words
            in_list = is_lead and (bool(match) or "need" in sentence.words)
