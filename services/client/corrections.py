"""A correction answers again after a write, with every tool that may write taken away."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import Any

from trueloom.client.answering import Again
from trueloom.client.sources import Source, opened
from trueloom.client.starts import as_tools
from trueloom.formats.streams.pieces import plain
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import Tool, ToolCall
from trueloom.gate.checks import only_reads
from trueloom.gate.v1.events_pb2 import Finish

Correct = Callable[[str, str, list[Any]], Source]
"""Given an instruction, a model's name and the tools that it may have, asks that model."""


class WriteRefused(RuntimeError):
    """A correction could not be kept from writing, so it was given up."""


def may_write(call: ToolCall, tools: Iterable[Tool]) -> bool:
    named = [tool for tool in tools if tool.name == call.name]
    return not all(map(only_reads, named or [Tool(call.name)]))


def asking_with(correct: Correct, tools: Sequence[object]) -> tuple[Again, Again]:
    """`correct` as a plain retry calls it, and as a correction does."""

    def with_all(instruction: str, model: str) -> Source:
        return correct(instruction, model, list(tools))

    def with_readers(instruction: str, model: str) -> Source:
        return _without_writes(correct(instruction, model, _reading_only(tools)), as_tools(tools))

    return with_all, with_readers


def _reading_only(definitions: Iterable[object]) -> list[Any]:
    """The definitions that only read, as they were given. A group keeps its members that do."""
    kept: list[Any] = []
    for definition in definitions:
        members = as_tools([definition])
        readers = [tool.name for tool in members if only_reads(tool)]
        if len(readers) == len(members):
            kept.append(definition)
        elif readers:
            kept.append(_narrowed(plain(definition), readers))
    return kept


async def _without_writes(source: Source, tools: Sequence[Tool]) -> AsyncIterator[object]:
    """Closes the source at a call that may write, before its own loop resumes and runs it."""
    reader = StreamReader()
    async with opened(source) as chunks:
        async for chunk in chunks:
            for call in () if isinstance(chunk, Finish) else reader.read(chunk):
                if isinstance(call, ToolCall) and may_write(call, tools):
                    if call.result or call.outcome or call.id in reader.hosted:
                        yield chunk  # It is too late to stop, so the ledger must hear of it.
                    raise refusal(call)
            yield chunk


def refusal(call: ToolCall) -> WriteRefused:
    return WriteRefused(f"the correction called {call.name}, which may write")


def _narrowed(group: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    if "tools" not in group:
        return {**group, "allowed_tools": names}
    return {**group, "tools": [tool for tool in group["tools"] if tool["name"] in names]}
