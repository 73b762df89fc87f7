"""Keyset paging as AIP-158 has it: an opaque token, good only for the same filters."""

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from trueloom.runtime.errors import InvalidField

T = TypeVar("T")

DEFAULT_PAGE_SIZE = 50
LARGEST_PAGE_SIZE = 1000


@dataclass(frozen=True, slots=True)
class Page:
    size: int
    after: Any
    """The key of the last item already seen, as JSON has it, or None on the first page."""
    filters: str

    @property
    def limit(self) -> int:
        """How many rows to fetch: one more than fits shows whether another page follows."""
        return self.size + 1

    def cut(self, items: Sequence[T], key: Callable[[T], object]) -> tuple[Sequence[T], str]:
        """This page of `items`, and the token of the next one."""
        if len(items) <= self.size:
            return items, ""
        after = json.dumps(key(items[self.size - 1]))
        token = f"{_digest(self.filters, after)}{after}"
        return items[: self.size], base64.urlsafe_b64encode(token.encode()).decode()


def read_page(size: int, token: str, *filters: object) -> Page:
    """`filters` are whatever must stay the same from page to page, the list's name among them."""
    if size < 0:
        raise InvalidField("page_size", "must not be negative")
    size, fingerprint = min(size or DEFAULT_PAGE_SIZE, LARGEST_PAGE_SIZE), repr(filters)
    if not token:
        return Page(size, None, fingerprint)
    try:
        text = base64.urlsafe_b64decode(token).decode()
        if text[:16] == _digest(fingerprint, text[16:]):
            return Page(size, json.loads(text[16:]), fingerprint)
    except ValueError:
        pass
    raise InvalidField("page_token", "does not come from this list with these filters")


def _digest(filters: str, after: str) -> str:
    return hashlib.sha256(f"{filters}{after}".encode()).hexdigest()[:16]
