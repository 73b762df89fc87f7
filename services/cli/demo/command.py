"""Starts the throwaway suite, plays each scene, and reads the pairs back from PostgreSQL."""

import typer

from trueloom.cli import suite
from trueloom.cli.demo.script import SCENES
from trueloom.cli.demo.stage import Performance, set_up
from trueloom.cli.failures import FAULTS_FOUND
from trueloom.cli.output import complain, stdout, table
from trueloom.cli.run import run_loop
from trueloom.cli.throwaway import PATIENCE_SECONDS, throwaway_database
from trueloom.client import Client
from trueloom.runtime.postgres.connecting import DatabaseSettings, connected
from trueloom.runtime.serving import Server, ServerSettings
from trueloom.runtime.tls import TlsSettings


def demo() -> None:
    """Replay a few scripted turns through a real suite, which is then thrown away."""
    stdout.print("The model's replies are scripted. The four services and PostgreSQL are real.")
    with throwaway_database() as url:
        astray = run_loop(_play(url))
    if astray:
        complain(f"These did not go as scripted: {'; '.join(astray)}.")
        raise typer.Exit(FAULTS_FOUND)
    stdout.print("\nEvery turn went as scripted. `trueloom up` starts a suite to keep.")


async def _play(url: str) -> list[str]:
    """Returns the titles of the scenes that went wrong."""
    services, astray = list(suite.ServiceName), []
    server = Server(ServerSettings(port=0), TlsSettings())
    await suite.migrate(services, url)
    async with (
        suite.serving(server, services, url),
        Client(f"127.0.0.1:{server.port}", timeout=PATIENCE_SECONDS) as loom,
    ):
        await set_up(loom)
        for number, scene in enumerate(SCENES, 1):
            stdout.print(f"\n{number}. {scene.title}", style="bold")
            stdout.print(f"User: {scene.message}")
            performance = Performance(scene)
            await performance.play(loom)
            stdout.print(performance.table())
            astray += [] if performance.as_scripted else [scene.title]
        astray += await _play_proxy(f"127.0.0.1:{server.port}")
    await _show_pairs(url)
    return astray


async def _play_proxy(server: str) -> list[str]:
    from trueloom.cli.demo import proxy  # No other command should load an HTTP server for it.

    stdout.print(f"\n{len(SCENES) + 1}. {proxy.TITLE}", style="bold")
    stdout.print(f"User: {proxy.MESSAGE}")
    seen, as_scripted = await proxy.play(server)
    stdout.print(seen)
    return [] if as_scripted else [proxy.TITLE]


async def _show_pairs(url: str) -> None:
    columns = ("first_model", "first_slugs", "retry_model", "correction", "rescued")
    async with connected(DatabaseSettings().at(url)) as sql:
        rows = await sql.fetch(f"SELECT {', '.join(columns)} FROM retry.pairs ORDER BY first_time")
    pairs = table(*columns)
    for first, slugs, second, *flags in rows:
        pairs.add_row(first, ", ".join(slugs), second, *("yes" if flag else "no" for flag in flags))
    stdout.print(
        "\nEach retry is linked to its first answer, in the view retry.pairs", style="bold"
    )
    stdout.print(pairs)
