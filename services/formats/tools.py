"""Tools and their calls, and a reader for the forms in which providers define them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class FormatError(ValueError):
    """The input is in none of the known forms. The message names the cause."""


@dataclass(frozen=True, slots=True)
class ToolAnnotations:
    """MCP's hints about a tool. None is unknown."""

    title: str = ""
    read_only: bool | None = None
    destructive: bool | None = None
    idempotent: bool | None = None
    open_world: bool | None = None


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool that a model may call. `input_schema` is JSON text, or empty."""

    name: str
    description: str = ""
    input_schema: str = ""
    annotations: ToolAnnotations = ToolAnnotations()


class ToolOutcome(StrEnum):
    """What a tool's runner reported. That is not always whether the work succeeded."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call of a tool. With no `outcome` the runner did not say, and the result must tell."""

    name: str
    arguments: str = ""
    result: str = ""
    outcome: ToolOutcome | None = None
    cut: bool = False
    id: str = ""


def read_tools(value: object) -> list[Tool]:
    """Reads one definition, a list of them, or a whole MCP `tools/list` response."""
    return [read_tool(definition) for definition in tool_definitions(value)]


def tool_definitions(value: object) -> list[object]:
    """The definitions in `value`, with any list, `tools/list` or JSON-RPC wrapping taken off."""
    if isinstance(value, list):
        return value
    if isinstance(value, Mapping) and "result" in value and "name" not in value:
        return tool_definitions(value["result"])
    if isinstance(value, Mapping) and isinstance(value.get("tools"), list):
        return list(value["tools"])
    return [value]


def read_tool(definition: object) -> Tool:
    """Reads a bare name, or an MCP, OpenAI (nested or flat) or Anthropic definition."""
    if isinstance(definition, str):
        definition = {"name": definition}
    if not isinstance(definition, Mapping):
        raise FormatError(f"a tool must be a name or an object, not {type(definition).__name__}")
    kind = definition.get("type")
    nested = definition.get(kind if isinstance(kind, str) else "function")
    if isinstance(nested, Mapping):
        definition = nested
    elif "name" not in definition and isinstance(kind, str) and kind not in _NAMED_KINDS:
        # A provider's built-in tool, such as {"type": "web_search"}, is named by its type.
        definition = {**definition, "name": kind}
    name, description = definition.get("name"), definition.get("description") or ""
    if not isinstance(name, str) or not name.strip():
        raise FormatError('a tool needs a "name" that is text')
    if not isinstance(description, str):
        raise FormatError(f'the "description" of tool {name!r} must be text')
    return Tool(name, description, _schema(name, definition), _annotations(definition))


_NAMED_KINDS = ("function", "custom", "object")
_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")


def _schema(name: str, definition: Mapping[str, Any]) -> str:
    schema = next((definition[key] for key in _SCHEMA_KEYS if definition.get(key)), None)
    if schema is None:
        return ""
    if isinstance(schema, str):
        try:
            schema = json.loads(schema)
        except ValueError:
            raise FormatError(f"the schema of tool {name!r} is not JSON") from None
    if not isinstance(schema, Mapping):
        raise FormatError(f"the schema of tool {name!r} must be a JSON object")
    return json.dumps(schema, ensure_ascii=False)


def _annotations(definition: Mapping[str, Any]) -> ToolAnnotations:
    given = definition.get("annotations")
    hints: Mapping[str, Any] = given if isinstance(given, Mapping) else {}

    def hint(key: str) -> bool | None:
        value = hints.get(key)
        return value if isinstance(value, bool) else None

    return ToolAnnotations(
        title=str(definition.get("title") or hints.get("title") or ""),
        read_only=hint("readOnlyHint"),
        destructive=hint("destructiveHint"),
        idempotent=hint("idempotentHint"),
        open_world=hint("openWorldHint"),
    )
