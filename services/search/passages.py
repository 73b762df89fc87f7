"""Splits a long text into parts that an embedder can see whole."""

import re
from collections.abc import Iterator

# From the best place to cut to the worst: paragraphs, lines, sentences, words.
_BREAKS = tuple(
    re.compile(pattern)
    for pattern in (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？；])", r"(?<= )")
)


def passages(text: str, limit: int = 800) -> list[str]:
    """Consecutive parts of `text`, cut at the largest natural break that fits.

    `limit` counts UTF-8 bytes, which follow tokens across scripts better than characters do. The
    default is about 200 tokens of prose. Only blank space is lost, and there is always one part.
    """
    parts, size = [""], 0
    for piece in _pieces(text.strip(), limit, level=0):
        if size + _size(piece) > limit:
            parts.append("")
            size = 0
        parts[-1] += piece
        size += _size(piece)
    return [part.strip() for part in parts if part.strip()] or [""]


def _pieces(text: str, limit: int, level: int) -> Iterator[str]:
    if _size(text) <= limit:
        yield text
    elif level == len(_BREAKS):
        yield from text
    else:
        for piece in _BREAKS[level].split(text):
            yield from _pieces(piece, limit, level + 1)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
