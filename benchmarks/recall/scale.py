"""`SearchNotes` in a space of 100,000 notes beside one of 1,000.

Notes are synthetic: words drawn from LoCoMo's, each with the real vector of a LoCoMo turn plus
noise. They are written through the service's own write path. Questions and their vectors are real.
"""

import argparse
import asyncio
import random
import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import mean

import grpc
import numpy as np

from benchmarks.harness import print_table, serving
from benchmarks.recall.driver import Recall, Rows, model_files, read_locomo
from trueloom.recall.domain.notes import Notebook, Reach, write_key
from trueloom.recall.domain.search import signals, speakers
from trueloom.recall.domain.search.ranking import WEIGHTS
from trueloom.recall.operations.indexes import Indexes
from trueloom.recall.operations.writing import Draft, Writer
from trueloom.recall.store import notebooks
from trueloom.recall.store.schema import SCHEMA
from trueloom.runtime.context import TurnContext
from trueloom.runtime.postgres.connecting import DatabaseSettings
from trueloom.runtime.postgres.database import Database, open_database
from trueloom.search.embedder import Vectors, unit_length
from trueloom.search.encoder import Encoder
from trueloom.search.settings import EmbedderSettings

_TENANT = "default"


class Synthetic:
    """Stands in for the default embedder while the notes are written."""

    identity = EmbedderSettings.model_fields["embedder"].default
    outside = False

    def __init__(self, real: Vectors) -> None:
        self._real, self._random = real, np.random.default_rng(0)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        centres = self._random.choice(self._real, len(texts))
        return unit_length(centres + 0.03 * self._random.standard_normal(centres.shape, np.float32))


async def fill(writer: Writer, size: int, notes: Rows) -> None:
    words, draw = " ".join(note["text"] for note in notes).split(), random.Random(0)
    authors, start = sorted({n["speaker"] for n in notes}), datetime.fromisoformat("2023-01-01T00Z")
    for first in range(0, size, 500):
        drafts = [
            Draft(
                " ".join(draw.choices(words, k=25)),
                write_key(),
                author=draw.choice(authors),
                time=start + timedelta(days=365 * n / size),
                thread=str(n // 20),
            )
            for n in range(first, min(first + 500, size))
        ]
        await writer.create(Notebook(_TENANT, str(size)), TurnContext(), drafts, at_once=True)


async def exact_top_tens(
    database: Database, space: str, questions: Sequence[str]
) -> list[set[int]]:
    """Scores every note in this process, and sorts them all."""
    async with database.read("benchmark") as sql:
        (version,) = await notebooks.versions(sql, Reach(_TENANT, space, ""), Synthetic.identity)
    index, encode = await Indexes(database, 0).current(version), Encoder(model_files()).encode
    tops = []
    for text in questions:
        split = speakers.split(text, index.handles.__contains__)
        question = signals.Question(text, split, encode(split.topic)[None], date.today())
        columns = signals.gather([index], question).signals
        totals = sum(weight * getattr(columns, name) for name, weight in WEIGHTS.items())
        tops.append(set(index.layout.number[np.argsort(totals)[-10:]].tolist()))
    return tops


def timed(
    recall: Recall, space: str, questions: Sequence[str]
) -> tuple[list[set[int]], list[float]]:
    found, seconds = [], []
    for question in questions:
        started = time.perf_counter()
        found.append({note.number for note in recall.search(space, question)})
        seconds.append(time.perf_counter() - started)
    return found, seconds


async def measure(url: str, recall: Recall, data: Path, large: int) -> None:
    notes, rows = read_locomo(data)
    questions, encode = [row["question"] for row in rows[::2]], Encoder(model_files()).encode
    embedder = Synthetic(np.array([encode(note["text"]) for note in notes[::8]]))
    results = []
    async with open_database(DatabaseSettings().at(url), SCHEMA) as database:
        for size in (1000, large):
            await fill(Writer(database, embedder), size, notes)
        for size in (1000, large):
            (_, (cold,)), exact = await asyncio.gather(
                asyncio.to_thread(timed, recall, str(size), questions[:1]),
                exact_top_tens(database, str(size), questions[:50]),
            )
            found, seconds = timed(recall, str(size), questions)
            agreement = mean(len(a & b) / 10 for a, b in zip(found, exact, strict=False))
            results.append((size, cold, *np.percentile(seconds, [50, 95]), agreement))
    print_table(
        ["notes", "first search s", "median ms", "p95 ms", "p95 / at 1,000", "of the exact top 10"],
        [
            (
                f"{n:,}",
                f"{cold:.1f}",
                f"{1e3 * p50:.1f}",
                f"{1e3 * p95:.1f}",
                f"{p95 / results[0][3]:.1f}",
                f"{same:.0%}",
            )
            for n, cold, p50, p95, same in results
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--notes", type=int, default=100_000, help="the size of the large space")
    options = parser.parse_args()
    with serving("recall") as server, grpc.insecure_channel(server.address) as channel:
        url = server.settings["database_url"]
        asyncio.run(measure(url, Recall(channel), options.data, options.notes))


if __name__ == "__main__":
    main()
