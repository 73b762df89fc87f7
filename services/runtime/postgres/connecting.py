"""Where the database is, and a single connection to it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import asyncpg
from pydantic import Field, SecretStr

from trueloom.runtime.errors import StartupError
from trueloom.runtime.postgres.schema import Connection
from trueloom.runtime.settings import Settings

CONNECTION_ERRORS = (
    OSError,  # TimeoutError is one.
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
)


class DatabaseSettings(Settings):
    database_url: SecretStr = SecretStr("")
    """A PostgreSQL 15+ URL. Recall needs pgvector 0.8+. Unset, `up` runs a private cluster."""
    database_pool_size: int = Field(10, ge=1)
    """Connections a service may hold. Times the replicas, it must fit `max_connections`."""
    database_timeout_seconds: float = Field(5, gt=0)
    """How long a turn's work may wait on the database. Imports and erasure get longer."""
    database_statement_cache: bool = True
    """Turn off behind a transaction pooler, to do without prepared statements and LISTEN."""

    def at(self, url: str) -> "DatabaseSettings":
        return self.model_copy(update={"database_url": SecretStr(url)})

    def connect_options(self) -> dict[str, Any]:
        return {
            "dsn": self.database_url.get_secret_value(),
            "timeout": self.database_timeout_seconds,
            "statement_cache_size": 256 if self.database_statement_cache else 0,
            "server_settings": {"application_name": "trueloom"},
        }


@asynccontextmanager
async def connected(settings: DatabaseSettings) -> AsyncIterator[Connection]:
    """One connection for start-up work, whose failures are the operator's to read."""
    if not settings.database_url.get_secret_value():
        raise StartupError(
            "Set TRUELOOM_DATABASE_URL to a PostgreSQL URL, or use `trueloom up`, "
            "which runs a private cluster."
        )
    try:
        sql = await asyncpg.connect(**settings.connect_options())
    except (ValueError, asyncpg.InterfaceError):
        # The driver's own words could quote the password.
        raise StartupError(
            "TRUELOOM_DATABASE_URL is not like postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
        ) from None
    except (OSError, asyncpg.PostgresError) as error:
        cause = str(error) or "it did not answer in time"
        raise StartupError(f"Cannot connect to TRUELOOM_DATABASE_URL: {cause}") from None
    try:
        if (major := sql.get_server_version().major) < 15:
            raise StartupError(f"Trueloom needs PostgreSQL 15 or later, and this is {major}.")
        yield sql
    finally:
        sql.terminate()
