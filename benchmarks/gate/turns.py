"""The labelled turns that the gate is measured on, and which of them are kept back."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from zlib import crc32

from benchmarks.harness import ROOT
from trueloom.cli.gate.cases import Case, read_cases

WRITTEN = ROOT / "tests/gate/checks/cases"


def public_cases(data: Path, names: Iterable[str]) -> Iterator[Case]:
    for name in names:
        yield from read_cases([data / f"{name}.jsonl"])


def is_kept_back(case: Case) -> bool:
    """A third of the tasks. No weight is fitted on them."""
    return crc32((case.group or str(case.id)).encode()) % 3 == 0
