"""Cuts text into sentences of normalised words.

Only what the writer says in their own voice is kept. Code blocks, tables, block quotes and drafts
are left out, and a quotation becomes one blank word. No sentence is longer than `_LONGEST`, so
whatever is done a sentence at a time costs in proportion to the text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.vocabulary import table

QUOTATION = "\x01"

_LONGEST = 600
_TYPOGRAPHY = (("’", "'"), ("‘", "'"), ("ʼ", "'"), ("“", '"'), ("”", '"'), ("–", "—"))
_NOT_PROSE = re.compile(
    r"""(?=[`~"'\n])(?:
      (?P<block>```(?s:.*?)(?:```|\Z) | ~~~(?s:.*?)(?:~~~|\Z) | \n[ ]{0,3}[>|][^\n]*)
    | (?P<code>`[^`\n]{1,200}`)
    | (?<!\w)"[^"\n]{1,400}" | (?<![\w'])'(?=\w)(?:[^'\n]|(?<=\w)'(?=\w)){1,300}+'(?!\w)
    )""",
    re.VERBOSE,
)
_SENTENCE = re.compile(
    rf"[^\s.!?](?:[^\n.!?]{{1,{_LONGEST}}}+|[.!?](?![\s*_).!?]|\Z)|(?<=e\.g|i\.e| vs)\.){{0,24}}+[.!?]*"
)
_BULLET = re.compile(r"(?:[-*•+✓✔✅☑]|\d{1,3}[.)])\s")
_WORD = re.compile(r"[\w`$£€#@~/]++(?:['.-][\w/@]++)*+|\.\w++|[,;:—()]|\x01")
_NAME = re.compile(r"(?<=[a-z,*][ *])[A-Z][a-z]{2,20}")
_CODE_BREAK = re.compile(r"[^\w./-]")
_JSON = re.compile(r'\s{0,20}(?:\[\s{0,20})?\{\s{0,20}"')
_CONTRACTIONS: dict[str, str] = table("grammar")["contractions"]
_CONTRACTION = re.compile(
    "|".join(_CONTRACTIONS)
    + r"|'s(?:(?<=\bit's)|(?<=that's|here's|what's)|(?<=thing's)|(?= been| now))"
)
_ASIDE = re.compile(r" (?:gone|went) ahead and|, (?:however|though),")
_OPENS_DRAFT = cue("opens_draft")


@dataclass(slots=True)
class Sentence:
    """One sentence, heading or list item. `start` and `end` index the text it was cut from."""

    start: int
    end: int
    words: list[str]
    """In lower case, with contractions spelled out and inner punctuation as words of its own."""
    text: str
    """The words, joined by single spaces."""
    written: str
    """As it was written, but with its quotations blanked."""
    is_question: bool = False
    is_item: bool = False

    @property
    def names(self) -> set[str]:
        """The capitalised words after the first, in lower case."""
        return {name.lower() for name in _NAME.findall(self.written)}

    def after(self, match: re.Match[str]) -> list[str]:
        """The words that follow a match in `text`."""
        return self.text[match.end() :].split()


def read_sentences(text: str, offset: int = 0) -> list[Sentence]:
    """The sentences of a text that starts at `offset`. A JSON document has none."""
    if _JSON.match(text) and text.rstrip().endswith(("}", "]")):
        return []
    sentences, draft_ends = [], 0
    prose = _prose(text)
    for start, end in _spans(prose):
        if start < draft_ends or not (sentence := _read(prose, start, end)):
            continue
        sentence.start, sentence.end = start + offset, end + offset
        sentences.append(sentence)
        if _opens_draft(sentence):
            draft_ends = _end_of_draft(text, end)
    return sentences


def _prose(text: str) -> str:
    """The text at its own length, with all that is not prose blanked."""
    if not text.isascii():
        for mark, plain in _TYPOGRAPHY:
            text = text.replace(mark, plain)
    return _NOT_PROSE.sub(_blank, "\n" + text)[1:]


def _blank(match: re.Match[str]) -> str:
    found = match[0]
    if match.lastgroup == "block":
        return "\n" * len(found)
    if match.lastgroup == "code":
        return "`" + _CODE_BREAK.sub("_", found[1:-1]) + " "
    following = match.string[match.end() : match.end() + 2]
    ends_sentence = found[-2] in ".!?" and following[1:].isupper()
    return QUOTATION.ljust(len(found) - 1) + ("." if ends_sentence else " ")


def _spans(prose: str) -> Iterator[tuple[int, int]]:
    for match in _SENTENCE.finditer(prose):
        start, end = match.span()
        for cut in range(start, end, _LONGEST):
            yield cut, min(end, cut + _LONGEST)


def _read(prose: str, start: int, end: int) -> Sentence | None:
    raw = prose[start:end]
    bullet = _BULLET.match(raw)
    plain = raw[bullet.end() if bullet else 0 :].lower().replace(" - ", " — ")
    if "'" in plain or "cannot" in plain:
        plain = _CONTRACTION.sub(_spell_out, plain)
    if " ahead " in plain or ", however," in plain or ", though," in plain:
        plain = _ASIDE.sub("", plain)
    words = _WORD.findall(plain.lstrip("#_ "))
    if not words or (len(words) == 1 and words[0].isdigit()):
        return None
    numbered = start > 2 and prose[start - 2] == "." and prose[start - 3].isdigit()
    is_item = bool(bullet) or (numbered and "\n" in prose[max(0, start - 8) : start])
    return Sentence(start, end, words, " ".join(words), raw, "?" in raw[-3:], is_item)


def _spell_out(match: re.Match[str]) -> str:
    if match[0] == "'s":
        return " has" if match.string.startswith(" been", match.end()) else " is"
    return " " + _CONTRACTIONS[match[0]]


def _opens_draft(sentence: Sentence) -> bool:
    might = sentence.words[-1] == ":" or sentence.words[0] in ("subject", "dear")
    return might and bool(_OPENS_DRAFT.find(sentence))


def _end_of_draft(text: str, start: int) -> int:
    """A draft that is set off by rules, quotes or a fence ends there. Any other runs to the end."""
    opening = text[start : start + 12].lstrip()
    if opening.startswith((">", "```", '"', "“", "|")):
        return start
    closing = text.find("\n---", start + 12)
    return closing if closing >= 0 else len(text)
