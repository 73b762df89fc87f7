"""Decides which text a turn is routed by.

Most messages are routed whole, for one embedding. Two kinds are not. In a long message the request
would drown in what was pasted around it, and a follow-up has its subject in the history.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.search.passages import passages
from trueloom.tailor.domain.message import follow_ups


@dataclass(frozen=True, slots=True)
class HistoryMessage:
    text: str
    from_user: bool = True


@dataclass(frozen=True, slots=True)
class Part:
    """A text to search by. Its matches lose `discount`, for being further from the request."""

    text: str
    discount: float = 0.0
    from_history: bool = False
    pasted: bool = False
    """It stands beside a plain question, whose best tool it must not outrank."""
    trimmed: bool = False
    """The message says more than this."""

    @property
    def fires_lanes(self) -> bool:
        """A lane does not weigh its evidence, so it gets only what is surely the request."""
        return self.discount <= 0.05


LATEST_HISTORY = 8
_SHORT_CHARACTERS, _SHORT_LINES = 600, 4
_EDGE_CHARACTERS = 16_000

_FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
_MACHINE_LINE = re.compile(
    r"""^\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2}\ +\d+\ \d\d:\d\d)  # a time
    |^\W{0,3}(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|Traceback)\b
    |^\s+(?:at\ \S+\(|File\ ")  # a stack frame
    |\b\w+=\S+\ \w+=""",
    re.VERBOSE,
)
_PLAIN_WORD = re.compile(r"[(\"'“]?[^\W\d_]+(?:['’，、-][^\W\d_]+)*\W{0,2}")
# Anchored to the start of a word, or a long run without spaces would take quadratic time.
_WORD_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
_SENTENCE_END = re.compile(r"\n+|(?<=[.!?])\s+|(?<=[。！？])")


def parts_of(message: str, history: Sequence[HistoryMessage] = ()) -> list[Part]:
    """The parts to search by, the likeliest request first."""
    own = _parts(message)
    if not history or not follow_ups.is_brief(message) or follow_ups.closes(message):
        return own
    if follow_ups.only_assents(message):
        return _subject(history, discount=0.0) or own
    was_asked = not history[-1].from_user and follow_ups.asks(history[-1].text[-200:])
    if (was_asked and not follow_ups.asks(message)) or follow_ups.points_back(message):
        return own + _subject(history, discount=0.1)
    return own


def gist(message: str) -> str:
    """The part of a message that holds its request."""
    return _parts(message)[0].text


def _subject(history: Sequence[HistoryMessage], discount: float) -> list[Part]:
    """What the agent last offered, and what the user last asked for."""
    recent = [earlier for earlier in reversed(history[-LATEST_HISTORY:]) if earlier.text.strip()]
    offers = (earlier.text for earlier in recent if not earlier.from_user)
    requests = (e.text for e in recent if e.from_user and not follow_ups.only_assents(e.text))
    parts = []
    if offer := next(offers, ""):
        closing = _sentences(offer[-_SHORT_CHARACTERS:])[-2:]
        parts.append(Part(" ".join(closing), discount, from_history=True))
    if request := next(requests, ""):
        parts.append(Part(gist(request), discount + 0.06, from_history=True))
    return parts


def _parts(message: str) -> list[Part]:
    message = message.strip()
    if _is_short(message) and "\n" not in message:
        return [Part(message)]
    if len(message) > 2 * _EDGE_CHARACTERS:
        message = f"{message[:_EDGE_CHARACTERS]}\n{message[-_EDGE_CHARACTERS:]}"
    prose = _prose(message) or message
    if not _is_short(prose):
        return _long_parts(prose)
    # A few lines of code or data may be all that says what the request is about.
    pasted = [Part(message, 0.06)] if prose != message and _is_short(message) else []
    return [Part(prose, trimmed=prose != message), *pasted]


def _prose(message: str) -> str:
    """The message without its code blocks, and without lines that a program wrote."""
    lines = [line for line in _FENCED.sub("", message).splitlines() if _is_prose(line)]
    shapes = [_WORD_WITH_DIGIT.sub("", line) for line in lines]
    repeats = Counter(shapes)
    return "\n".join(line for line, shape in zip(lines, shapes, strict=True) if repeats[shape] < 4)


def _long_parts(prose: str) -> list[Part]:
    """People put the request first or last. If one end is a question, that is surely it."""
    sentences, body = _sentences(prose), passages(prose)
    first, last = sentences[0][:_SHORT_CHARACTERS], sentences[-1][-_SHORT_CHARACTERS:]
    rest = [*body[:2], *body[2:][-2:]]
    if len(body) == 1:
        discounts = {first: 0.06, last: 0.06, body[0]: 0.0}
    elif question := next((end for end in (last, first) if end.endswith(("?", "？"))), None):
        return [Part(question), *(Part(text, 0.1, pasted=True) for text in rest)]
    else:
        discounts = dict.fromkeys(rest, 0.15) | {first: 0.04, last: 0.02}
    return sorted((Part(*pair) for pair in discounts.items()), key=lambda part: part.discount)


def _is_short(text: str) -> bool:
    return len(text) <= _SHORT_CHARACTERS and text.count("\n") < _SHORT_LINES


def _is_prose(line: str) -> bool:
    words = line.split()
    if not words or _MACHINE_LINE.search(line[:300]):
        return False
    plain = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
    return 2 * plain >= len(words) or line.rstrip().endswith(("?", "？"))


def _sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()] or [""]
