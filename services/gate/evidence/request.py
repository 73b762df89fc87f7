"""What the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from trueloom.gate.evidence.actions import (
    BASE,
    GERUND,
    HARMLESS,
    NOUNS,
    VERBS,
    Actions,
    Verb,
    verb_at,
)
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.lazy import lazy
from trueloom.gate.evidence.sentences import Sentence, read_sentences
from trueloom.gate.evidence.things import Things, noun_phrase, things_in
from trueloom.gate.evidence.vocabulary import word_class, word_set

# An order stands at the start or the end of a long message. Between them is pasted matter.
_EDGE = 1000
_ASKS_FOR_FACTS = word_set(
    "what which who whose where when why how is are was were did does do has have any"
)
_BEFORE_AN_ORDER = word_class("boundary") | word_set(
    "please pls you to and then just also now us kindly or go ok okay yes hi first can could"
)
_NOT_BEFORE_AN_ORDER = word_class("pronoun") | word_class("auxiliary") | word_class("determiner")
_MAY_ORDER = frozenset([*BASE, *GERUND, *NOUNS, "give"])
_GIVE_ME = ["give", "me", "the"]
_FORBIDS = word_set("not never without")


@dataclass(frozen=True)
class Request:
    """The user's message, read lazily."""

    message: str
    _cues: dict[str, bool] = field(default_factory=dict, compare=False)

    @lazy
    def _sentences(self) -> list[Sentence]:
        text = self.message
        return read_sentences(text if len(text) < 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}")

    @lazy
    def has_code(self) -> bool:
        return "```" in self.message

    @lazy
    def lowered(self) -> str:
        return (self.message[:_EDGE] + self.message[_EDGE:][-_EDGE:]).lower()

    @lazy
    def orders(self) -> list[tuple[Verb, Sequence[str]]]:
        """What the agent was told to do, each with the words for what to do it to."""
        return [order for sentence in self._sentences for order in _orders(sentence)]

    @lazy
    def opener(self) -> str:
        """The first word after any courtesy. In an order that is the verb, known to us or not."""
        words = self._sentences[0].words if self._sentences else []
        return next((word for word in words if word not in _BEFORE_AN_ORDER), "")

    @lazy
    def verbs(self) -> frozenset[Verb]:
        return frozenset(verb for verb, _ in self.orders)

    @lazy
    def actions(self) -> Actions:
        return frozenset().union(*(verb.actions for verb in self.verbs))

    @lazy
    def things(self) -> Things:
        things = things_in({word for sentence in self._sentences for word in sentence.words})
        return things | {"web"} if "://" in self.lowered else things

    @lazy
    def asks_for_facts(self) -> bool:
        return "look" in self.actions or any(
            sentence.words[0] in _ASKS_FOR_FACTS
            or (not self.actions and (sentence.is_question or sentence.words[:3] == _GIVE_ME))
            for sentence in self._sentences
        )

    @lazy
    def wants_change(self) -> bool:
        """It orders or agrees to a write, or at least asks neither for facts nor for text."""
        if self.actions - HARMLESS or self.says("agrees"):
            return True
        return not (self.asks_for_facts or self.says("wants_text") or self.says("did_it"))

    def says(self, name: str) -> bool:
        """Whether the message holds the named cue."""
        if name not in self._cues:
            self._cues[name] = any(cue(name).find(each) for each in self._sentences)
        return self._cues[name]


def _is_waived(lead: list[str]) -> bool:
    return lead in (["no", "need", "to"], ["not", "need", "to"], ["not", "want", "to"])


def _by_its_object(words: list[str], at: int, verb: Verb | None) -> Verb | None:
    """The verb, where what follows decides its sense: "tell me" asks, and "tell Ann" sends."""
    word, following = words[at], words[at + 1 : at + 2]
    is_for_another = following not in (["me"], ["us"], [])
    if word == "give" and is_for_another and at == 0:
        return Verb(word, VERBS["assign"])
    if word == "tell" and is_for_another:
        return verb and Verb(word, VERBS["notify"])
    if word == "make" and following in (["my"], ["the"], ["it"]):
        return verb and Verb(word, VERBS["change"])
    return verb


def _orders(sentence: Sentence) -> list[tuple[Verb, Sequence[str]]]:
    words = sentence.words
    if words[0] in _ASKS_FOR_FACTS and words[1:2] != ["not"] and not {",", "—"} & set(words):
        return []
    if len(words) < 8 and words[1:2] in (["on"], ["off"]) and not sentence.is_question:
        return [(Verb("turn", VERBS["turn"]), words[:1])]  # "Lights off"
    orders: list[tuple[Verb, Sequence[str]]] = []
    for at, word in [(at, word) for at, word in enumerate(words) if word in _MAY_ORDER]:
        if _FORBIDS.intersection(words[max(0, at - 2) : at]) or _is_waived(
            words[max(0, at - 3) : at]
        ):
            continue
        if (
            at == 0
            or words[at - 1] in _BEFORE_AN_ORDER
            or (
                words[at + 1 : at + 2] in (["a"], ["an"])
                and words[at - 1] not in _NOT_BEFORE_AN_ORDER
            )
        ):
            verb = verb_at(words, at, BASE)
        elif words[at - 1] in ("are", "mind", "needs"):
            verb = verb_at(words, at, GERUND)
        elif word in NOUNS and not {"want", "like", "need"}.isdisjoint(words[max(0, at - 3) : at]):
            verb = Verb(word, NOUNS[word])
        else:
            continue
        if verb := _by_its_object(words, at, verb):
            orders.append((verb, noun_phrase(words[at + 1 : at + 8])))
    return orders
