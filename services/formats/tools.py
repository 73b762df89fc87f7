"""Tools and their calls, and a reader for the forms in which providers define them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class FormatError(ValueError):
    """The input is in none of the known forms. The message names the cause."""


class Api(StrEnum):
    CHAT = "chat"
    RESPONSES = "responses"
    ANTHROPIC = "anthropic"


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


def parsed_arguments(call: ToolCall) -> dict[str, Any] | None:
    """None unless the arguments are one JSON object, or empty."""
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def write_definition(tool: Tool, api: Api) -> dict[str, Any]:
    """The tool as an entry of that API's `tools`."""
    schema = {"type": "object", "properties": {}} | json.loads(tool.input_schema or "{}")
    named = {"name": tool.name, "description": tool.description}
    if api is Api.ANTHROPIC:
        return {**named, "input_schema": schema}
    if api is Api.RESPONSES:
        return {"type": "function", "strict": False, **named, "parameters": schema}
    return {"type": "function", "function": {**named, "parameters": schema}}


def read_tools(value: object) -> list[Tool]:
    """Reads one definition, a list of them, or a whole MCP `tools/list` response."""
    return [read_tool(definition) for definition in tool_definitions(value)]


def tool_definitions(value: object) -> list[object]:
    """The definitions in `value`, out of any list, group, `tools/list` or JSON-RPC wrapping."""
    value = _unwrapped(value)
    if isinstance(value, Mapping) and isinstance(value.get("tools"), list):
        value = [value] if value.get("type") in _GROUPS else value["tools"]
    given = value if isinstance(value, list) else [value]
    return [member for definition in given for member in _members(definition)]


def is_unfinished_listing(values: Iterable[object]) -> bool:
    """Whether there are pages of a `tools/list` among `values`, and not the last one."""
    pages = [v for v in map(_unwrapped, values) if isinstance(v, Mapping) and "tools" in v]
    pages = [page for page in pages if page.get("type") not in _GROUPS]
    return bool(pages) and all(any(map(page.get, _CURSORS)) for page in pages)


def _unwrapped(value: object) -> object:
    if isinstance(value, Mapping) and "result" in value and "name" not in value:
        return _unwrapped(value["result"])
    return value


def _members(definition: object) -> list[object]:
    """The tools of one of OpenAI's groups, whose name becomes their `server`."""
    if not isinstance(definition, Mapping) or definition.get("type") not in _GROUPS:
        return [definition]
    group = definition.get("name") or definition.get("server_label")
    members = definition.get("tools") or definition.get("allowed_tools") or []
    hints = {}
    if isinstance(members, Mapping):
        hints = {"annotations": {"readOnlyHint": members.get("read_only") or None}}
        members = members.get("tool_names") or []
    if not isinstance(members, list):
        raise FormatError(f"the tools of {group!r} must be a list")
    if not members and definition["type"] == "mcp":
        # Only the provider knows this server's tools, so one entry stands for them all.
        about = definition.get("server_description")
        reads = {"readOnlyHint": bool(hints and hints["annotations"]["readOnlyHint"])}
        return [{"name": group or "mcp", "description": about, "annotations": reads}]
    named = ({"name": member} if isinstance(member, str) else member for member in members)
    server = {"server": definition.get("server") or group}
    return [{**server, **hints, **m} if isinstance(m, Mapping) else m for m in named]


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
_GROUPS = ("namespace", "mcp", "mcp_list_tools")
_CURSORS = ("nextCursor", "nextcursor", "next_cursor")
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
