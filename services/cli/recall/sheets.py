"""Rows from JSON, from CSV with any common separator, or from text with one row a line."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.files import TextFile, read_file
from trueloom.cli.rows import Row, scan_rows, warn_of_unknown_fields

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
# How far down the header may be, under a title and blank rows.
_HEADER_DEPTH = 30
_SAMPLE_CHARACTERS = 2048
_OPENS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
_BARE_NAMES = re.compile(r'[\w",;\t|]+')
_MARKDOWN = re.compile(r":?-{3,}:?|```")


@dataclass(frozen=True, slots=True)
class Columns:
    main: str
    """The field that every row needs, and that a line of plain text fills."""
    others: Sequence[str]
    aliases: Mapping[str, str] = field(default_factory=dict)

    def named(self, headings: Sequence[str]) -> list[str]:
        """An alias stands in only where the real name is absent."""
        names = [heading.strip().lower() for heading in headings]
        for position, name in enumerate(names):
            if (real := self.aliases.get(name)) and real not in names:
                names[position] = real
        return names


def read_sheet(path: Path, columns: Columns) -> list[Row]:
    """Every row, or the first bad one raised."""
    file, suffix = read_file(path), path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or _OPENS_AS_JSON.match(file.text):
        rows = [_renamed(row, columns) for row in scan_rows(file)]
    else:
        rows = _table_or_text(file.require_whole(), columns, is_table=suffix in (".csv", ".tsv"))
    warn_of_unknown_fields(rows, [columns.main, *columns.others])
    return rows


def _renamed(row: Row | BadRow, columns: Columns) -> Row:
    if isinstance(row, BadRow):
        raise row
    names = columns.named(list(row.fields))
    return Row(row.source, row.line, dict(zip(names, row.fields.values(), strict=True)))


def _table_or_text(file: TextFile, columns: Columns, *, is_table: bool) -> list[Row]:
    lines = file.text.split("\n")
    first = next((line.strip() for line in lines if line.strip()), "")
    is_table = is_table or (
        bool(_BARE_NAMES.fullmatch(first)) and bool(_find_header([first], columns, 1))
    )
    # In a file of unknown kind, a line of prose may hold the word "text" between two commas.
    header = _find_header(lines, columns, least=2) or (
        _find_header(lines, columns, least=1) if is_table else None
    )
    if header:
        return list(_table_rows(file.name, lines, *header, columns))
    if is_table and file.text.strip():
        raise BadInput(f'{file.name} needs a header row with a "{columns.main}" column')
    numbered = enumerate((line.strip() for line in lines), 1)
    return [Row(file.name, number, {columns.main: line}) for number, line in numbered if line]


def _find_header(lines: list[str], columns: Columns, least: int) -> tuple[int, str] | None:
    """The first line with the main column and `least` known ones, and its separator."""
    for position, line in enumerate(lines[:_HEADER_DEPTH]):
        # The rows below settle a heading such as "cost, EUR", unless they are ragged themselves.
        for sample in (line, "\n".join(lines[position : position + 10])):
            separator = _separator(sample[:_SAMPLE_CHARACTERS])
            names = columns.named(next(_reader(line[:_SAMPLE_CHARACTERS], separator), []))
            if columns.main in names and len({columns.main, *columns.others} & {*names}) >= least:
                return position, separator
    return None


def _separator(sample: str) -> str:
    try:
        return csv.Sniffer().sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # One column.
        return ","


def _table_rows(
    source: str, lines: list[str], header: int, separator: str, columns: Columns
) -> Iterator[Row]:
    records = _records(source, lines, header, separator)
    names = columns.named(next(records)[1])
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise BadRow(source, header + 1, f'the column "{twice}" is there twice')
    for line, cells in records:
        filled = [cell for cell in cells if cell]
        if all(map(_MARKDOWN.fullmatch, filled)) or columns.named(cells) == names:
            continue
        if any(cells[max(n for n, name in enumerate(names) if name) + 1 :]):
            cause = (
                f"has more cells than the header; put quotes around text that holds {separator!r}"
            )
            raise BadRow(source, line, cause)
        yield Row(
            source, line, {n: cell for n, cell in zip(names, cells, strict=False) if n and cell}
        )


def _records(
    source: str, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its trimmed cells."""
    text = "\n".join(lines[start:])
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader, line = _reader(text, separator), start + 1
    for cells in reader:
        spanned = "\n".join(lines[line - 1 : start + reader.line_num])
        if _is_misquoted(spanned, separator):
            raise BadRow(source, line, 'a quote is not closed; write a quote inside text as ""')
        yield line, [cell.strip() for cell in cells]
        line = start + reader.line_num + 1


def _is_misquoted(record: str, separator: str) -> bool:
    """Whether a quote stays open, or text follows one, which a lenient reader would let pass."""
    if '"' not in record:
        return False
    padded = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', record)
    try:
        list(_reader(padded, separator, strict=True))
    except csv.Error:
        return True
    return False


def _reader(text: str, separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
