"""A folder that cannot be left.

Each name is opened relative to its parent's descriptor and no link is followed, so a link that is
swapped in between a check and a read leads nowhere either.
"""

import errno
import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Folder:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self._root = Path(root).resolve()
        if not self._root.is_dir():
            raise NotADirectoryError(f"{root} is not a folder")

    def inside(self, path: str) -> str:
        """`path` from the root, or an error if it names anything outside."""
        if not isinstance(path, str) or "\0" in path:
            raise ValueError("the path must be text")
        whole = Path(posixpath.normpath(self._root / path))
        if not whole.is_relative_to(self._root):
            raise PermissionError(f"{path} is outside the folder. Give a path from its top")
        return whole.relative_to(self._root).as_posix()

    @contextmanager
    def open(self, path: str) -> Iterator[int]:
        """The descriptor of a file or a folder."""
        parts = Path(self.inside(path)).parts
        descriptor = os.open(self._root, os.O_RDONLY)
        try:
            for part in parts:
                parent, descriptor = descriptor, _open_child(descriptor, part, path)
                os.close(parent)
            yield descriptor
        finally:
            os.close(descriptor)


def _open_child(parent: int, name: str, path: str) -> int:
    try:
        # A device or a pipe is refused unopened: opening one can block, or act.
        mode = os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode
        if stat.S_ISLNK(mode):
            raise OSError(errno.ELOOP, "it goes through a link, and links are not followed")
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise OSError(errno.EINVAL, "it is neither a file nor a folder")
        return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
    except OSError as error:
        # The system's own message would name one part of the path, and carry a number.
        raise type(error)(f"cannot open {path}: {error.strerror}") from None
