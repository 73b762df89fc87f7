"""Nouns, and the things that they name."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from trueloom.gate.evidence.vocabulary import inverted, table, word_class, word_set

Things = frozenset[str]

_TABLE = table("things")
_GROUPS = inverted(_TABLE["groups"])
_REACH = {thing: word_set(others) for thing, others in _TABLE["reach"].items()}
_VAGUE = word_set(_TABLE["kinds"]["vague"])
_PHRASE_ENDS = frozenset().union(
    *map(word_class, ("preposition", "conjunction", "boundary", "auxiliary"))
)
_FUNCTION_WORDS = _PHRASE_ENDS.union(
    *map(word_class, ("adverb", "determiner", "pronoun", "negative")), {"what", "how", "please"}
)
_NONE: Things = frozenset()
_NAMES_NOTHING = _FUNCTION_WORDS | _VAGUE
_DETERMINERS = word_set("the a an your my")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=(\w))\1?(?:ing|ed)|ation|ment|al|e)$")
_LONGEST_WORD = 120

KNOWN: Things = frozenset(_TABLE["groups"])
PARTS_OF_TEXT = word_set(_TABLE["kinds"]["textual"])
_ENDINGS, _BARE_NAMES = ("|".join(_TABLE["files"][kind].split()) for kind in ("endings", "names"))
_BARE_ENDINGS = tuple(_TABLE["files"]["names"].split())
FILE_NAME = re.compile(
    rf"`?([\w~./-]{{0,100}}(?:\.(?:{_ENDINGS})|\.env\.\w{{1,12}})|(?:[\w./-]{{0,100}}/)?(?:{_BARE_NAMES}))"
)


def kind(name: str) -> frozenset[str]:
    """The nouns of one of the kinds in the vocabulary, and their plurals."""
    nouns = word_set(_TABLE["kinds"][name])
    return (
        nouns | {noun + "s" for noun in nouns} | {noun.removesuffix("y") + "ies" for noun in nouns}
    )


def name_parts(name: str) -> list[str]:
    """The words of an identifier, in any of the usual casings."""
    return [part.lower() for part in _NAME_PART.findall(name)]


def singular(word: str) -> str:
    word = word.removesuffix("'s")
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith(("ss", "us", "news", "k8s")) else word.removesuffix("s")


def stems(things: Things) -> Things:
    """Makes "blogged" and "blog" one, and "reservation" and "reserve"."""
    return frozenset(_ENDING.sub("", thing) for thing in things)


@lru_cache(maxsize=8192)
def _named_by(word: str) -> Things:
    if ("." in word or word.endswith(_BARE_ENDINGS)) and FILE_NAME.fullmatch(word):
        return frozenset({"file"})
    noun = singular(word.lstrip("`"))
    if noun in _VAGUE or not noun[:1].isalpha():
        return frozenset()
    return _GROUPS.get(word) or _GROUPS.get(noun) or frozenset({noun})


def things_in(words: Iterable[str]) -> Things:
    """What these words name, with words for the same thing made one."""
    named = set(words) - _NAMES_NOTHING
    return _NONE.union(*[_named_by(word) for word in named if len(word) <= _LONGEST_WORD])


def with_reach(things: Things) -> Things:
    """These things, and those that a tool for them also gets at."""
    return things.union(*(_REACH.get(thing, ()) for thing in things))


def noun_phrase(words: Sequence[str]) -> Sequence[str]:
    """The opening words, up to where their phrase ends: "the note" in "the note on the deal"."""
    for at, word in enumerate(words):
        is_modifier = words[at - 1] in _DETERMINERS and word in ("back", "out", "off", "on")
        if (
            at
            and word in _PHRASE_ENDS
            and not is_modifier
            and not (word == "of" and not things_in(words[:at]))
        ):
            return words[:at]
    return words
