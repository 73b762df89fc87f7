"""What every group of RPCs works with."""

from dataclasses import dataclass

from trueloom.recall.operations.erasing import Eraser
from trueloom.recall.operations.reading import Reader
from trueloom.recall.operations.searching import Searcher
from trueloom.recall.operations.writing import Writer
from trueloom.recall.settings import RecallSettings
from trueloom.runtime.fields import checked_text
from trueloom.runtime.postgres.database import Database


@dataclass(frozen=True)
class Dependencies:
    database: Database
    reader: Reader
    writer: Writer
    eraser: Eraser
    searcher: Searcher
    settings: RecallSettings

    def text(self, field: str, value: str, *, required: bool = True) -> str:
        return checked_text(field, value, self.settings.max_note_bytes, required=required)
