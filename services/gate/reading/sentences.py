"""Cuts text into sentences, and brings each to the one form that patterns are written in.

Only what the writer says in their own voice is kept: code blocks and block quotes are left out, and
a quotation becomes one blank word. No sentence is longer than `_LONGEST`, so whatever is done a
sentence at a time costs in proportion to the text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from trueloom.gate.reading.language import language_of
from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.words import folded

_LONGEST = 600
_PLAIN_MARKS = str.maketrans("‘’“”„«»「」\r\u00a0", '\'\'"""""""  ')
# Groups are atomic and never possessive, which Python 3.11.2 gets wrong.
_NOT_PROSE = re.compile(
    r"""[`~"'\n<](?:
      (?P<block>(?<=`)``(?s:.*?)(?:```|\Z) | (?<=~)~~(?s:.*?)(?:~~~|\Z) | (?<=\n)[ ]{0,3}>.*
        | (?<=<)/?(?:(?:final_)?(?:answer|response)|reply|result|message|summary|p|li|br)[ ]?/?>)
    | (?P<code>(?<=`)[^`\n]{1,200}+`)
    | (?<=[^0-9A-Za-z]")[^"\n]{1,400}+"
    | (?<=[^\w']')(?=\w)(?>(?:[^'\n]|(?<=\w)'(?=\w)){1,300})'(?!\w)
    )""",
    re.VERBOSE,
)
_SENTENCE = re.compile(
    r"""(?P<row>\|[^\n]+)
      | (?:(?:[-*•+]|\#{1,6}|\d{1,3}[.)]|(?:Final[ ])?Answer:)[ ]+)?
        (?P<text>[^\s.!?](?>(?:[^\n.!?。！？]++|[.!?](?![\s*_).!?]|\Z)
          |(?<=e\.g|i\.e|[ ]vs|[ ][DMS]r)\.)*)
        [.!?。！？]*+)""",
    re.VERBOSE,
)
_JSON = re.compile(r"""\s{0,20}(?:\[\s{0,20})?\{\s{0,20}["']""")
_JSON_TEXT = re.compile(
    r"""["'](?:answer|context|message|response|reply|text|content|summary|final_answer)["']\s*:\s*
        (?:"((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)')""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"""\\[n"']""")
_SPELLINGS = table("languages/en")["spellings"]
_SPELLING = re.compile("|".join(map(re.escape, _SPELLINGS)).join(("(?:", r")\b")))
_TOKEN = re.compile(
    r"""[\w$€£#@~/%][\w'$#@/%+=&-]*(?:(?:\.(?=[\w/])|(?<=\d),(?=\d)|:(?=[\d/]))[\w'$#@/%+=&-]+)*"""
    r"""|[,;:?"✓✗]"""
)
_SIGNS = str.maketrans(
    dict.fromkeys("✅✔☑🟢", "✓") | dict.fromkeys("❌✘⚠🔴⏳", "✗") | dict.fromkeys("—–", ";")
    | {"(": ",", ")": ",", "|": ":", "、": ",", "`": None, "*": None}
)  # fmt: skip
_NAME = re.compile(r"[\w#/-]*[\d._][\w./-]*\w", re.ASCII)
_CODE_BREAK = re.compile(r"[^\w./#-]")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, heading, list item or table row. `start` and `end` index the text."""

    start: int
    end: int
    text: str
    """In lower case, with no accents or contractions, and a space between words and marks."""
    words: frozenset[str]
    language: str
    is_prose: bool = True
    """False for a row of a table, and for text inside a JSON reply."""

    @property
    def is_question(self) -> bool:
        return self.text.endswith("?")


def sentences_in(text: str, likely_language: str = "en") -> Iterator[Sentence]:
    if not (_JSON.match(text) and text.rstrip().endswith(("}", "]"))):
        yield from _read(text, 0, likely_language, is_prose=True)
        return
    for found in _JSON_TEXT.finditer(text):
        group = found.lastindex or 0
        inner = _ESCAPE.sub(lambda escape: " \n" if escape[0] == r"\n" else "' ", found[group])
        yield from _read(inner, found.start(group), likely_language, is_prose=False)


def _read(text: str, offset: int, likely: str, *, is_prose: bool) -> Iterator[Sentence]:
    plain = text if text.isascii() else text.translate(_PLAIN_MARKS)
    prose = _NOT_PROSE.sub(_blank, "\n" + plain)[1:]
    for found in _SENTENCE.finditer(prose):
        kind = found.lastgroup or ""
        for start in range(found.start(kind), found.end(), _LONGEST):
            end = min(found.end(), start + _LONGEST)
            tokens = _tokens(prose[start:end].strip("| "))
            if tokens:
                line, words = " ".join(tokens), frozenset(tokens)
                first = found.start() if start == found.start(kind) else start
                yield Sentence(
                    *(first + offset, end + offset, line, words),
                    language_of(line, words, likely),
                    is_prose and kind == "text",
                )


def _tokens(written: str) -> list[str]:
    text = folded(written).replace("[x]", "✓").replace(" - ", " ; ").translate(_SIGNS)
    if "'" in text or "cannot" in text:
        text = _SPELLING.sub(lambda short: _SPELLINGS[short[0]], text)
    return _TOKEN.findall(text)


def _blank(match: re.Match[str]) -> str:
    """What stands for something that is not prose, at the same length."""
    found = match[0]
    if match.lastgroup == "block":
        return "\n" * len(found)
    if match.lastgroup == "code" or _NAME.fullmatch(found[1:-1]):
        # The underscore keeps a word of code from being read as a word of the sentence.
        return "`" + _CODE_BREAK.sub("_", found[1:-1]) + ("_" if found[1:-1].isalpha() else "`")
    following = match.string[match.end() : match.end() + 2]
    ends_sentence = found[-2] in ".!?" and following[1:].isupper()
    return '"'.ljust(len(found) - 1) + ("." if ends_sentence else " ")
