"""Streams replies through a Guardrails AI guard with one regex. Runs in the peer's environment."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def open_guard(pattern: str) -> Any:
    # Its only switch for telemetry is a file in the home folder. This one is a scratch folder.
    os.environ["HOME"] = str(Path.cwd())
    Path(".guardrailsrc").write_text("enable_metrics=false\nuse_remote_inferencing=false\n")
    from guardrails import Guard, settings
    from guardrails.validators import FailResult, PassResult, Validator, register_validator

    settings.disable_tracing = True
    forbidden = re.compile(pattern)

    @register_validator(name="forbidden", data_type="string")
    class Forbidden(Validator):
        def _validate(self, value: str, metadata: dict[str, Any]) -> Any:
            if forbidden.search(value):
                return FailResult(error_message="forbidden", fix_value=forbidden.sub("", value))
            return PassResult()

    return Guard().use(Forbidden(on_fail="fix"))


def stream(guard: Any, deltas: list[str]) -> tuple[str, int]:
    """The text let through, and the characters of earlier deltas when the first of it came."""
    taken, withheld, shown = 0, None, []

    def model(*_: object, messages: object = None, **__: object) -> Iterator[str]:
        nonlocal taken
        for delta in deltas:
            yield delta
            taken += 1

    for outcome in guard(model, messages=[{"role": "user", "content": "Go on."}], stream=True):
        if outcome.validated_output:
            withheld = sum(map(len, deltas[:taken])) if withheld is None else withheld
            shown.append(outcome.validated_output)
    return "".join(shown), withheld or 0


def measure(request: dict[str, Any]) -> dict[str, object]:
    guard = open_guard(request["pattern"])
    fixed, _ = stream(guard, ["Well,", " as an AI language model", " I pass.", " Yes."])
    assert "pass" in fixed and "language model" not in fixed, "the validator is not running"
    began = time.process_time()
    results = [stream(guard, deltas) for deltas in request["replies"]]
    # One round takes seconds, which is long enough to be steady.
    return {"seconds": [time.process_time() - began], "withheld": [held for _, held in results]}


if __name__ == "__main__":
    answer = measure(json.loads(Path(sys.argv[1]).read_text()))
    Path(sys.argv[2]).write_text(json.dumps(answer))
