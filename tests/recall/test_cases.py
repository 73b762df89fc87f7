"""Ordinary questions that a memory gets wrong, a row each. The rows are model-written."""

import functools
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from trueloom.search.encoder import Encoder, files_named
from trueloom.search.settings import EmbedderSettings

FOLDER = Path(__file__).with_name("cases")


def rows(name):
    return [json.loads(line) for line in (FOLDER / name).read_text("utf-8").splitlines()]


BACKGROUNDS, CASES = rows("backgrounds.jsonl"), rows("field.jsonl") + rows("written.jsonl")


class CachingEmbedder:
    """The default model. Every case stores the same background, which is embedded once."""

    identity, outside = "words", False

    def __init__(self):
        self._encode = functools.cache(Encoder(files_named(EmbedderSettings().embedder)).encode)

    async def embed(self, texts):
        return np.array([self._encode(text) for text in texts])


@pytest.fixture(scope="module")
def embedder():
    return CachingEmbedder()


def new_note(row):
    if "at" in row:
        time = datetime.fromisoformat(row["at"])
    else:
        time = datetime.now(UTC) - timedelta(days=row["days_ago"])
    return {"source_id": row["id"], "text": row["text"], "time": time, "author": row.get("author")}


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
async def test_the_right_note_comes_back_and_a_wrong_one_is_called_weak(memory, case):
    background = [row for row in BACKGROUNDS if row["background"] == case["background"]]
    await memory.fill([new_note(row) for row in background + case["notes"]])
    found = await memory.SearchNotes(query=case["question"])
    ids = [hit.note.source_id for hit in found.hits]
    assert set(case.get("must", ())) <= set(ids[: case.get("top")]), ids
    assert found.weak == case.get("weak", found.weak), ids
    assert any(words in found.readout for words in case.get("readout_any", [""]))
    if case["kind"] == "stale-fact-first":
        assert "old" in ids
