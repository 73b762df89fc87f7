"""Fetches conda-forge's PostgreSQL and pgvector into a cache, once for each major version."""

import asyncio
import fcntl
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trueloom.runtime.errors import StartupError


def ensure_binaries(cache: Path, major: int, channel: str) -> Path:
    """Returns the folder that holds `postgres` and `initdb`."""
    prefix = cache / f"postgresql-{major}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    # Under root, the server's own user has to be able to read what is installed.
    umask = os.umask(0o022)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                _fetch(prefix, major, channel)
                complete.touch()
    except OSError as error:
        raise StartupError(
            f"Cannot write to {cache}: {error.strerror}. Set TRUELOOM_CACHE_DIR to another folder."
        ) from None
    finally:
        os.umask(umask)
    return prefix / "bin"


def _fetch(prefix: Path, major: int, channel: str) -> None:
    print(f"Fetching PostgreSQL {major} and pgvector into {prefix}, once.", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # A thread of its own, since the caller may be inside an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _install(prefix, major, channel)).result()
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise StartupError(
            f"Cannot fetch PostgreSQL {major} from {channel} ({cause}). The first start needs the "
            "network. Connect and try again, set TRUELOOM_CONDA_CHANNEL to a mirror, or set "
            "TRUELOOM_DATABASE_URL to a PostgreSQL of your own."
        ) from None


async def _install(prefix: Path, major: int, channel: str) -> None:
    import rattler  # Large, and needed only this once.

    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        packages = await rattler.solve(
            [channel],
            [f"postgresql {major}.*", "pgvector >=0.8"],
            gateway=rattler.Gateway(cache_dir=Path(downloads), show_progress=True),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(package.size or 0 for package in packages) / 1e6
        print(f"Installing {len(packages)} packages ({megabytes:.0f} MB).", file=sys.stderr)
        await rattler.install(packages, prefix, cache_dir=Path(downloads), show_progress=True)
