"""Reads the tools that a logged request offered, in any provider's form."""

from collections.abc import Mapping

from trueloom.formats.logs import bedrock, gemini
from trueloom.formats.tools import FormatError, Tool, read_tools
from trueloom.formats.values import as_object, mended


def read_offer(offered: object) -> tuple[Tool, ...] | None:
    """The tools on offer, or None if the log leaves them out."""
    if offered is None:
        return None
    if isinstance(offered, Mapping):
        offered = offered["tools"] if isinstance(offered.get("tools"), list) else [offered]
    if not isinstance(offered, list):
        raise FormatError('"tools" must be a list')
    try:
        tools = [tool for entry in offered for tool in read_tools(_definitions(entry))]
    except FormatError as error:
        raise FormatError(f'in "tools", {error}') from None
    return tuple(
        Tool(mended(t.name), mended(t.description), mended(t.input_schema), t.annotations)
        for t in tools
    )


def _definitions(entry: object) -> object:
    found = (api.definitions(as_object(entry)) for api in (bedrock, gemini))
    return next((each for each in found if each is not None), entry)
