"""A connection to recall, for the length of one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

import grpc
import typer

from trueloom.cli.remote import connect
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub

In = TypeVar("In")
Out = TypeVar("Out")

SpaceOption = Annotated[str, typer.Option(help="The space, for rows that name none.")]


@dataclass(frozen=True, slots=True)
class Session:
    stub: RecallServiceStub
    metadata: tuple[tuple[str, str], ...]

    def call(
        self, method: "grpc.UnaryUnaryMultiCallable[In, Out]", request: In, timeout: float = 120
    ) -> Out:
        return method(request, metadata=self.metadata, timeout=timeout)


@contextmanager
def session(server: str | None) -> Iterator[Session]:
    with connect(server) as remote:
        yield Session(RecallServiceStub(remote.channel), remote.metadata)
