"""Every row of the two files holds, with the built-in checks, however its text is cut."""

import json
import random
from pathlib import Path

import pytest

from tests.gate.replies import cut, play
from trueloom.formats.entries import read_call
from trueloom.gate import BUILT_IN_CHECKS, Tool

STREAMS = Path(__file__).with_name("streams.jsonl")
ROWS, EDGE_ROWS = (
    [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    for path in (STREAMS, STREAMS.with_name("edge-streams.jsonl"))
)


def chunkings(deltas):
    text, chance = "".join(deltas), random.Random(7)
    yield deltas
    yield list(text)
    yield [bytes([byte]) for byte in text.encode()]
    yield from (cut(text, [at]) for at in range(len(text)))
    yield from (cut(text, chance.choices(range(len(text) + 1), k=6)) for _ in range(20))


@pytest.mark.parametrize("row", ROWS + EDGE_ROWS, ids=lambda row: row["id"])
def test_row_holds_in_any_chunking(row):
    expected = row["expect"]
    for deltas in chunkings(row["deltas"]):
        played = play(
            *map(read_call, row.get("tool_calls", [])),
            *deltas,
            checks=BUILT_IN_CHECKS,
            user_message=row["user"],
            tools=[Tool(name) for name in row.get("tools", [])],
            mode=row.get("mode", "live"),
        )
        assessment = played.verdict.assessment
        slugs = {finding.slug for finding in assessment.findings}
        assert played.shown == expected["shown"], deltas
        assert (played.verdict.action, assessment.shape) == (expected["action"], expected["shape"])
        assert slugs >= set(expected["slugs"]) if expected["slugs"] else not slugs
