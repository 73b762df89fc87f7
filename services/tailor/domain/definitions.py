"""Reads the tool definitions of an import."""

import json
from collections.abc import Iterator, Mapping, Sequence

from trueloom.formats.tools import FormatError, Tool, read_tool, tool_definitions
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_text
from trueloom.tailor.domain.catalogue import CatalogueTool, ToolKey

LARGEST_TOOL_BYTES = 256 * 1024


def read_definitions(definitions: Sequence[str], server: str) -> list[CatalogueTool]:
    """The tools in some JSON texts, without aliases. An error names the text that is at fault."""
    found: dict[ToolKey, CatalogueTool] = {}
    for row, text in enumerate(definitions):
        field = f"definitions[{row}]"
        for entry in _read_definition(field, text, server):
            if found.setdefault(entry.key, entry) != entry:
                raise InvalidField(
                    field, f'{entry.path!r} is defined twice, differently; give each a "server"'
                )
    return list(found.values())


def _read_definition(field: str, text: str, server: str) -> Iterator[CatalogueTool]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidField(field, "is not JSON") from None
    server = _server_of(field, value, server)
    definitions = tool_definitions(value)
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
