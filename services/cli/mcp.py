"""`trueloom mcp`."""

import asyncio
from typing import Annotated

import typer

from trueloom.cli.failures import BadInput
from trueloom.cli.remote import ServerOption
from trueloom.client import Client
from trueloom.client.memory import MemoryTools
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id
from trueloom.type.v1.context_pb2 import TurnContext


def mcp(
    space: Annotated[str, typer.Option(metavar="ID", help="The space whose notes are recalled.")],
    actor: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Whose personal notes to keep. Without it, all are shared."
        ),
    ] = None,
    server: ServerOption = None,
) -> None:
    """Give an MCP host the tools remember, recall, correct and forget, over stdio."""
    try:
        checked_id("--space", space)
        # An unset variable in a host's configuration must not turn personal notes into shared ones.
        checked_id("--actor", actor or "", required=actor is not None)
        asyncio.run(_serve(server, space, TurnContext(actor_id=actor or "")))
    except (InvalidField, ValueError) as error:
        raise BadInput(str(error)) from None


async def _serve(server: str | None, space: str, context: TurnContext) -> None:
    from trueloom.mcp.server import serve  # The SDK is slow to import, and `--help` has no need.

    async with Client(server) as client:
        await serve(MemoryTools(client.recall, space, context))
