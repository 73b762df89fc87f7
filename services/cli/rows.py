"""Rows from JSON Lines, a JSON array or JSON values one after another, each with its line."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from propcache import cached_property

from trueloom.cli.failures import BadRow
from trueloom.cli.files import (
    NOT_UTF8,
    TextFile,
    has_undecoded_bytes,
    joined,
    read_file,
    read_pieces,
)
from trueloom.cli.output import warn

_decode = json.JSONDecoder(strict=False).raw_decode
_BETWEEN_ROWS = re.compile(r"[\s,\u200b]*")
_LAID_OUT = re.compile(r"\s*(?:\[ *\{|\[|\{)[ \t]*(?:\n|$)")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Row:
    """Field names are read without regard to case or the blanks around them."""

    source: str
    line: int
    value: Any

    def bad(self, cause: str) -> BadRow:
        return BadRow(self.source, self.line, cause)

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        if not isinstance(self.value, Mapping):
            raise self.bad(f"a row must be a JSON object, not {_kind(self.value)}")
        return {key.strip().lower(): v for key, v in self.value.items() if v is not None}

    def text(self, name: str, *, required: bool = False) -> str:
        """The field as text, or "". A number counts as text, since ids are often numbers."""
        text = self._as_text(name, self.fields.get(name, ""))
        if required and not text.strip():
            raise self.bad(f'"{name}" is {"empty" if name in self.fields else "missing"}')
        return text

    def texts(self, name: str) -> list[str]:
        """The field as a list of texts. One text alone is a list of one."""
        value = self.fields.get(name) or []
        return [self._as_text(name, v) for v in (value if isinstance(value, list) else [value])]

    def flag(self, name: str) -> bool:
        value = str(self.fields.get(name, False)).strip().lower()
        if value not in ("true", "yes", "1", "false", "no", "0", ""):
            raise self.bad(f'"{name}" must be true or false, not {self.fields[name]!r}')
        return value in ("true", "yes", "1")

    def _as_text(self, name: str, value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise self.bad(f'"{name}" must be text, not {_kind(value)}')
        # Half of an emoji, left where a logger cut the text, cannot be sent or stored.
        return _SURROGATE.sub("\ufffd", str(value))


def read_rows(path: str | Path) -> list[Row]:
    """Every row, or the first bad one raised. For commands that do all or nothing."""
    rows = []
    for row in scan_rows(read_file(path)):
        if isinstance(row, BadRow):
            raise row
        rows.append(row)
    return rows


def scan_rows(
    file: TextFile, is_one_row: Callable[[list[Any]], bool] = lambda _: False
) -> list[Row | BadRow]:
    """Every row, the unreadable ones in their places. An array is many rows, unless it is one."""
    try:
        return list(_rows_in(file.name, file.text, file.first_line, is_one_row))
    except BadRow as bad:
        if _is_laid_out(file):
            return [bad]
    rows: list[Row | BadRow] = []
    for number, line in enumerate(file.text.split("\n"), file.first_line):
        try:
            rows += list(_rows_in(file.name, line, number, is_one_row))
        except BadRow as bad:
            rows.append(bad)
    return rows


def scan_pieces(
    path: str | Path, is_one_row: Callable[[list[Any]], bool]
) -> Iterator[tuple[list[Row | BadRow], int]]:
    """As `scan_rows`, a few megabytes of JSON Lines at a time, each with its size on disk."""
    pieces = read_pieces(path)
    for piece in pieces:
        spans_lines = piece.first_line == 1 and _first_line_is_open(piece)
        text = joined([piece, *pieces]) if spans_lines else piece
        yield scan_rows(text, is_one_row), text.stored_bytes


def warn_of_unknown_fields(rows: Iterable[Row | BadRow], known: Collection[str]) -> set[str]:
    """One warning for each field that will be ignored. Gives the names that need none again."""
    seen = set(known)
    for row in rows:
        if isinstance(row, Row) and isinstance(row.value, Mapping):
            for name in (name for name in row.fields if name not in seen):
                warn(f'{row.source}, line {row.line}: ignoring the unknown field "{name}"')
                seen.add(name)
    return seen


def _rows_in(
    source: str, text: str, line: int, is_one_row: Callable[[list[Any]], bool]
) -> Iterator[Row]:
    first_line, counted = line, 0
    try:
        for value, start, end in _values(text, 0, len(text)):
            spread = isinstance(value, list) and not is_one_row(value)
            items = _values(text, start + 1, end - 1) if spread else [(value, start, end)]
            for item, item_start, item_end in items:
                line, counted = line + text.count("\n", counted, item_start), item_start
                if has_undecoded_bytes(text[item_start:item_end]):
                    raise BadRow(source, line, NOT_UTF8)
                yield Row(source, line, item)
    except json.JSONDecodeError as error:
        cause = f"not JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise BadRow(source, first_line + error.lineno - 1, cause) from None
    except (RecursionError, ValueError):
        raise BadRow(source, line, "the JSON is nested too deeply or has a huge number") from None


def _values(text: str, position: int, limit: int) -> Iterator[tuple[Any, int, int]]:
    while (gap := _BETWEEN_ROWS.match(text, position)) and gap.end() < limit:
        value, position = _decode(text, gap.end())
        yield value, gap.end(), position


def _is_laid_out(file: TextFile) -> bool:
    """Whether values are spread over lines, so that one line says nothing alone."""
    return _LAID_OUT.match(file.text) is not None


def _first_line_is_open(file: TextFile) -> bool:
    return file.text.lstrip().partition("\n")[0].rstrip().endswith(("{", "[", ","))


def _kind(value: object) -> str:
    kinds = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return "null" if value is None else kinds.get(type(value), "a number")
