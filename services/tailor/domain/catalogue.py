"""The tools of a tenant: how they are named and referred to."""

import fnmatch
import hashlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from trueloom.formats.tools import Tool

# What OpenAI, Anthropic, Gemini and Bedrock all accept as a tool's name.
_VALID_ALIAS = re.compile(r"[a-zA-Z][a-zA-Z0-9_-]{0,63}")

ToolKey: TypeAlias = tuple[str, str]
"""Server and name."""


@dataclass(frozen=True, slots=True)
class CatalogueTool:
    tool: Tool
    server: str = ""
    alias: str = ""

    @property
    def key(self) -> ToolKey:
        return self.server, self.tool.name

    @property
    def path(self) -> str:
        return f"{self.server}/{self.tool.name}" if self.server else self.tool.name


@dataclass(frozen=True, slots=True)
class AllowList:
    tools: Sequence[str] = ()
    servers: Sequence[str] = ()


class Catalogue:
    """Tools by number, and the ways of referring to them."""

    def __init__(self, tools: Iterable[CatalogueTool]) -> None:
        self.tools = tuple(tools)
        self.by_alias = {entry.alias: number for number, entry in enumerate(self.tools)}
        self._by_path = {e.path: number for number, e in enumerate(self.tools) if e.server}
        self._families: dict[str, list[int]] = {}
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_server: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(self.tools):
            self._by_name[entry.tool.name].append(number)
            self._by_server[entry.server].append(number)

    def __len__(self) -> int:
        return len(self.tools)

    def named(self, reference: str) -> list[int]:
        """Every tool with this name, or else the one with this alias or `server/name`."""
        if reference in self._by_name:
            return self._by_name[reference]
        return [] if (number := self.one(reference)) is None else [number]

    def one(self, reference: str) -> int | None:
        """The tool that `reference` means beyond doubt. A name that two servers share is none."""
        number = self._by_path.get(reference, self.by_alias.get(reference))
        namesakes = self._by_name.get(reference, ())
        return namesakes[0] if number is None and len(namesakes) == 1 else number

    def matching(self, pattern: str) -> list[int]:
        """Like `named`, where `*` stands for any text."""
        if "*" not in pattern:
            return self.named(pattern)
        if pattern not in self._families:
            self._families[pattern] = self._scan(pattern)
        return self._families[pattern]

    def allowed(self, allow_list: AllowList) -> list[int]:
        named = (self.one(reference) for reference in allow_list.tools)
        served = (n for server in allow_list.servers for n in self._by_server.get(server, ()))
        return [*(number for number in named if number is not None), *served]

    def _scan(self, pattern: str) -> list[int]:
        glob = re.compile(fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", pattern)), re.IGNORECASE)
        return [
            number
            for number, entry in enumerate(self.tools)
            if glob.match(entry.path) or glob.match(entry.tool.name) or glob.match(entry.alias)
        ]


def with_aliases(
    tools: Sequence[CatalogueTool], known: Mapping[ToolKey, str]
) -> list[CatalogueTool]:
    """Gives each tool its known alias, or a new one: its name, `server__name`, or a digest."""
    taken = set(known.values())
    names = Counter(entry.tool.name for entry in tools if entry.key not in known)
    aliased = []
    for entry in tools:
        alias = known.get(entry.key) or next(
            alias
            for alias in _aliases(entry, shared=names[entry.tool.name] > 1, names=names)
            if alias not in taken and _VALID_ALIAS.fullmatch(alias)
        )
        taken.add(alias)
        aliased.append(replace(entry, alias=alias))
    return aliased


def _aliases(entry: CatalogueTool, *, shared: bool, names: Container[str]) -> Iterator[str]:
    if not (shared and entry.server):
        yield entry.tool.name
    server, name = (re.sub(r"[^a-zA-Z0-9_-]+", "_", part).strip("_") for part in entry.key)
    plain = f"{server}__{name}" if server else name
    if name and plain not in names:
        yield plain
    stem = plain[-50:].strip("_-")
    stem = stem if stem[:1].isalpha() else f"tool_{stem}".rstrip("_")
    for attempt in itertools.count():
        yield f"{stem}_{hashlib.sha256(repr((entry.key, attempt)).encode()).hexdigest()[:6]}"
