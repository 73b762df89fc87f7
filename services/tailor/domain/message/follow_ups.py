"""Recognises the short messages that lean on an earlier one, or only end the exchange."""

import re

from trueloom.search.lexical import terms

_FOLLOW_UP_WORDS = 12

_ASSENT = frozenset(
    terms(
        """yes yeah yep yup y sure ok okay alright right fine good great perfect absolutely
        definitely certainly course correct confirm approve agreed go ahead proceed continue try
        retry sounds works let's thanks thank pls first second last one like love
        sí oui ja claro vale sim 好的 好吧 是的 可以 行 はい お願いします"""
    )
)
_CLOSING = re.compile(
    r"\W*(?:(?:ok(?:ay)?|great|perfect|cool|nice|good|awesome)\W+)?"
    r"(?:no|nope|nah|not now|never ?mind|don['’]?t|thanks?|thx|cheers|bye|goodbye|hi|hello|hey"
    r"|谢谢|不用了?|不要)\b",
    re.IGNORECASE,
)
_PLEASANTRY = frozenset(
    terms(
        """nope nah never mind nevermind thx cheers bye goodbye hi hello hey cool nice awesome
        much lot help need bother worry later today anyway 谢谢 不用了 不要"""
    )
)
_QUESTION_WORD = re.compile(r"\W*(?:who|what|how|why|where|when)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"^\W*(?:yes|yeah|sure|ok|okay|and|also|now|then|same|(?:what|how) about)\b"
    r"|\b(?:again|instead|too|(?:do|does|try|make|send|book|for|with) (?:it|that|them|those))\b"
    r"|\b(?:it|that|them|one)\W*$",
    re.IGNORECASE,
)


def is_pleasantry(text: str) -> bool:
    return set(terms(text)) <= _ASSENT | _PLEASANTRY


def is_brief(message: str) -> bool:
    return len(message) <= 120 and len(message.split()) <= _FOLLOW_UP_WORDS


def asks(text: str) -> bool:
    return "?" in text or "？" in text or _QUESTION_WORD.match(text) is not None


def only_assents(message: str) -> bool:
    return is_brief(message) and not asks(message) and _ASSENT.issuperset(terms(message))


def closes(message: str) -> bool:
    """Whether it declines, thanks or greets, and asks for nothing."""
    if not _CLOSING.match(message) or re.search(r"\b(?:yes|go ahead|(?<!n't )do it)\b", message):
        return False
    return is_pleasantry(message)


def points_back(message: str) -> bool:
    return _POINTS_BACK.search(message) is not None
