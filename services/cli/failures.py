"""How a command fails. Each kind has its exit status."""

from typing import ClassVar

FAULTS_FOUND = 1


class Failure(Exception):
    status: ClassVar[int]


class BadInput(Failure):
    status = 2


class BadRow(BadInput):
    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(f"{source}, line {line}: {cause}")


class Unreachable(Failure):
    status = 3
