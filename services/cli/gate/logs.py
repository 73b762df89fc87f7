"""Opens the files and folders that a command is given, and reads their turns as a stream."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.output import warn
from trueloom.cli.rows import Row, scan_pieces, warn_of_unknown_fields
from trueloom.formats.logs import written
from trueloom.formats.logs.found import FoundTurn
from trueloom.formats.logs.known import LogFormat, format_of, new_reader
from trueloom.formats.messages import is_message
from trueloom.formats.tools import FormatError

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".log", ".gz")
_FIELDS_OF_A_TURN = {
    *("id", "user", "reply", "deltas", "tools", "functions", "tool_calls", "prior_tool_calls"),
    *("system", "history", "prior_tool_calls_unknown", "mode", "conversation", "model", "time"),
    *("private", "label", "labelled_by", "group", "signals", "quote", "reason"),
}

Found = tuple[Row, list[FoundTurn]]


class UnknownFormat(BadInput):
    def __init__(self, name: str, cause: str = "") -> None:
        super().__init__(
            f"{name} is in no known format{cause and f' ({cause})'}. These are read, as JSON or "
            f"JSON Lines: {', '.join(LogFormat)}. --format names one."
        )


class Logs:
    def __init__(
        self,
        paths: Iterable[str | Path],
        on_bad: Callable[[BadInput], None],
        log_format: LogFormat | None = None,
    ) -> None:
        """`on_bad` hears of each row or file that cannot be read. Reading then goes on."""
        self._given = {str(path): _files_at(path) for path in paths}
        self._on_bad, self._format = on_bad, log_format
        self._known_fields = _FIELDS_OF_A_TURN
        self.files = list(dict.fromkeys(chain.from_iterable(self._given.values())))
        self.skipped = Counter[str]()
        """What was no part of a turn, by kind."""
        self.rows = 0

    @property
    def size(self) -> int | None:
        """In bytes on disk. None for a pipe."""
        paths = list(map(Path, self.files))
        return sum(p.stat().st_size for p in paths) if all(p.is_file() for p in paths) else None

    def read(self, advance: Callable[[float], None] = lambda _: None) -> Iterator[Found]:
        """Turns with the row that they are reported under. `advance` hears of the bytes done."""
        unknown = []
        for name in self.files:
            try:
                yield from self._read_file(name, advance)
            except UnknownFormat as error:
                unknown.append(name)
                if name in self._given:
                    self._on_bad(error)
            except BadInput as error:
                self._on_bad(error)
        for folder, files in self._given.items():
            self._report_unknown(folder, files, set(unknown))

    def _report_unknown(self, folder: str, files: list[str], unknown: set[str]) -> None:
        """A folder of logs holds other JSON too, so that is no error unless it is all there is."""
        others = [name for name in files if name in unknown and name != folder]
        if len(others) == len(files):
            self._on_bad(UnknownFormat(f"every file in {folder}"))
        elif others:
            more = f" and {len(others) - 1:,} more" if others[1:] else ""
            warn(f"skipping {others[0]}{more}, in no known format")

    def _read_file(self, name: str, advance: Callable[[float], None]) -> Iterator[Found]:
        pieces = scan_pieces(name, is_one_row=lambda items: any(map(is_message, items)))
        head, size = next(pieces)
        source = "stdin" if name == "-" else name
        if not head:
            return warn(f"{source} holds no rows")
        log_format = self._format or _format_of(source, head)
        reader, whole_file = new_reader(log_format, self.skipped), Row(source, 1, {})

        def under_row(turns: list[FoundTurn], row: Row) -> Found:
            if log_format is LogFormat.MESSAGES:
                return whole_file, turns
            own = turns[-1]
            return (
                row if own.has_own_row else Row(source, own.line, {"id": own.id or None})
            ), turns

        for row in self._rows(chain([(head, size)], pieces), advance):
            try:
                yield from (under_row(turns, row) for turns in reader.read(row.value, row.line))
            except FormatError as error:
                self._on_bad(row.bad(str(error)))
        yield from (under_row(turns, whole_file) for turns in reader.end())

    def _rows(
        self, pieces: Iterable[tuple[list[Row | BadRow], int]], advance: Callable[[float], None]
    ) -> Iterator[Row]:
        for rows, size in pieces:
            for row in rows:
                self.rows += 1
                advance(size / len(rows))
                if isinstance(row, BadRow):
                    self._on_bad(row)
                    continue
                if written.fields_of(row.value):
                    self._known_fields = warn_of_unknown_fields([row], self._known_fields)
                yield row


def _format_of(source: str, head: list[Row | BadRow]) -> LogFormat:
    if found := format_of([row.value for row in head if isinstance(row, Row)]):
        return found
    if isinstance(head[0], BadRow):
        raise UnknownFormat(source, str(head[0]))
    raise UnknownFormat(source, f'line {head[0].line}: a row needs "reply", "deltas" or "messages"')


def _files_at(path: str | Path) -> list[str]:
    if str(path) == "-" or not Path(path).is_dir():
        return [str(path)]
    inside = sorted(Path(path).rglob("*"))
    if files := [str(p) for p in inside if p.suffix.lower() in _SUFFIXES and p.is_file()]:
        return files
    raise BadInput(f"{path} holds no file that ends in {', '.join(_SUFFIXES)}")
