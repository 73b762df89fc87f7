"""Cuts text into sentences of normalised words.

Only what the writer says in their own voice is kept. Code blocks, tables, block quotes and drafts
are left out, and a quotation becomes one blank word. No sentence is longer than `_LONGEST`, so
whatever is done a sentence at a time costs in proportion to the text.
"""

import re
from dataclasses import dataclass

from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.spelling import QUOTATION, normalised, with_plain_marks

_LONGEST = 600
# It opens on one class of characters, which lets the search skip from mark to mark.
_NOT_PROSE = re.compile(
    r"""[`~"'\n](?:
      (?P<block>(?<=`)``(?s:.*?)(?:```|\Z) | (?<=~)~~(?s:.*?)(?:~~~|\Z) | (?<=\n)[ ]{0,3}[>|].*)
    | (?P<code>(?<=`)[^`\n]{1,200}+`)
    | (?<=\W")[^"\n]{1,400}+"
    | (?<=[^\w']')(?=\w)(?>(?:[^'\n]|(?<=\w)'(?=\w)){1,300})'(?!\w)
    )""",
    re.VERBOSE,
)
# Groups are atomic and never possessive, which Python 3.11.2 gets wrong.
_SENTENCE = re.compile(
    r"((?:[-*•+✓✔✅☑]|\d{1,3}[.)])[ ]+)?"
    r"([^\s.!?](?>(?:[^\n.!?]++|[.!?](?![\s*_).!?]|\Z)|(?<=e\.g|i\.e| vs)\.)*)[.!?]*+)"
)
_NAME = re.compile(r"(?<=[a-z,*][ *])[A-Z][a-z]{2,20}")
_CODE_BREAK = re.compile(r"[^\w./-]")
_JSON = re.compile(r'\s{0,20}(?:\[\s{0,20})?\{\s{0,20}"')
_OPENS_DRAFT = cue("opens_draft")


@dataclass(slots=True)
class Sentence:
    """One sentence, heading or list item. `start` and `end` index the text it was cut from."""

    start: int
    end: int
    words: list[str]
    """In lower case, with contractions spelled out and inner punctuation as words of its own."""
    written: str
    """As it was written, but with its quotations blanked."""
    is_question: bool = False
    is_item: bool = False

    @property
    def names(self) -> set[str]:
        """The capitalised words after the first, in lower case."""
        return {name.lower() for name in _NAME.findall(self.written)}


def read_sentences(text: str, offset: int = 0) -> list[Sentence]:
    """The sentences of a text that starts at `offset`. A JSON document has none."""
    if _JSON.match(text) and text.rstrip().endswith(("}", "]")):
        return []
    pieces = _pieces(_NOT_PROSE.sub(_blank, "\n" + with_plain_marks(text))[1:])
    sentences, draft_ends = [], 0
    for (start, end, written, is_item), line in zip(
        pieces, normalised([piece[2] for piece in pieces]), strict=False
    ):
        words = line.split()
        if start < draft_ends or not words:
            continue
        asks = "?" in written and "?" in written[-3:]
        sentence = Sentence(start + offset, end + offset, words, written, asks, is_item)
        sentences.append(sentence)
        if (words[-1] == ":" or words[0] in ("subject", "dear")) and _OPENS_DRAFT.find(sentence):
            draft_ends = _end_of_draft(text, end)
    return sentences


def _blank(match: re.Match[str]) -> str:
    """What stands for something that is not prose, at the same length."""
    found = match[0]
    if match.lastgroup == "block":
        return "\n" * len(found)
    if match.lastgroup == "code":
        return "`" + _CODE_BREAK.sub("_", found[1:-1]) + " "
    following = match.string[match.end() : match.end() + 2]
    ends_sentence = found[-2] in ".!?" and following[1:].isupper()
    return QUOTATION.ljust(len(found) - 1) + ("." if ends_sentence else " ")


def _pieces(prose: str) -> list[tuple[int, int, str, bool]]:
    """The start, end and text of each sentence, and whether it is an item of a list."""
    pieces = []
    for match in _SENTENCE.finditer(prose):
        start, end = match.span()
        if end - start <= _LONGEST:
            pieces.append((start, end, match[2], match[1] is not None))
            continue
        for cut in range(start, end, _LONGEST):
            stop = min(end, cut + _LONGEST)
            pieces.append((cut, stop, prose[cut:stop], False))
    return pieces


def _end_of_draft(text: str, start: int) -> int:
    """A draft that is set off by rules, quotes or a fence ends there. Any other runs to the end."""
    opening = text[start : start + 12].lstrip()
    if opening.startswith((">", "```", '"', "“", "|")):
        return start
    closing = text.find("\n---", start + 12)
    return closing if closing >= 0 else len(text)
