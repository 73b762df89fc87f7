"""Reads rows as one file would be read, without a file."""

from collections import Counter
from pathlib import Path

from trueloom.formats.logs.known import format_of, new_reader

SAMPLES = sorted(Path(__file__).with_name("samples").iterdir())
PROVIDER_LOGS = Path(__file__).with_name("provider-logs.jsonl")


def found_in(rows, skipped=None):
    reader = new_reader(format_of(rows), Counter() if skipped is None else skipped)
    batches = [batch for line, row in enumerate(rows, 1) for batch in reader.read(row, line)]
    return [found for batch in (*batches, *reader.end()) for found in batch]


def turns_in(rows, skipped=None):
    return [found.turn for found in found_in(rows, skipped) if not found.repeated]


def outline(turn):
    """What the user said, each call's name and outcome, and what the agent wrote."""
    calls = [(call.name, call.outcome) for call in turn.calls]
    return turn.user_message, calls, "|".join(text for step in turn.steps for text in step.deltas)
