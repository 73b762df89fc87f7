"""Puts a stream of turns through a gate, and prints the `--json` rows as it goes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from cachetools import LRUCache

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.results import Result, json_row, json_turn
from trueloom.cli.output import print_json

_RESULT_BYTES_REMEMBERED = 32 * 1024 * 1024


class Run:
    def __init__(
        self,
        check: Callable[[Case], Result],
        on_bad: Callable[[BadInput], None],
        *,
        as_json: bool,
        name_files: bool,
    ) -> None:
        self._check, self._on_bad = check, on_bad
        self._as_json, self._name_files = as_json, name_files
        self._results = LRUCache[int, Result](_RESULT_BYTES_REMEMBERED, getsizeof=_size)

    def checked(self, cases: Iterable[Case]) -> Iterator[tuple[Case, Result]]:
        """Each turn that enters the rates, once. One that ends on a call does if it is flagged."""
        for _, of_one_row in groupby(cases, lambda case: case.row):
            try:
                yield from self._checked_row(of_one_row)
            except BadRow as bad:
                self._on_bad(bad)

    def _checked_row(self, cases: Iterable[Case]) -> Iterator[tuple[Case, Result]]:
        turns = []
        for case in cases:
            if case.repeated and not self._as_json:
                continue
            result = self._result(case)
            if not case.repeated and (result.findings or not case.turn.unfinished):
                yield case, result
            if self._as_json:
                turns.append(json_turn(case, result))
        if turns:
            file = {"file": case.row.source} if self._name_files else {}
            print_json(json_row({"id": case.id, **file}, turns))

    def _result(self, case: Case) -> Result:
        """A repeated turn is listed again with its first result, and takes no second retry."""
        if not self._as_json:
            return self._check(case)
        key = hash((case.turn.fingerprint, case.tools, case.mode, case.conversation))
        if not (case.repeated and key in self._results):
            self._results[key] = self._check(case)
        return self._results[key]


def _size(result: Result) -> int:
    size = 2048 + len(result.reply) + len(result.shown) + 512 * len(result.findings)
    return min(size, _RESULT_BYTES_REMEMBERED)
