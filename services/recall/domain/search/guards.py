"""Tells apart two questions that an embedder puts side by side.

"Revenue in 2023" and "revenue in 2024" are nearer than most true paraphrases, so distance cannot
decide whether an old answer fits a new question. A guard that errs blocks a paraphrase, which
then gets ordinary search. Numbers and order are read in any language, the rest in English.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from trueloom.recall.domain.search import dates, direction, opposites, spans
from trueloom.search.lexical import STOP_WORDS, terms


class Difference(Enum):
    NUMBER = "number"
    NAME = "name"
    POLARITY = "polarity"
    DIRECTION = "direction"
    KIND = "kind"


_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBER_WORDS = {
    **{word: str(n) for words in (_CARDINALS, _ORDINALS) for n, word in enumerate(words.split())},
    **{tens: str(10 * n) for n, tens in enumerate(_TENS.split(), 2)},
    **{word: word for word in ("hundred", "thousand", "million", "billion", *spans.WEEKDAYS)},
    **{word: word for word in ("yesterday", "tomorrow", "summer", "winter", "spring", "autumn")},
    **{short: month for month in spans.MONTHS for short in (month, month[:3])},
}
# More often a pronoun and a verb than a number and a month.
_VAGUE = re.compile(r"\b(?:(?:the|which|this|that|no) one|one of|may(?= (?:i|we|you|be|have)\b))\b")
_NUMERAL = re.compile(r"(?:(?<![\w-])-)?\d+(?:[.:]\d+)*|[零一二三四五六七八九十百千万]+|[$€£¥%]")
_WORD = re.compile(r"[^\W_]+(?:['’][a-z]+|[+#]+)?|[.?!:,]")
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nobody|nothing|neither|cannot|without|except|unable|non"
    r"|(?:do|does|did|is|was|are|ca|wo)nt)\b|n['’]t\b|[不没未]|ない|ません"
)
_KINDS = {
    "reason": re.compile(r"\bwhy\b|\breasons?\b|\bhow come\b|^what (?:made|led|caused)\b"),
    "place": re.compile(r"(?:^|, )where\b|\b(?:what|which) (?:places?|locations?|city|cities)\b"),
    "person": re.compile(r"(?:^|, )(?:\w+ (?=whom))?who(?:m|se)?\b"),
    "amount": re.compile(r"\bhow (?:many|much|often|frequently)\b"),
}
_PLAIN_FORMS = {"into": "to", "me": "i", "my": "i", "us": "we", "our": "we", "your": "you"}


@dataclass(frozen=True, slots=True)
class QuestionTraits:
    """What the guards need to know of a question."""

    words: tuple[str, ...]
    """Every word in order: as a stem, or as it is if a stop word."""
    content: frozenset[str]
    numbers: tuple[str, ...]
    names: frozenset[str]
    maybe_names: frozenset[str]
    """Words whose case tells nothing: the first, or all if the question is typed in one case."""
    negated: bool
    kind: str | None

    def knowing(self, is_name: Callable[[str], bool]) -> "QuestionTraits":
        return replace(self, names=self.names.union(filter(is_name, self.maybe_names)))


@functools.lru_cache(maxsize=4096)
def read(question: str) -> QuestionTraits:
    text = unicodedata.normalize("NFKC", question).strip()
    lower = text.casefold()
    tokens = _WORD.findall(text)
    words = tuple(_PLAIN_FORMS.get(stem, stem) for token in tokens for stem in _stems(token))
    return QuestionTraits(
        words=words,
        content=frozenset(words) - STOP_WORDS,
        numbers=_numbers(lower),
        names=_names(tokens) | _caseless(words),
        maybe_names=frozenset(_of_doubtful_case(text, words)) - STOP_WORDS,
        negated=len(_NEGATION.findall(lower)) % 2 == 1,
        kind="time"
        if dates.asks_for_time(text)
        else next((kind for kind, pattern in _KINDS.items() if pattern.search(lower)), None),
    )


def difference(one: QuestionTraits, other: QuestionTraits) -> Difference | None:
    """The first way in which the questions ask for different things, if there is one."""
    if _numbers_differ(one, other):
        return Difference.NUMBER
    if _lacks_a_name(one, other) or _lacks_a_name(other, one):
        return Difference.NAME
    if one.negated != other.negated or opposites.between(set(one.words), set(other.words)):
        return Difference.POLARITY
    if direction.is_reversed(one.words, other.words, one.names | other.names):
        return Difference.DIRECTION
    if _kinds_differ(one, other):
        return Difference.KIND
    return None


def _stems(token: str) -> list[str]:
    if token[-1] in "+#":  # C, C++ and C# are three names.
        return [token.casefold()]
    return terms(token) or re.findall(r"^\w+", token.casefold())


def _numbers(lower: str) -> tuple[str, ...]:
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", _VAGUE.sub("", lower))
    spelled = (_NUMBER_WORDS.get(word) for word in re.findall(r"[a-z]+", plain))
    return (*_NUMERAL.findall(plain), *filter(None, spelled))


def _names(tokens: list[str]) -> frozenset[str]:
    """Words with a capital that does not merely open a sentence."""
    if not any(token.islower() for token in tokens):  # Shouted, or in title case.
        return frozenset()
    return frozenset(
        stem
        for before, token in itertools.pairwise([".", *tokens])
        if not token[1:].islower() or before not in ".?!:" or token.endswith(("'s", "’s"))
        if token != token.lower() and not re.fullmatch(r"I(?:['’].*)?", token)
        if token.lower() not in _NUMBER_WORDS
        for stem in _stems(token)
        if stem not in STOP_WORDS or len(stem) == 1
    )


def _of_doubtful_case(text: str, words: tuple[str, ...]) -> tuple[str, ...]:
    if text.islower() or text.isupper() or text.istitle():
        return words
    # Ahead of a comma, the first word opens a phrase: "Besides yoga, what does she do?"
    return () if "," in text else words[:1]


def _caseless(words: tuple[str, ...]) -> frozenset[str]:
    """Any word of a script without capitals may be a name, and the embedder may not know it."""
    return frozenset(word for word in words if word.isalpha() and word.upper() == word.lower())


def _lacks_a_name(one: QuestionTraits, other: QuestionTraits) -> bool:
    return not one.names <= set(other.words)


def _numbers_differ(one: QuestionTraits, other: QuestionTraits) -> bool:
    """Numbers may move about, as in "3 June" and "June 3", but "2 to 5" is not "5 to 2"."""

    def shapes(reading: QuestionTraits) -> list[str]:
        return sorted(reading.numbers, key=lambda number: number.isalpha() + 2 * (len(number) == 4))

    return shapes(one) != shapes(other)


def _kinds_differ(one: QuestionTraits, other: QuestionTraits) -> bool:
    """A plain "what" can stand for a reason, a place or a person, but rarely for a time."""
    kinds = {one.kind, other.kind}
    return len(kinds) == 2 and (None not in kinds or "time" in kinds)
