"""A database for a suite that only shows the product, and is thrown away afterwards."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trueloom.cli.storage import database_url
from trueloom.runtime.logs import configure_logs

PATIENCE_SECONDS = 30
# These say where downloads come from. Every other setting could aim the suite at real data.
_KEPT_SETTINGS = ("TRUELOOM_CACHE_DIR", "TRUELOOM_CONDA_CHANNEL", "TRUELOOM_EMBEDDER")


@contextmanager
def throwaway_database() -> Iterator[str]:
    """Yields its URL. This process forgets the user's settings."""
    for name in list(os.environ):
        if name.upper().startswith("TRUELOOM_") and not name.upper().startswith(_KEPT_SETTINGS):
            del os.environ[name]
    for waiter in ("REPORT", "PROXY"):
        os.environ[f"TRUELOOM_{waiter}_TIMEOUT_SECONDS"] = str(PATIENCE_SECONDS)
    configure_logs("warning")
    with tempfile.TemporaryDirectory() as folder, database_url(Path(folder)) as url:
        yield url
