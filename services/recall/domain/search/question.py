"""Reads a question once, for every signal and rule that needs it."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import stopwordsiso

from trueloom.recall.domain.search import dates, spans, speakers, wordbag
from trueloom.search.lexical import STOP_WORDS, terms

_MOST_WORDS = 64
_MINOR_WEIGHT = 0.3
# Words that a note need not repeat to answer a question that has them.
LIGHT_WORDS = frozenset(
    terms("kind type sort way thing date day point go went gone get got make made take took")
    + terms("say said tell told use want like attend visit know")
)
# A person may be named by one of these, as by a name.
PEOPLE = frozenset(
    terms("mum mom mother dad father sister brother son daughter wife husband partner grandma")
    + terms("grandpa grandmother grandfather aunt uncle cousin niece nephew friend boss neighbour")
)
# These say which of several answers is wanted, and nothing of the subject.
_PRESENT = re.compile(
    r"\b(?:now(?:adays)?|current(?:ly)?|latest|newest|most recent(?:ly)?"
    r"|the last (?=time|thing|one)|still|these days"
    r"|at (?:the moment|present))\b",
    re.I,
)
# Those English function words that are no common word of another language.
_ENGLISH = frozenset(
    """the what which who when where why how does did is are were have has my our your about of
    with and from that this you should would can""".split()  # noqa: SIM905
)
# What an embedder may blur: identifiers, long numbers, and scripts other than Latin.
_UNREADABLE = re.compile(r"\d{3}|[a-zA-Z]-?\d|\w_\w|[a-z][A-Z]|[\u0370-\u1dff\u2e80-\ud7ff]")
_NAME = re.compile(r"(?<=[\w,] )[^\W\d_a-z][\w+#]*")
_CALENDAR_NAMES = frozenset(terms(" ".join((*spans.MONTHS, *spans.WEEKDAYS))))
# A verb is known by its place: after a pronoun, or else at the end of "When does the lease end?".
_AFTER_A_PRONOUN = re.compile(
    r"\b(?:I|we|you|he|she|they|who)(?: (?:not|ever|usually|last|first))? (\w+)", re.I
)
_AT_THE_END = re.compile(
    r"^wh\w+ .*?\b(?:do|does|did|will) "
    r"(?:.*? )??(?!(?:for|of|with|to|in|on|at|about|the|an?|my|our) )\w+"
    r" (\w+(?: (?:out|up|off))?)\W*$",
    re.I,
)
# "What format", "how long": the answer gives one, and need not use the word.
_KIND_OF_ANSWER = re.compile(
    r"\bhow (\w+)|\b(?:what|which) (\w+) (?:do|does|did) (?:the|my|our) ", re.I
)


@dataclass(frozen=True, slots=True)
class Word:
    term: str
    weight: float
    """Under 1 for a function word of another language."""
    is_name: bool
    is_optional: bool
    """An answer may well do without it, or put it another way."""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    authors: tuple[str, ...]
    """Those whom it names, as `speakers.handles` spells them."""
    topic: str
    """What is left to embed, without those names and without "last week"."""
    words: tuple[Word, ...]
    english: bool
    today: date

    @property
    def names(self) -> set[str]:
        return {word.term for word in self.words if word.is_name}

    @property
    def is_prose(self) -> bool:
        """Whether an English embedder can be trusted with it."""
        return self.english and not _UNREADABLE.search(dates.without_calendar_dates(self.topic))

    @property
    def wants_the_present(self) -> bool:
        return _PRESENT.search(self.text) is not None


def read(text: str, is_author: Callable[[str], bool], today: date) -> Question:
    authors, topic = speakers.split(text, is_author)
    timeless = _PRESENT.sub("", dates.RELATIVE.sub(_unless_a_weekday, topic))
    topic = " ".join(timeless.split()) if terms(timeless) else topic
    foreign = _foreign_function_words(text)
    minor = frozenset(terms(" ".join(foreign)))
    names = {t for name in _NAME.findall(topic) if name[0].isupper() for t in _terms(f"a {name}")}
    names -= _CALENDAR_NAMES
    optional = LIGHT_WORDS.union(minor, _freely_reworded(topic[-300:])) - names
    words = [
        Word(
            term,
            _MINOR_WEIGHT if term in minor and len(term) < 6 else 1.0,
            is_name=term in names and not topic.isupper() and not topic.istitle(),
            is_optional=term in optional,
        )
        # A question that follows pasted text is at its end.
        for term in list(dict.fromkeys(reversed(_terms(topic))))[:_MOST_WORDS]
    ]
    return Question(text, authors, topic, tuple(words), not foreign, today)


def _terms(text: str) -> list[str]:
    return terms(text) + wordbag.spelled_like_stop_words(text)


def _freely_reworded(topic: str) -> list[str]:
    verbs = _AFTER_A_PRONOUN.findall(topic) or _AT_THE_END.findall(topic)
    return terms(" ".join([*verbs, *map("".join, _KIND_OF_ANSWER.findall(topic))]))


def _unless_a_weekday(phrase: re.Match[str]) -> str:
    """A note may say "on Monday" of every Monday, so those words are worth matching."""
    return phrase[0] if phrase["weekday"] else ""


def _foreign_function_words(text: str) -> frozenset[str]:
    """Its function words in the language that has most of them, or none if it is English."""
    words = frozenset(re.findall(r"\w+", text.lower()))
    is_keywords = text.isascii() and "?" not in text
    if is_keywords or words & _ENGLISH:
        return frozenset()
    best = max((words & known for known in _function_words()), key=len)
    return best if len(best) > len(words & STOP_WORDS) else frozenset()


@functools.cache
def _function_words() -> list[frozenset[str]]:
    languages = sorted(stopwordsiso.langs() - {"en"})
    return [frozenset(stopwordsiso.stopwords(language)) for language in languages]
