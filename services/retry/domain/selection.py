"""Which of the ledger's turns a caller asks for."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from trueloom.retry.domain.verdict import Fate
from trueloom.runtime.errors import InvalidField


class Subset(StrEnum):
    SUSPECT = "suspect"
    SAMPLED = "sampled"


@dataclass(frozen=True, slots=True)
class Selection:
    """A field that is left empty lets every turn through."""

    conversation_id: str = ""
    model: str = ""
    slug: str = ""
    start_time: datetime | None = None
    end_time: datetime | None = None
    subset: Subset | None = None
    reviewed: bool | None = None
    fates: tuple[Fate, ...] = ()

    def __post_init__(self) -> None:
        if self.start_time and self.end_time and self.end_time < self.start_time:
            raise InvalidField("end_time", "is before start_time")
