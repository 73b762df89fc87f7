"""Reads a user's text file, however their editor or shell saved it."""

import codecs
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.output import warn

NOT_UTF8 = "holds bytes that are not UTF-8; save the file as UTF-8"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\0-\x7f\udc80-\udcff]")
_LINE_END = re.compile(r"\r+\n|\r")


@dataclass(frozen=True, slots=True)
class TextFile:
    name: str
    text: str
    """Lines end in "\\n". A byte that could not be decoded is a lone surrogate."""

    def require_whole(self) -> "TextFile":
        if found := _UNDECODED.search(self.text):
            raise BadRow(self.name, self.text.count("\n", 0, found.start()) + 1, NOT_UTF8)
        return self


def read_file(path: str | Path) -> TextFile:
    """`-` is stdin."""
    name = "stdin" if str(path) == "-" else str(path)
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        text = _decode(name, data)
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from None
    except UnicodeError:
        raise BadInput(f"{name} {NOT_UTF8}") from None
    # Files joined with `cat` keep a byte order mark at each seam, and DOS ends one with Ctrl-Z.
    text = _LINE_END.sub("\n", text).replace("\n\ufeff", "\n")
    return TextFile(name, text.lstrip("\ufeff").rstrip("\x1a"))


def has_undecoded_bytes(text: str) -> bool:
    return _UNDECODED.search(text) is not None


def _decode(name: str, data: bytes) -> str:
    if data.startswith((b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-")):
        raise BadInput(f"{name} is compressed or a binary document; unpack it or save it as text")
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    head = data[:200]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if len(zeros) > 1 and zeros.count(0) > len(zeros) / 2:
            return data.decode(encoding)
    text = data.decode(errors="surrogateescape")
    if has_undecoded_bytes(text) and not _DECODED.search(text):
        warn(f"{name} is not UTF-8, so it is read as Windows-1252")
        return data.decode("cp1252", errors="surrogateescape")
    return text
