"""Runs PostgreSQL's programs, which refuse root, as an ordinary user if we are root."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import IO, Any

from trueloom.runtime.errors import StartupError


def server_folder(folder: Path) -> Path:
    """Makes `folder` if need be, and under root gives it to the server's user."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if os.geteuid() == 0 and folder.stat().st_uid == 0:
        nobody = pwd.getpwnam("nobody")
        for path in (*folder.rglob("*"), folder):
            os.lchown(path, nobody.pw_uid, nobody.pw_gid)
    return folder


def spawn(
    program: Path, data: Path, options: list[str], log: IO[str], *keep_open: int
) -> "subprocess.Popen[bytes]":
    identity: dict[str, Any] = {}
    place = str(data)
    if os.geteuid() == 0:
        # The server's user may have no way down to the data folder. So it is started inside and
        # names the folder through /proc, and no mode of anyone's folder has to change.
        owner = server_folder(data).stat()
        identity = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
        place = "/proc/self/cwd" if Path("/proc/self/cwd").exists() else place
    try:
        return subprocess.Popen(
            [program, "-D", place, *options],
            cwd=data,
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=keep_open,
            start_new_session=True,  # Ctrl-C must reach us first, so that calls can drain.
            **identity,
        )
    except OSError as error:
        raise StartupError(
            f"Cannot run {program}: {error.strerror}. Under root it runs as an unprivileged user. "
            "Set TRUELOOM_CACHE_DIR to a folder that every user can reach."
        ) from None
