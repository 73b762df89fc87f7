"""The caller's tools, and how one call of one is run."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from trueloom.client.sources import cancelled_from_within
from trueloom.client.starts import as_tool
from trueloom.formats.outcomes import reported_outcome
from trueloom.formats.streams.pieces import json_text, plain
from trueloom.formats.tools import ToolCall, ToolOutcome, parsed_arguments
from trueloom.gate.stream.characters import whole_characters


class Function:
    """A tool and the code that runs it.

    `definition` is in MCP's, OpenAI's or Anthropic's form. `run` gets the arguments by keyword and
    may be async; if it is not, it runs in a thread. It returns text or anything that JSON can
    hold. What it raises, and an MCP result with `isError`, go to the model and the gate as a
    failed call.
    """

    def __init__(self, definition: object, run: Callable[..., object]) -> None:
        self.definition = as_tool(definition)
        self.run = run


async def settle(call: ToolCall, functions: Mapping[str, Function]) -> ToolCall:
    """The call with its result."""
    if call.name not in functions:
        known = ", ".join(functions) or "none"
        return failed(call, f"there is no tool named {call.name!r}. The tools are: {known}")
    if (arguments := parsed_arguments(call)) is None:
        return failed(call, "the arguments must be one JSON object")
    try:
        returned = plain(await _run(functions[call.name].run, arguments))
        result = json_text(returned)
    except TimeoutError:
        return unknown(call, "timed out")
    except asyncio.CancelledError:
        if not cancelled_from_within():
            raise
        return unknown(call, "was cancelled")
    except Exception as error:
        return failed(call, str(error) or type(error).__name__)
    outcome = reported_outcome(returned) if _is_mcp_result(returned) else None
    return replace(call, result=whole_characters(result), outcome=outcome or ToolOutcome.SUCCEEDED)


def failed(call: ToolCall, cause: str) -> ToolCall:
    return replace(call, result=whole_characters(f"Error: {cause}"), outcome=ToolOutcome.FAILED)


def unknown(call: ToolCall, fate: str) -> ToolCall:
    notice = f"The call {fate}. It may or may not have taken effect."
    return replace(call, result=notice, outcome=ToolOutcome.UNKNOWN)


def _is_mcp_result(returned: object) -> bool:
    """Any other object is the tool's own data, where "status": "failed" may be about an order."""
    keys = ("isError", "is_error", "resultType")
    return isinstance(returned, Mapping) and any(key in returned for key in keys)


async def _run(run: Callable[..., object], arguments: dict[str, Any]) -> object:
    if inspect.iscoroutinefunction(run):
        return await run(**arguments)
    result = await asyncio.to_thread(run, **arguments)
    return await result if inspect.isawaitable(result) else result
