"""Splits an English message into what it asks for and what it says not to do.

An embedder gives "cancel it" and "don't cancel it" nearly the same vector, and gives a double
request the vector of its louder half. So each clause is searched by itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from trueloom.search.lexical import STOP_WORDS
from trueloom.tailor.domain.message import phrasing, verbs

_MOST_CLAUSES = 8
# "A and B" is two objects of one verb only in a request of at most this many words.
_SHORT_REQUEST = 12


class _Kind(Enum):
    REQUEST = auto()
    DECLINED = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Clauses:
    wanted: str
    """The message without its declined clauses."""
    requests: tuple[str, ...]
    """Each thing that it asks for, from the verb or the question word on."""
    declined: tuple[str, ...]
    """Each thing not to do, without the "don't"."""


def clauses_of(text: str) -> Clauses:
    text = text.replace("’", "'")
    found: dict[_Kind, list[str]] = {kind: [] for kind in _Kind}
    wanted: list[str] = []
    last = _Kind.OTHER
    for joint, piece in pieces(text):
        kind, body = _classified(piece, after_then="then" in joint)
        if kind is _Kind.OTHER and _goes_on(last, joint):
            kind = last
            found[kind] += _joined(found[kind].pop(), joint, body)
        elif body:
            found[kind].append(body)
        if kind is not _Kind.DECLINED:
            wanted.append(joint + piece if wanted else piece)
        last = kind if found[kind] else _Kind.OTHER
    requests = tuple(found[_Kind.REQUEST][:_MOST_CLAUSES])
    declined = tuple(found[_Kind.DECLINED][:_MOST_CLAUSES])
    return Clauses("".join(wanted) if declined else text, requests, declined)


def pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each piece with the words or marks that join it to the one before. Quotes stay whole."""
    masked = phrasing.QUOTED.sub(lambda quote: "x" * len(quote[0]), text)
    joint, start = "", 0
    for match in phrasing.BREAK.finditer(masked):
        if piece := text[start : match.start()].strip():
            yield joint, piece
        joint, start = match[0].lower(), match.end()
    if piece := text[start:].strip():
        yield joint, piece


def without_lead_in(piece: str) -> str:
    """The piece from its verb on: without "please", "could you" and their like."""
    body = phrasing.FILLER.sub("", piece, count=1)
    asking = phrasing.ASKING.match(body)
    return phrasing.FILLER.sub("", body[asking.end() :], count=1) if asking else body


def is_noun_phrase(piece: str) -> bool:
    """A few words that neither ask nor tell anything: "the garden"."""
    kind, _ = _classified(piece, after_then=False)
    return kind is _Kind.OTHER and len(piece.split()) <= 3 and not phrasing.SUBJECT.search(piece)


def _classified(piece: str, *, after_then: bool) -> tuple[_Kind, str]:
    body = phrasing.FILLER.sub("", piece, count=1)
    if passive := phrasing.FORBIDDING_PASSIVE.match(body):
        subject, verb = filter(None, passive.groups())
        verb = "send" if verb == "sent" else verb
        if _starts_with_verb(verb):
            return _Kind.DECLINED, f"{verb} {subject}"
    forbidding, unwilling = phrasing.FORBIDDING.match(body), phrasing.UNWILLING.match(body)
    if unwilling and not forbidding and _starts_with_verb(body[unwilling.end() :]):
        forbidding = unwilling
    if forbidding:
        act = body[forbidding.end() :]
        return (_Kind.OTHER, body) if phrasing.CONDITION.search(act) else (_Kind.DECLINED, act)
    if phrasing.ASKING.match(body):
        return _Kind.REQUEST, without_lead_in(body)
    asks = after_then or phrasing.QUESTION.match(body) or _is_command(body)
    return _Kind.REQUEST if asks else _Kind.OTHER, body


def _starts_with_verb(text: str) -> bool:
    return verbs.stem_of(text.partition(" ")[0]) in verbs.ALL


def _is_command(text: str) -> bool:
    first = text.partition(" ")[0].lower()
    if first in STOP_WORDS or (first.endswith(("ing", "ed", "s")) and len(first) > 4):
        return False
    return _starts_with_verb(text) or phrasing.VERB_AND_OBJECT.match(text) is not None


def _goes_on(last: _Kind, joint: str) -> bool:
    """Whether a piece with no verb of its own belongs to the clause before it."""
    if last is _Kind.OTHER or re.search(r"[.!?;\n]|but|so\b", joint):
        return False
    return last is _Kind.REQUEST or joint.strip() == "and"


def _joined(clause: str, joint: str, piece: str) -> list[str]:
    """In a short clause a second object makes a second clause: book a hotel, book a flight."""
    words = piece.split()
    is_item = re.search(r"and|&|plus|well", joint) or (joint == ", " and len(words) <= 2)
    if not words:
        return [clause]
    if not is_item or len(clause.split()) + len(words) > _SHORT_REQUEST:
        return [clause + joint + piece]
    is_object = len(words) <= 2 or words[0].lower() in STOP_WORDS
    verb = clause.partition(" ")[0] if is_object and _is_command(clause) else ""
    return [clause, f"{verb} {piece}".strip()]
