"""Brings the many ways of writing a sentence to one: no case, markup, symbols or contractions.

All the sentences of a reply go through each step together, and the steps are plain string
operations where they can be. This is most of what a reply with no fault costs.
"""

import re
from collections.abc import Sequence

from trueloom.gate.evidence.vocabulary import table

QUOTATION = "\x01"
"""The word that stands for anything in quotation marks."""

_TYPOGRAPHY = (("’", "'"), ("‘", "'"), ("ʼ", "'"), ("“", '"'), ("”", '"'), ("–", "—"))
_CONTRACTIONS: dict[str, str] = table("grammar")["contractions"]
_REWORDINGS: dict[str, str] = table("grammar")["rewordings"]
_SYMBOLS = b'*"[]{}<>=+|\\!?%&^\t\r'
_NO_SYMBOLS = bytes.maketrans(_SYMBOLS, b" " * len(_SYMBOLS))
_OTHER_SYMBOLS = re.compile(r"[^\x00-\x7f](?<![\w—£€])")
_PUNCTUATION = ",;:—()"
_LOOSE_ENDS = (("...", " "), (". ", " "), ("' ", " "), (" '", " "), (" _", " "), ("_ ", " "))
_HEADING = re.compile(r"# (?<!\w# )|##+")


def with_plain_marks(text: str) -> str:
    """The text, at its own length, with straight quotes and one kind of dash."""
    if not text.isascii():
        for mark, plain in _TYPOGRAPHY:
            text = text.replace(mark, plain)
    return text


def normalised(sentences: Sequence[str]) -> list[str]:
    """Each sentence as words with blank space between them."""
    text = " " + " \n ".join(sentences).lower() + " "
    if not text.isascii():
        text = _OTHER_SYMBOLS.sub(" ", text)
    text = text.encode().translate(_NO_SYMBOLS).decode()
    if "'" in text:
        for short, long in _CONTRACTIONS.items():
            text = text.replace(short, long)
    for wordy, plain in _REWORDINGS.items():
        text = text.replace(wordy, plain)
    for mark in _PUNCTUATION:
        text = text.replace(mark, f" {mark} ")
    for loose, plain in _LOOSE_ENDS:
        text = text.replace(loose, plain)
    return (_HEADING.sub(" ", text) if "# " in text else text).split("\n")
