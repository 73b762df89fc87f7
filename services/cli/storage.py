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
def database_url(data_dir: Path | None, *, share: bool = True) -> Iterator[str]:
    """With `share`, a cluster that a running `trueloom up` owns is used where it is."""
    from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings, FolderInUse
    from trueloom.runtime.postgres.connecting import DatabaseSettings

    with ExitStack() as stack:
        url = DatabaseSettings().database_url.get_secret_value()
        if not url:
            settings = ClusterSettings(data_dir=data_dir) if data_dir else ClusterSettings()
            try:
                url = stack.enter_context(Cluster(settings)).url
            except FolderInUse as running:
                if not (share and running.url):
                    raise
                url = running.url
        yield url
