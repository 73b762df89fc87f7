"""`trueloom recall reindex`. It goes to the database, since the service refuses to start."""

from trueloom.cli.failures import Unreachable
from trueloom.cli.output import progress, stdout
from trueloom.cli.run import run_loop
from trueloom.cli.storage import DataDirOption, database_url
from trueloom.recall.domain.wording import counted
from trueloom.runtime.errors import Refusal


def reindex(data_dir: DataDirOption = None) -> None:
    """Embed all notes again with the embedder that the TRUELOOM_EMBEDDER settings now name."""
    with database_url(data_dir) as url:
        try:
            stdout.print(run_loop(_reindex(url)))
        except Refusal as refusal:
            raise Unreachable(f"the reindex stopped, and is safe to run again: {refusal}") from None


async def _reindex(url: str) -> str:
    # Imported here, so that the other commands load neither a database driver nor a model.
    from trueloom.recall.operations.reindex import reindex
    from trueloom.recall.store.schema import SCHEMA
    from trueloom.runtime.postgres.connecting import DatabaseSettings
    from trueloom.runtime.postgres.database import open_database
    from trueloom.search.settings import EmbedderSettings, open_embedder

    async with (
        open_database(DatabaseSettings().at(url), SCHEMA) as database,
        open_embedder(EmbedderSettings()) as embedder,
    ):
        steps = reindex(database, embedder)
        total = await anext(steps)
        with progress("Embedding", total) as advance:
            async for count in steps:
                advance(count)
        return f"Embedded {counted(total, 'text')} with {embedder.identity}."
