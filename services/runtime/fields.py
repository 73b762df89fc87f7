"""Checks on what callers send, so that a bad value is refused by name before it reaches SQL."""

from collections.abc import Mapping

from trueloom.runtime.errors import InvalidField, LimitExceeded

LONGEST_ID_BYTES = 256
MOST_METADATA_BYTES = 8192


def checked_text(field: str, value: str, limit: int, *, required: bool = True) -> str:
    """Returns `value` if PostgreSQL can store it and it is within `limit` bytes."""
    if required and not value.strip():
        raise InvalidField(field, "is required")
    if "\0" in value:
        raise InvalidField(field, "holds a NUL character, which cannot be stored")
    if (size := len(value.encode())) > limit:
        raise LimitExceeded(field, size, limit)
    return value


def checked_id(field: str, value: str, *, required: bool = True) -> str:
    return checked_text(field, value, LONGEST_ID_BYTES, required=required)


def checked_metadata(field: str, entries: Mapping[str, str]) -> dict[str, str]:
    whole = "".join(key + value for key, value in entries.items())
    checked_text(field, whole, MOST_METADATA_BYTES, required=False)
    return dict(entries)


def without_nul(text: str) -> str:
    """For text that must be recorded whatever it holds. One byte for one, so offsets stay true."""
    return text.replace("\0", "\x1a")
