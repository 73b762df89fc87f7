"""Real turns for the speed benchmarks, each reply cut into deltas of about a token."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import read_jsonl
from trueloom.formats.entries import read_call
from trueloom.formats.tools import read_tool
from trueloom.gate import Start, ToolCall

MARKER = ("[[", "SH", "APE", ":", " report", "]]\n")
_TOKEN = re.compile(r"\s*\w+|\s*[^\w\s]+|\s+")


@dataclass(frozen=True, slots=True)
class RealTurn:
    start: Start
    calls: tuple[ToolCall, ...]
    deltas: tuple[str, ...]

    @property
    def about_400_deltas(self) -> bool:
        return 300 <= len(self.deltas) <= 500


def tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text))


def real_turns(data: Path) -> list[RealTurn]:
    return [
        RealTurn(
            Start(
                user_message=row["user"],
                tools=tuple(map(read_tool, row["tools"])),
                prior_tool_calls=tuple(map(read_call, row["prior_tool_calls"])),
            ),
            tuple(map(read_call, row["tool_calls"])),
            tokens(row["reply"]),
        )
        for path in sorted((data / "gate").glob("*.jsonl"))
        for row in read_jsonl(path)
    ]
