"""Finds the authors that a question names.

In "What did Ann paint?" the name says whose notes to prefer and nothing about the subject. Left in,
it pulls up every greeting addressed to Ann.
"""

import re
from collections.abc import Callable, Iterator

from trueloom.search.lexical import STOP_WORDS, terms

_WORD = re.compile(r"(\w+)(?:['’]s\b)?")
# "What did I tell you about" asks memory for something, and is no part of that something.
_FRAME = re.compile(
    r"^\W*(?:what (?:did|have|do) (?:i|we|you) (?:tell|told|say|said|know|remember|mention|note)\w*"
    r"(?: you| me)? (?:about|regarding)"
    r"|(?:do|can) you (?:remember|recall)(?: anything)?(?: about)?"
    r"|(?:remind|tell) me (?:about|of))\b",
    re.I,
)
_ENDS_A_CLAUSE = re.compile(r"[A-Z]\w+(?=[,.!?]| [–-]|$)")
_BEFORE_AN_ADDRESS = re.compile(
    r"(?:^|[,.!?–-] |\b(?i:hey|hi|hello|thanks|wow|congrats|you|yeah|yes|bye|sorry) )\Z"
)


def handles(author: str) -> Iterator[str]:
    """What a question may call an author: each part of the name, or the first part's start."""
    parts = re.findall(r"[^\W_]+", author.casefold().partition("@")[0])
    yield author.casefold()
    yield from (part for part in parts if len(part) > 1 and not part.isdigit())
    if parts and len(parts[0]) > 4:
        # Short forms stay capitalised, so that "Mel" finds Melanie and "car" does not find Carol.
        yield from (parts[0][:length].capitalize() for length in (3, 4))


def possible_handles(question: str) -> set[str]:
    """All that `split` may ask about."""
    return {form for word in _WORD.findall(question) for form in (word, word.casefold())}


def split(question: str, is_handle: Callable[[str], bool]) -> tuple[tuple[str, ...], str]:
    """The authors' handles, and the question as they would have put it: "What did I paint?"."""
    names: list[str] = []

    def take(match: re.Match[str]) -> str:
        word, lower = match[1], match[1].casefold()
        if lower in STOP_WORDS and (word == lower or match.start() == 0):  # Will, or will.
            return match[0]
        handle = next(filter(is_handle, (lower, word)), None)
        if handle is None:
            return match[0]
        names.append(handle)
        return "I" if word == match[0] else "my"

    asked = _FRAME.sub("", question)
    topic = re.sub(r"\b(?:I )+(I|my)\b", r"\1", " ".join(_WORD.sub(take, asked).split()))
    return tuple(names), next(filter(terms, (topic, asked)), question)


def addressed(text: str) -> set[str]:
    """The terms of the names that `text` speaks to ("Thanks, Ann!") and not about."""
    return {
        term
        for name in _ENDS_A_CLAUSE.finditer(text)
        if _BEFORE_AN_ADDRESS.search(text, max(0, name.start() - 10), name.start())
        for term in terms(name[0])
    }
