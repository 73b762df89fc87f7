"""Tells a user's own words from what a coding agent's harness adds to them."""

import re
from collections.abc import Iterable, Iterator

from trueloom.formats.entries import Entry, Noted, Said

# A harness names its tags in several words, as <system-reminder> and <environment_context> are.
_OPENING = re.compile(r"\s*<([a-z]+[-_][\w-]+|skill|image|tick)(?: [^<>]{0,300})?>")


def apart(entries: Iterable[Entry]) -> Iterator[Entry]:
    """`entries`, with the tagged blocks that open a user's message as notes."""
    for entry in entries:
        if not isinstance(entry, Said):
            yield entry
            continue
        text, end = entry.text, 0
        while (tag := _OPENING.match(text, end)) and (
            closing := text.find(f"</{tag[1]}>", tag.end())
        ) >= 0:
            end = closing + len(tag[1]) + len("</>")
        if end:
            yield Noted(text[:end])
        if text[end:].strip() or not end:
            yield Said(text[end:].strip())


def tagged(name: str, text: str) -> str:
    """What the first tag of that name holds."""
    inside, closed, _ = text.partition(f"<{name}>")[2].partition(f"</{name}>")
    return inside.strip() if closed else ""
