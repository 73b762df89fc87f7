"""Fills a suite with sample turns: a throwaway one, or one that is running."""

import asyncio
from datetime import timedelta
from functools import partial
from typing import Annotated

import grpc
import typer

from trueloom.cli import doors, suite
from trueloom.cli.output import progress, stdout
from trueloom.cli.remote import failure_of
from trueloom.cli.run import run_loop, stop_signal
from trueloom.cli.sample.shop import CONVERSATIONS, Shop
from trueloom.cli.throwaway import throwaway_database
from trueloom.client import SyncClient
from trueloom.runtime.postgres.connecting import DatabaseSettings, connected
from trueloom.runtime.serving import Server, ServerSettings
from trueloom.runtime.tls import TlsSettings

# The API stamps a turn with the present. A throwaway ledger may be given a past, to show a trend.
_BACKDATE = """
    UPDATE retry.turns SET create_time = create_time - past.age
    FROM unnest($1::text[], $2::interval[]) AS past (conversation, age)
    WHERE conversation_id = past.conversation
"""


def sample(
    server: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Fill this trial suite instead. The turns count in its stats, and are dated now.",
        ),
    ] = None,
) -> None:
    """Serve the console on a throwaway suite, filled with two weeks of sample turns."""
    if server:
        _send(server)
        stdout.print(f"Sent {CONVERSATIONS} conversations. Reload the console.")
    else:
        with throwaway_database() as url:
            run_loop(_serve(url))


async def _serve(url: str) -> None:
    settings, services = ServerSettings(port=0), list(suite.ServiceName)
    server, front = Server(settings, TlsSettings()), doors.bind(settings, 0)
    await suite.migrate(services, url)
    address = f"127.0.0.1:{server.port}"
    console = partial(doors.serving, front, ["console"], grpc_address=address)
    async with suite.serving(server, services, url, console):
        ages = await asyncio.to_thread(_send, address, with_tailor=True)
        async with connected(DatabaseSettings().at(url)) as sql:
            await sql.execute(_BACKDATE, list(ages), list(ages.values()))
        stop = stop_signal()
        print(f"The console is ready at {front.url}\nCommands reach it with --server {address}")
        print("Ctrl-C stops it, and throws everything away.", flush=True)
        await stop.wait()


def _send(address: str, *, with_tailor: bool = False) -> dict[str, timedelta]:
    """Tailor is left alone in a suite that stays, since sample rules would reach its prompts."""
    ages = {}
    with SyncClient(address) as loom, progress("Sending sample turns", CONVERSATIONS) as advance:
        shop = Shop(loom)
        try:
            for conversation, age in shop.play():
                ages[conversation] = age
                advance(1)
            if with_tailor:
                shop.fill_tailor()
        except grpc.RpcError as error:
            raise failure_of(error, address) from None
    return ages
