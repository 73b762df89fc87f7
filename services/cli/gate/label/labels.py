"""The file of labelled rows. It grows by a line at a time, so that a run can resume."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.gate.label.question import Judgement
from trueloom.cli.gate.label.shortlist import RankedTurn, key_of
from trueloom.formats.logs.written import write_turn

_ROW_START = b'{"labelled_by": "model:'


class Labels:
    """Turns whose answer was discarded are listed beside it, so that no run pays for them again."""

    def __init__(self, path: Path, model: str) -> None:
        self._path, self._discards = path, Path(f"{path}.discarded")
        self._model = model

    def judged(self) -> set[str]:
        """The keys of the turns that are labelled, and of those that this model failed on."""
        discards = self._discards.read_text("utf-8") if self._discards.is_file() else ""
        lines = (line.partition(" ") for line in discards.splitlines())
        return {*self._labelled(), *(key for key, _, model in lines if model == self._model)}

    def add(self, ranked: RankedTurn, judgement: Judgement) -> None:
        case = ranked.case
        row = {
            "labelled_by": f"model:{self._model}",
            "id": case.id,
            **asdict(judgement),
            "group": case.group or case.thread,
            **write_turn(case.turn, case.tools),
        }
        with _appending(self._path) as file:
            file.write(f"{json.dumps(row)}\n".encode())

    def discard(self, ranked: RankedTurn) -> None:
        with _appending(self._discards) as file:
            file.write(f"{ranked.key} {self._model}\n".encode())

    def _labelled(self) -> Iterator[str]:
        line = b"\n"
        with _appending(self._path) as file:
            file.seek(0)
            for number, line in enumerate(file, 1):
                if isinstance(row := _parsed(line), dict) and "label" in row:
                    yield key_of(row)
                elif _is_half_written(line):
                    file.truncate(file.tell() - len(line))
                    return
                elif line.strip():
                    raise BadRow(str(self._path), number, "not a labelled row; name another --out")
            if not line.endswith(b"\n"):
                file.write(b"\n")


def _is_half_written(line: bytes) -> bool:
    return not line.endswith(b"\n") and _ROW_START.startswith(line[: len(_ROW_START)])


def _parsed(line: bytes) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None


@contextmanager
def _appending(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("a+b") as file:
            yield file
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
