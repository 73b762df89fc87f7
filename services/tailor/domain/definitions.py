"""Reads the tool definitions of an import."""

import json
from collections.abc import Iterator, Mapping, Sequence

from trueloom.formats.tools import (
    FormatError,
    Tool,
    is_unfinished_listing,
    read_tool,
    tool_definitions,
)
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_text
from trueloom.tailor.domain.catalogue import CatalogueTool, ToolKey

LARGEST_TOOL_BYTES = 256 * 1024


def read_definitions(
    definitions: Sequence[str], server: str, *, replace: bool = False
) -> list[CatalogueTool]:
    """The tools in some JSON texts, without aliases. An error names the text that is at fault."""
    found: dict[ToolKey, CatalogueTool] = {}
    values = [_parsed(f"definitions[{row}]", text) for row, text in enumerate(definitions)]
    if replace and is_unfinished_listing(values):
        raise InvalidField(
            f"definitions[{len(values) - 1}]",
            'has a "nextCursor", so the later pages\' tools would be deleted; give every page',
        )
    for row, value in enumerate(values):
        field = f"definitions[{row}]"
        for entry in _read_definition(field, value, server):
            if found.setdefault(entry.key, entry) != entry:
                raise InvalidField(
                    field, f'{entry.path!r} is defined twice, differently; give each a "server"'
                )
    return list(found.values())


def _parsed(field: str, text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidField(field, "is not JSON") from None


def _read_definition(field: str, value: object, server: str) -> Iterator[CatalogueTool]:
    server = _server_of(field, value, server)
    try:
        definitions = tool_definitions(value)
    except FormatError as error:
        raise InvalidField(field, str(error)) from None
    for place, definition in enumerate(definitions, start=1):
        where = f"tool {place} of {len(definitions)}: " if len(definitions) > 1 else ""
        inner = f"{field}.tools[{place - 1}]" if where else field
        try:
            yield _checked(inner, read_tool(definition), _server_of(inner, definition, server))
        except FormatError as error:
            raise InvalidField(field, f"{where}{error}") from None
        except UnicodeEncodeError:
            raise InvalidField(field, f"{where}holds half of a surrogate pair") from None


def _server_of(field: str, value: object, default: str) -> str:
    server = (value.get("server") if isinstance(value, Mapping) else None) or default
    if not isinstance(server, str):
        raise InvalidField(f"{field}.server", "must be text")
    return server


def _checked(field: str, tool: Tool, server: str) -> CatalogueTool:
    checked_id(f"{field}.name", tool.name)
    checked_id(f"{field}.server", server, required=False)
    whole = tool.description + tool.input_schema + tool.annotations.title
    checked_text(field, whole, LARGEST_TOOL_BYTES, required=False)
    return CatalogueTool(tool, server)
