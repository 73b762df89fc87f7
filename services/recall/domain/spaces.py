"""A space, and the organised view of it."""

import hashlib
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Capability:
    name: str
    description: str


@dataclass(frozen=True, slots=True)
class Space:
    id: str
    seed: str = ""
    capabilities: tuple[Capability, ...] = ()
    note_count: int = 0


@dataclass(frozen=True, slots=True)
class Group:
    title: str
    rationale: str
    note_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Manifestation:
    space_id: str
    version: int
    groups: tuple[Group, ...]
    create_time: datetime

    @property
    def id(self) -> str:
        """Derived from the space's id, which could hold anything and so cannot be cited itself."""
        return hashlib.sha256(self.space_id.encode()).hexdigest()[:8]

    @property
    def note_count(self) -> int:
        return len({note_id for group in self.groups for note_id in group.note_ids})
