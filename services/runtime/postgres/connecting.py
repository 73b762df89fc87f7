"""Where the database is, and a single connection to it."""

import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

import asyncpg
from pydantic import Field, SecretStr

from trueloom.runtime.errors import StartupError
from trueloom.runtime.postgres.schema import Connection
from trueloom.runtime.postgres.urls import DatabaseUrl, read_url
from trueloom.runtime.settings import Settings

CONNECTION_ERRORS = (
    OSError,  # TimeoutError is one.
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    # What a query gets between a dying server's last message and the end of its socket.
    asyncpg.InternalClientError,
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

    @property
    def url(self) -> DatabaseUrl:
        return read_url(self.database_url.get_secret_value())

    def at(self, url: str) -> "DatabaseSettings":
        return self.model_copy(update={"database_url": SecretStr(url)})


async def connect(settings: DatabaseSettings) -> Connection:
    url = settings.url
    sql: Connection = await asyncpg.connect(
        url.dsn,
        timeout=url.connect_seconds or settings.database_timeout_seconds,
        statement_cache_size=256 if settings.database_statement_cache else 0,
    )
    # asyncpg has no public way to its socket.
    wire = cast(Any, sql)._transport.get_extra_info("socket")
    if wire.family != socket.AF_UNIX:
        for option in url.socket_options:
            wire.setsockopt(*option)
    return sql


@asynccontextmanager
async def connected(settings: DatabaseSettings) -> AsyncIterator[Connection]:
    """One connection for start-up work, whose failures are the operator's to read."""
    if not settings.database_url.get_secret_value():
        raise StartupError(
            "Set TRUELOOM_DATABASE_URL to a PostgreSQL URL, or use `trueloom up`, "
            "which runs a private cluster."
        )
    try:
        sql = await connect(settings)
    except ssl.SSLCertVerificationError as error:
        raise StartupError(
            f"Cannot trust the certificate of TRUELOOM_DATABASE_URL: {error.verify_message}. "
            "Name the file of its authority with sslrootcert, and use the host that it names."
        ) from None
    except (ValueError, asyncpg.InterfaceError) as error:
        if str(error).startswith("root certificate file"):
            raise StartupError(
                "TRUELOOM_DATABASE_URL: this sslmode needs sslrootcert, as a file or as `system`."
            ) from None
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
