"""A space of any size, without the hours that embedding it would take.

A note is two real sentences, from LoCoMo or Banking77, and its vector is the sum of theirs. So its
words and its meaning agree, as a real note's do. It is stored by the service's own write path.
"""

import random
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.harness import read_jsonl
from benchmarks.recall.driver import model_files, read_locomo
from trueloom.recall.domain.notes import Notebook, write_key
from trueloom.recall.operations.writing import NoteDraft, Writer
from trueloom.runtime.context import TurnContext
from trueloom.runtime.postgres.database import Database
from trueloom.search.embedder import Vectors, unit_length
from trueloom.search.encoder import Encoder
from trueloom.search.settings import EmbedderSettings

TENANT = "default"
_START = datetime.fromisoformat("2023-01-01T00Z")


class Synthetic:
    """Writes the notes, and stands in for the default embedder meanwhile."""

    identity = EmbedderSettings.model_fields["embedder"].default
    outside = False

    def __init__(self, data: Path) -> None:
        turns, _ = read_locomo(data)
        rows = [*turns, *read_jsonl(data / "recall/banking77.jsonl")]
        parts = {part for row in rows for part in re.split(r"(?<=[.!?]) |\n", row["text"])}
        self._sentences = sorted(p.strip() for p in parts if 20 < len(p) < 300)
        self._authors = sorted({turn["speaker"] for turn in turns})
        encode = Encoder(model_files()).encode
        self._vectors = {sentence: encode(sentence) for sentence in self._sentences}

    async def embed(self, texts: Sequence[str]) -> Vectors:
        sums = [sum(self._vectors[sentence] for sentence in text.split("\n")) for text in texts]
        return unit_length(np.array(sums))

    async def fill(self, database: Database, size: int) -> None:
        """The space is named for its size. Its notes span a year, in threads of 20."""
        writer, draw = Writer(database, self), random.Random(0)
        for first in range(0, size, 500):
            drafts = [
                NoteDraft(
                    "\n".join(draw.sample(self._sentences, 2)),
                    write_key(),
                    author=draw.choice(self._authors),
                    time=_START + timedelta(days=365 * n / size),
                    thread=str(n // 20),
                )
                for n in range(first, min(first + 500, size))
            ]
            await writer.create(Notebook(TENANT, str(size)), TurnContext(), drafts, at_once=True)
