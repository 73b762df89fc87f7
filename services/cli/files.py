"""Opens a user's text files, however their editor or shell saved them."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.output import warn
from trueloom.formats.encoding import encoding_of

NOT_UTF8 = "holds bytes that are not UTF-8; save the file as UTF-8"

_HEAD_BYTES = 8 * 1024 * 1024
_PIECE_CHARACTERS = 2 * 1024 * 1024
_GZIP = b"\x1f\x8b"
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-")
_UNDECODED = re.compile("[\udc80-\udcff]")
_LINE_END = re.compile(r"\r+\n|\r")


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file, or some whole lines of one."""

    name: str
    text: str
    """Lines end in "\\n". A byte that could not be decoded is a lone surrogate."""
    first_line: int = 1
    stored_bytes: int = 0
    """About how much of the file, as it is on disk, this text took up."""

    def require_whole(self) -> "TextFile":
        if found := _UNDECODED.search(self.text):
            line = self.first_line + self.text.count("\n", 0, found.start())
            raise BadRow(self.name, line, NOT_UTF8)
        return self


def read_file(path: str | Path) -> TextFile:
    return joined(read_pieces(path))


def joined(pieces: Iterable[TextFile]) -> TextFile:
    parts = list(pieces)
    size = sum(part.stored_bytes for part in parts)
    return TextFile(parts[0].name, "".join(part.text for part in parts), parts[0].first_line, size)


def read_pieces(path: str | Path) -> Iterator[TextFile]:
    """The file, a few megabytes at a time. `-` is stdin, and gzip is unpacked."""
    name = "stdin" if str(path) == "-" else str(path)
    try:
        with _opened(name, path) as (stored, file):
            line, offset = 1, 0
            while (lines := file.readlines(_PIECE_CHARACTERS)) or not offset:
                reached = max(stored.tell() if stored.seekable() else 0, offset + 1)
                text = _tidied("".join(lines))
                yield TextFile(name, text, line, reached - offset)
                line, offset = line + text.count("\n"), reached
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"cannot read {name}: {getattr(error, 'strerror', '') or error}") from None
    except UnicodeError:
        raise BadInput(f"{name} {NOT_UTF8}") from None


def has_undecoded_bytes(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


@contextmanager
def _opened(name: str, path: str | Path) -> Iterator[tuple[IO[bytes], IO[str]]]:
    with ExitStack() as stack:
        stored: Any = (
            sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
        )
        unpacked: Any = gzip.GzipFile(fileobj=stored) if stored.peek().startswith(_GZIP) else stored
        data = io.BufferedReader(unpacked, _HEAD_BYTES)
        if (head := data.peek()).startswith(_DOCUMENTS):
            raise BadInput(f"{name} is packed or a binary document; unpack it or save it as text")
        if (encoding := encoding_of(head)) == "Windows-1252" and not head.isascii():
            warn(f"{name} is not UTF-8, so it is read as Windows-1252")
        yield stored, io.TextIOWrapper(data, encoding, "surrogateescape", newline="")


def _tidied(text: str) -> str:
    text = _LINE_END.sub("\n", text) if "\r" in text else text
    # Files joined with `cat` keep a byte order mark at each seam, and DOS ends one with Ctrl-Z.
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff").rstrip("\x1a")
