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
_SYMBOLS = b'*"[]{}<>=+|\\!?%&^\t\r'
_NO_SYMBOLS = bytes.maketrans(_SYMBOLS, b" " * len(_SYMBOLS))
_OTHER_SYMBOLS = re.compile(r"[^\x00-\x7f](?<![\w—£€])")
_HEADING = re.compile(r"# (?<!\w# )|##+")


def _encoded(replacements: dict[str, str]) -> list[tuple[bytes, bytes]]:
    return [(old.encode(), new.encode()) for old, new in replacements.items()]


def _by_ending(contractions: dict[str, str]) -> dict[bytes, list[tuple[bytes, bytes]]]:
    """The replacements, in their order, under the letter that follows the apostrophe."""
    grouped: dict[bytes, list[tuple[bytes, bytes]]] = {}
    for written, spelled in _encoded(contractions):
        grouped.setdefault(written.partition(b"'")[2][:1], []).append((written, spelled))
    return grouped


_CONTRACTIONS = _by_ending(table("grammar")["contractions"])
_CONTRACTED = re.compile(b"'([%b])" % b"".join(_CONTRACTIONS))
# A step is taken only if the text holds its mark, which is far quicker to look for.
_STEPS = (
    *((mark.encode(), _encoded(row)) for mark, row in table("grammar")["rewordings"].items()),
    (b"", _encoded({mark: f" {mark} " for mark in ",;:—()"} | {"...": " ", ". ": " "})),
    (b"_", _encoded({" _": " ", "_ ": " "})),
    (b"'", _encoded({" '": " ", "' ": " "})),
)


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
    plain = text.encode().translate(_NO_SYMBOLS)
    for ending in dict.fromkeys(_CONTRACTED.findall(plain)):
        for written, spelled in _CONTRACTIONS[ending]:
            plain = plain.replace(written, spelled)
    for mark, replacements in _STEPS:
        for written, spelled in replacements if mark in plain else ():
            plain = plain.replace(written, spelled)
    text = plain.decode()
    return (_HEADING.sub(" ", text) if b"# " in plain else text).split("\n")
