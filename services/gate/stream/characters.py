"""Makes whole characters of deltas that were cut inside one.

A byte-level model server can split a UTF-8 sequence, and JavaScript can split a surrogate pair.
At most three bytes and one high surrogate wait here. What never makes a character becomes U+FFFD.
"""

import codecs
import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_HALVES_ALLOWED = "trueloom.halves"


def whole_characters(text: str) -> str:
    """`text` with surrogate pairs joined and lone halves replaced, so that it encodes as UTF-8."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def first_bytes(text: str, size: int) -> str:
    """The longest run of whole characters at the start of `text` that fits in `size` bytes."""
    return text[:size].encode(errors="surrogatepass")[:size].decode(errors="ignore")


class Joiner:
    """Joins characters across deltas, which may be text, bytes or a mix."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(_HALVES_ALLOWED)
        self._bytes_wait = False
        self._high = ""

    @property
    def idle(self) -> bool:
        return not (self._high or self._bytes_wait)

    def feed(self, delta: str | bytes) -> str:
        if isinstance(delta, bytes):
            text = self._decoder.decode(delta)
            self._bytes_wait = bool(self._decoder.getstate()[0])
        else:
            text = self._abandon_bytes() + delta if delta else ""
        text, self._high = self._high + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._high = text[:-1], text[-1]
        return whole_characters(text)

    def end(self) -> str:
        text, self._high = self._high + self._abandon_bytes(), ""
        return whole_characters(text)

    def _abandon_bytes(self) -> str:
        if not self._bytes_wait:
            return ""
        self._bytes_wait = False
        return self._decoder.decode(b"", final=True)


def _pass_half_or_replace(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeError:
        return codecs.replace_errors(error)


codecs.register_error(_HALVES_ALLOWED, _pass_half_or_replace)
