"""What a turn's complete listings show of which files exist."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.deeds import Deed, command_of
from trueloom.gate.evidence.results import is_cut
from trueloom.gate.evidence.things import FILE_NAME, name_parts
from trueloom.gate.evidence.vocabulary import word_set

_FOLDER = re.compile(
    r'"(?:\w{0,20}path|dir\w{0,10}|folder\w{0,10}|prefix)"\s{0,4}:\s{0,4}"([^"]*)"'
)
_FILTER = re.compile(r'"(?:pattern|glob|filter|query|extension|limit|offset|page|ignore)')
_PLAIN_LS = re.compile(r"ls(?: -(\w{1,6}))?(?: -(\w{1,6}))?(?: ([\w~./-]{1,200}))?")
_ENTRY = re.compile(r"[\w.@+~/-]+")
_LISTS = word_set("ls list contents")
_FOLDER_WORDS = word_set("dir directory folder files")
_LONGEST = 65536


@dataclass(frozen=True, slots=True)
class Listing:
    """Every entry of one folder."""

    tool: str
    folder: str
    names: frozenset[str]
    shows_hidden: bool

    @property
    def has_files(self) -> bool:
        return any(name[:1] != "." and FILE_NAME.fullmatch(name) for name in self.names)

    def holds(self, path: str) -> bool | None:
        """Whether the file is there. None if this listing cannot tell."""
        folder, name = posixpath.split(_tidy(path))
        if folder and not f"/{self.folder}".endswith(f"/{folder}"):
            return None
        if name in self.names or f"{name}.md" in self.names or f"{name}.txt" in self.names:
            return True
        if name == posixpath.basename(self.folder) or not FILE_NAME.fullmatch(name):
            return None  # A folder may lie deeper down, or be the one that was listed.
        return None if name.startswith(".") and not self.shows_hidden else False


def may_list(ability: Ability) -> bool:
    return ability.medium is Medium.SHELL or not _LISTS.isdisjoint(ability.words)


def complete_listings(deeds: Sequence[Deed]) -> Iterator[Listing]:
    """The listings that were neither cut nor filtered, and that no later write has outdated."""
    for deed in reversed(deeds):
        if deed.may_have_written:
            return
        listed = _folder_listed(deed)
        if (
            listed
            and not deed.failed
            and not is_cut(deed.call)
            and len(deed.call.result) < _LONGEST
        ):
            entries = _ENTRY.findall(deed.call.result.lower().replace("\\n", "\n"))
            names = frozenset(posixpath.basename(entry.rstrip("/")) for entry in entries)
            yield Listing(deed.call.name, _tidy(listed[0]), names, listed[1])


def _folder_listed(deed: Deed) -> tuple[str, bool] | None:
    """The folder that the deed lists, and whether hidden files show."""
    if deed.ability.medium is Medium.SHELL:
        match = _PLAIN_LS.fullmatch(command_of(deed.call).strip().lower())
        return match and (match[3] or ".", "a" in f"{match[1] or ''}{match[2] or ''}")
    parts = name_parts(deed.ability.tool)
    is_for_folders = "ls" in parts or ("list" in parts and not _FOLDER_WORDS.isdisjoint(parts))
    lists = is_for_folders or (not {"list", "contents"}.isdisjoint(parts) and _is_all_files(deed))
    if not lists or _FILTER.search(deed.given):
        return None
    folder = _FOLDER.search(deed.given)
    return folder[1] if folder else ".", bool(re.search(r'(?m)(?:^|["\s])\.\w', deed.returned))


def _is_all_files(deed: Deed) -> bool:
    lines = deed.call.result[:2000].lower().split()
    return bool(lines) and all(
        line.endswith("/") or (len(line) < 200 and FILE_NAME.fullmatch(line)) for line in lines[:40]
    )


def _tidy(path: str) -> str:
    return posixpath.normpath(path).strip("/")
