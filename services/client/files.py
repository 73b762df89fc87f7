"""Two tools that let an agent look into one folder.

A result opens with a line that says whether it is complete. The gate reads that line: "partial"
tells it that the result proves nothing absent.
"""

import os
import posixpath
import stat
import time
from collections.abc import Iterator

from trueloom.client.folder import Folder
from trueloom.client.functions import Function
from trueloom.formats.encoding import encoding_of

_MOST_ENTRIES = 1000
_LONGEST_LISTING = 48_000  # The gate does not rely on one much longer.
_MOST_MATCHES = 100
_LONGEST_LINE = 200
_LARGEST_FILE_BYTES = 8 * 1024 * 1024
_SEARCH_SECONDS = 10
_NOT_SEARCHED = frozenset({".git", ".hg", ".svn"})
_PATH = {"type": "string", "description": "From the top folder, which is the default."}
_READS = {"readOnlyHint": True, "openWorldHint": False}

_LIST = {
    "name": "list_files",
    "description": "Lists the files and folders in one folder.",
    "inputSchema": {"type": "object", "properties": {"path": _PATH}},
    "annotations": _READS,
}
_SEARCH = {
    "name": "search_files",
    "description": "Searches the names and the contents of files for a text, in any letter case.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "pattern": {"type": "string", "description": "Plain text. No character is special."},
            "path": _PATH,
        },
        "required": ["pattern"],
    },
    "annotations": _READS,
}


def file_tools(root: str | os.PathLike[str]) -> list[Function]:
    """`list_files` and `search_files`, which can read everything under `root` and nothing else."""
    folder = Folder(root)

    def list_files(path: str | None = None) -> str:
        return _listing(folder, folder.inside(path or "."))

    def search_files(pattern: str, path: str | None = None) -> str:
        if not isinstance(pattern, str) or not pattern or "\n" in pattern:
            raise ValueError("the pattern must be one line of text")
        return _Search(folder, pattern).run(folder.inside(path or "."))

    return [Function(_LIST, list_files), Function(_SEARCH, search_files)]


def _listing(folder: Folder, path: str) -> str:
    with folder.open(path) as descriptor:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise NotADirectoryError(f"{path} is a file, not a folder")
        with os.scandir(descriptor) as entries:
            names = sorted(
                _one_line(e.name) + "/" * e.is_dir(follow_symlinks=False) for e in entries
            )
    text = "".join(f"\n{name}" for name in names[:_MOST_ENTRIES])
    if len(text) > _LONGEST_LISTING:
        text = text[: text.rindex("\n", 0, _LONGEST_LISTING)]
    if (shown := text.count("\n")) < len(names):
        return f"Partial listing: the first {shown} of {len(names)} entries.{text}"
    return f"Complete listing:{text}" if names else "No entries. The listing is complete."


class _Search:
    def __init__(self, folder: Folder, pattern: str) -> None:
        self._folder = folder
        self._pattern = pattern.casefold()
        self._deadline = time.monotonic() + _SEARCH_SECONDS
        self._gaps: dict[str, None] = {}

    def run(self, path: str) -> str:
        matches: list[str] = []
        for match in self._matches(path):
            if len(matches) == _MOST_MATCHES:
                self._gaps[f"it stopped at {_MOST_MATCHES} matches"] = None
                break
            matches.append(match)
        if self._gaps:
            head = f"Partial search: {'; '.join(self._gaps)}."
        else:
            head = "Complete search:" if matches else "No matches. The search is complete."
        if not matches and "*" in self._pattern:
            # A model that searches for "*.py" would otherwise learn that there are no such files.
            head += " The pattern is plain text, so * matched only itself. Try it without."
        return "\n".join([head, *matches])

    def _matches(self, top: str) -> Iterator[str]:
        waiting = [top]
        while waiting:
            if time.monotonic() > self._deadline:
                self._gaps["it ran out of time"] = None
                return
            path = waiting.pop()
            if self._pattern in path.casefold() and path != top:
                yield _one_line(path)
            try:
                with self._folder.open(path) as descriptor:
                    children, text = self._read(descriptor)
            except OSError:
                if path == top:
                    raise
                self._gaps["links and unreadable files were left out"] = None
                continue
            waiting += (posixpath.normpath(f"{path}/{name}") for name in reversed(children))
            yield from self._lines(path, text)

    def _read(self, descriptor: int) -> tuple[list[str], str]:
        """A folder's names, or a file's text."""
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            return sorted(set(os.listdir(descriptor)) - _NOT_SEARCHED), ""
        with os.fdopen(descriptor, "rb", closefd=False) as file:
            data = file.read(_LARGEST_FILE_BYTES + 1)
        if (text := _decoded(data)) and len(data) > _LARGEST_FILE_BYTES:
            self._gaps["only the start of very large files was read"] = None
        return [], text

    def _lines(self, path: str, text: str) -> Iterator[str]:
        if self._pattern not in text.casefold():
            return
        for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
            if (at := line.casefold().find(self._pattern)) >= 0:
                start = max(0, at - _LONGEST_LINE // 2) if len(line) > _LONGEST_LINE else 0
                yield _one_line(f"{path}:{number}: {line[start : start + _LONGEST_LINE].strip()}")


def _decoded(data: bytes) -> str:
    """Empty for a file that is not text."""
    text = data.decode(encoding_of(data), "replace")
    return "" if "\0" in text[:8192] else text


def _one_line(text: str) -> str:
    """A name with a line break in it must not pass for two entries."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)
