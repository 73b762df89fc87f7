"""The locks that keep two servers off one data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from trueloom.runtime.errors import StartupError


class FolderInUse(StartupError):
    def __init__(self, folder: Path, url: str) -> None:
        super().__init__(
            f"Another Trueloom is using {folder}. Stop it, or choose another with --data-dir."
        )
        self.url = url


@contextmanager
def owning(folder: Path) -> Iterator[IO[str]]:
    """Yields the emptied lock file, in which the owner leaves its server's URL for others."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "owner.lock").open("a+")
    except OSError as error:
        raise StartupError(
            f"Cannot use {folder}: {error.strerror}. Choose another with --data-dir."
        ) from None
    with lock:
        lock.seek(0)
        if not try_lock(lock):
            raise FolderInUse(folder, lock.read().strip())
        lock.truncate(0)
        yield lock


def try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
