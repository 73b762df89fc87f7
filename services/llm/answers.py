"""Reads the JSON that a model was asked for out of what it wrote."""

import json
import re
from typing import Any

from trueloom.llm.endpoint import Malformed

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def json_object(answer: str) -> dict[str, Any]:
    """The first object in `answer`. Models wrap JSON in prose or a fence however they are asked."""
    answer = _THINKING.sub("", answer)
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(answer, answer.index("{"))[0]
    except (ValueError, RecursionError):
        raise Malformed("the model did not answer with a JSON object") from None
    return found
