"""Tells whether PostgreSQL has room to write."""

import shutil
from pathlib import Path

import asyncpg

from trueloom.runtime.postgres.schema import Connection

DISK_FULL = "PostgreSQL's disk is full"
# Recovery may need a new 16 MiB segment of the log, and then some.
_ROOM_TO_START = 32 * 1024 * 1024
_ROOM_TO_WRITE = 1024 * 1024


def too_full_to_start(folder: Path | None) -> bool:
    return _has_less_than(_ROOM_TO_START, folder)


def too_full_to_write(folder: Path | None) -> bool:
    return _has_less_than(_ROOM_TO_WRITE, folder)


async def refuses_writes(sql: Connection) -> bool:
    """Asks by writing a megabyte, since an unready replica gets no writes to find out from."""
    try:
        await sql.execute(
            "CREATE TEMPORARY TABLE room ON COMMIT DROP AS "
            "SELECT repeat('x', 1000) FROM generate_series(1, 1000)"
        )
    except asyncpg.DiskFullError:
        return True
    except (asyncpg.InsufficientPrivilegeError, asyncpg.ReadOnlySQLTransactionError):
        pass  # Then only the next real write can tell.
    return False


def _has_less_than(size: int, folder: Path | None) -> bool:
    try:
        return folder is not None and shutil.disk_usage(folder).free < size
    except OSError:
        return False
