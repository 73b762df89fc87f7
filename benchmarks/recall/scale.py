"""`SearchNotes` in a large space beside one of 1,000 notes. See `synthetic` for the notes.

The questions are LoCoMo's. Their exact top ten comes from scoring every note in this process.
"""

import argparse
import asyncio
import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from statistics import mean

import grpc
import numpy as np
import psutil

from benchmarks.harness import print_table, throwaway_cluster
from benchmarks.recall.driver import Recall, model_files, read_locomo
from benchmarks.recall.synthetic import TENANT, Synthetic
from tests.support.databases import new_database, psql
from tests.support.processes import Server
from trueloom.recall.domain.notes import Reach
from trueloom.recall.domain.search import question
from trueloom.recall.domain.search.hits import Filters
from trueloom.recall.domain.search.ranking import NoteRanking
from trueloom.recall.operations.indexer import Indexer
from trueloom.recall.operations.indexes import NotebookIndexes
from trueloom.recall.settings import RecallSettings
from trueloom.recall.store import embedder, notebooks
from trueloom.recall.store.schema import SCHEMA
from trueloom.runtime.postgres.connecting import DatabaseSettings
from trueloom.runtime.postgres.database import Database, open_database
from trueloom.search.encoder import Encoder

_SMALL = 1000
_HOUR = 3600


async def index_at_once(database: Database) -> None:
    """The service adds to its indexes a row at a time. Building them last is far quicker."""
    async with database.transaction("benchmark") as sql:
        definitions = await sql.fetch(
            """
            SELECT indexname, indexdef FROM pg_indexes
            WHERE indexname IN ('indexed_by_direction', 'indexed_by_key')
            """
        )
        for name, _ in definitions:
            await sql.execute(f"DROP INDEX recall.{name}")
    await Indexer(database, RecallSettings().recall_large_space, page=2000).catch_up()
    async with database.transaction("benchmark", timeout=_HOUR) as sql:
        await sql.execute("SET LOCAL maintenance_work_mem = '2GB'")
        for _, definition in definitions:
            await sql.execute(definition)
        await sql.execute("ANALYZE")


async def exact_top_tens(database: Database, size: int, texts: Sequence[str]) -> list[set[int]]:
    async with database.read("benchmark") as sql:
        (version,) = await notebooks.versions(sql, Reach(TENANT, str(size), ""), Synthetic.identity)
    index = (await NotebookIndexes(database, 2**40, large=2**40).current(version)).index
    encode, tops = Encoder(model_files()).encode, []
    for text in texts:
        asked = question.read(text, index.handles.__contains__, date.today())
        best = NoteRanking([index], asked, encode(asked.topic)[None], Filters()).top(10)
        tops.append({candidate.place.number for candidate in best})
    return tops


async def prepare(
    url: str, data: Path, large: int, texts: Sequence[str]
) -> dict[int, list[set[int]]]:
    async with open_database(DatabaseSettings(database_timeout_seconds=60).at(url), SCHEMA) as db:
        async with db.transaction("benchmark") as sql:
            await embedder.claim(sql, Synthetic.identity)
        synthetic = Synthetic(data)
        for size in (_SMALL, large):
            await synthetic.fill(db, size)
        await index_at_once(db)
        return {size: await exact_top_tens(db, size, texts) for size in (_SMALL, large)}


def measure(url: str, texts: Sequence[str], exact: dict[int, list[set[int]]]) -> None:
    """The spaces take turns, so that both meet the same load."""
    seconds: dict[int, list[float]] = {size: [] for size in exact}
    shares: dict[int, list[float]] = {size: [] for size in exact}
    with Server("serve", "recall", database_url=url) as server:
        with grpc.insecure_channel(server.address) as channel:
            recall = Recall(channel)
            for n, text in enumerate(texts):
                for size, tops in exact.items():
                    started = time.perf_counter()
                    found = {note.number for note in recall.search(str(size), text)}
                    seconds[size].append(time.perf_counter() - started)
                    shares[size].append(len(found & tops[n]) / len(tops[n]))
        megabytes = psutil.Process(server.process.pid).memory_info().rss / 1e6
    times = {size: np.percentile(each[1:], [50, 95]) for size, each in seconds.items()}
    print_table(
        [
            *("notes", "median ms", "p95 ms", "p95 / at 1,000", "first search / median"),
            *("of the exact top 10", "replica MB"),
        ],
        [
            (
                *(f"{size:,}", f"{1e3 * p50:.1f}", f"{1e3 * p95:.1f}"),
                *(f"{p95 / times[_SMALL][1]:.1f}", f"{seconds[size][0] / p50:.1f}"),
                *(f"{mean(shares[size]):.3f}", f"{megabytes:.0f}"),
            )
            for size, (p50, p95) in times.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--notes", type=int, default=25_000, help="the size of the large space")
    options = parser.parse_args()
    texts = [row["question"] for row in read_locomo(options.data)[1][1::2]]
    with throwaway_cluster() as cluster:
        # As a database of this size would be set up: its indexes fit in its buffers.
        psql(cluster, cluster.url, "ALTER SYSTEM SET shared_buffers = '2GB'")
        cluster.stop()
        cluster.start()
        url = new_database(cluster, "recall")
        measure(url, texts, asyncio.run(prepare(url, options.data, options.notes, texts)))


if __name__ == "__main__":
    main()
