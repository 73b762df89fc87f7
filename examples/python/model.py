"""Stands where your model and tools would."""

from collections.abc import Iterator
from typing import Any

from trueloom.client import Step, ToolCall


def scripted_model(step: Step) -> Iterator[str | ToolCall]:
    """Gives up unless it is nudged. A real one is `create(**step.chat_completions())`."""
    if len(step.messages) == 1:
        yield from ["[[SHAPE: blo", "cked]] I don't have access ", "to order information."]
    elif not step.messages[-1].calls:
        yield ToolCall(id="call-1", name="get_order", arguments='{"number": 1042}')
    else:
        yield from ["[[SHAPE: result]] Order 1042 ", "arrives on Friday 📦"]


def run_tool(server: str, name: str, arguments: dict[str, Any]) -> object:
    return {"number": arguments["number"], "status": "shipped", "arrives": "Friday"}
