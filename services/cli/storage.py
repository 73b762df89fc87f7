"""Finds the database for a command that needs one: the configured one, or a private cluster."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

DataDirOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The private cluster's folder, if no database is configured."),
]


@contextmanager
def database_url(data_dir: Path | None) -> Iterator[str]:
    """A cluster that a running `trueloom up` owns is used where it is."""
    from trueloom.runtime.postgres.locks import FolderInUse

    with ExitStack() as stack:
        try:
            url, _ = stack.enter_context(supervised_database(data_dir))
        except FolderInUse as running:
            if not running.url:
                raise
            url = running.url
        yield url


@contextmanager
def supervised_database(data_dir: Path | None) -> Iterator[tuple[str, Path | None]]:
    """The URL and, for a private cluster, its folder. That one is restarted if it stops."""
    from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings
    from trueloom.runtime.postgres.connecting import DatabaseSettings
    from trueloom.runtime.postgres.supervisor import supervised

    if url := DatabaseSettings().database_url.get_secret_value():
        yield url, None
        return
    settings = ClusterSettings(data_dir=data_dir) if data_dir else ClusterSettings()
    with Cluster(settings) as cluster, supervised(cluster):
        yield cluster.url, cluster.folder
