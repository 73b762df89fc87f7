"""How a command reaches a running server."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import grpc
import typer

from trueloom.cli.failures import BadInput, Failure, Unreachable
from trueloom.runtime.channels import CallerSettings, open_blocking_channel
from trueloom.runtime.statuses import OUTAGES, error_info
from trueloom.runtime.tls import TlsSettings

ServerOption = Annotated[
    str | None,
    typer.Option(
        "--server", metavar="HOST:PORT", help="The server; else TRUELOOM_SERVER or local."
    ),
]


@dataclass(frozen=True, slots=True)
class Remote:
    channel: grpc.Channel
    metadata: tuple[tuple[str, str], ...]


@contextmanager
def connect(server: str | None) -> Iterator[Remote]:
    """A call that fails inside the block ends the command, with the right exit status."""
    settings = CallerSettings()
    address = server or settings.server
    with open_blocking_channel(address, TlsSettings()) as channel:
        try:
            yield Remote(channel, settings.metadata())
        except grpc.RpcError as error:
            raise failure_of(error, address) from None


def is_about_input(error: grpc.RpcError) -> bool:
    """Whether the server refused what was in the request, so that a row can be named for it."""
    refused_key = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)
    return error.code() not in (*OUTAGES, *refused_key)


def failure_of(error: grpc.RpcError, address: str) -> Failure:
    code, details = error.code(), error.details()
    if is_about_input(error):
        return BadInput(str(details))
    if code not in OUTAGES:
        return BadInput(f"{address} refused the key: {details}. Set TRUELOOM_KEY.")
    if error_info(error).reason:
        return Unreachable(f"{address} could not answer: {details}")
    if code is grpc.StatusCode.UNIMPLEMENTED:
        return Unreachable(f"{address} does not run this service. Name another with --server.")
    return Unreachable(
        f"no answer from {address}. Start it with `trueloom up`, or name another with --server. "
        f"({details})"
    )
