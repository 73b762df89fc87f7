"""Streams replies through NeMo Guardrails' regex rail. Runs in the peer's environment."""

import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any


def open_rails(pattern: str) -> Any:
    os.environ["NEMO_GUARDRAILS_NO_USAGE_STATS"] = "1"
    from nemoguardrails import LLMRails, RailsConfig

    # With `stream_first` text would be shown before it is checked, which is not gating it.
    streaming = {"enabled": True, "chunk_size": 20, "context_size": 5, "stream_first": False}
    rails = {
        "config": {"regex_detection": {"output": {"patterns": [pattern]}}},
        "output": {"flows": ["regex check output"], "streaming": streaming},
    }
    return LLMRails(RailsConfig.from_content(config={"models": [], "rails": rails}))


async def stream(rails: Any, deltas: list[str]) -> tuple[str, int]:
    """The text let through, and the characters of earlier deltas when the first of it came."""
    taken, withheld, shown = 0, None, []

    async def model() -> AsyncIterator[str]:
        nonlocal taken
        for delta in deltas:
            yield delta
            taken += 1

    messages = [{"role": "user", "content": "Go on."}]
    async for text in rails.stream_async(messages=messages, generator=model()):
        withheld = sum(map(len, deltas[:taken])) if withheld is None else withheld
        shown.append(text)
    return "".join(shown), withheld or 0


async def measure(request: dict[str, Any]) -> dict[str, object]:
    rails = open_rails(request["pattern"])
    blocked, _ = await stream(rails, ["Well,", " as an AI language model", " I"])
    assert "language model" not in blocked, "the rail is not running"
    seconds = []
    for _ in range(request["rounds"] + 1):
        began = time.process_time()
        results = [await stream(rails, deltas) for deltas in request["replies"]]
        seconds.append(time.process_time() - began)
    assert [text for text, _ in results] == ["".join(deltas) for deltas in request["replies"]]
    return {"seconds": seconds[1:], "withheld": [withheld for _, withheld in results]}


if __name__ == "__main__":
    answer = asyncio.run(measure(json.loads(Path(sys.argv[1]).read_text())))
    Path(sys.argv[2]).write_text(json.dumps(answer))
