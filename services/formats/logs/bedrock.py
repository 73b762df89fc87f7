"""Amazon Bedrock's Converse API, and the model invocation logs that wrap it."""

from trueloom.formats.entries import Entry, Wrote, called, returned
from trueloom.formats.tools import FormatError
from trueloom.formats.values import Json, as_list, as_object, as_text, first


def read_part(part: Json) -> list[Entry]:
    match part:
        case {"toolUse": {**use}}:
            return [called(use.get("name"), use.get("input"), use.get("toolUseId"))]
        case {"toolResult": {**result}}:
            text = _text_of(result.get("content"))
            return [returned({"status": result.get("status")}, result.get("toolUseId"), text)]
        case {"citationsContent": {"content": content}}:
            return [Wrote(_text_of(content))]
        case {"guardContent": {"text": {"text": str(text)}}}:
            return [Wrote(text)]
    return []


def definitions(tool: Json) -> list[object] | None:
    """What an entry of `toolConfig.tools` defines. None if it is not one."""
    match tool:
        case {"toolSpec": {**spec}} | {"systemTool": {**spec}}:
            return [{**spec, "inputSchema": as_object(spec.get("inputSchema")).get("json")}]
        case {"cachePoint": _}:
            return []
    return None


def invocation(row: Json) -> tuple[object, object] | None:
    """The request and the response of a row of an invocation log."""
    if row.get("schematype") != "ModelInvocationLog":
        return None
    request, response = as_object(row.get("input")), as_object(row.get("output"))
    if "inputBodyS3Path" in request or "outputBodyS3Path" in response:
        raise FormatError("its body was too large for the log, and is in S3")
    return request.get("inputBodyJson"), response.get("outputBodyJson")


def _text_of(content: object) -> str:
    blocks = map(as_object, as_list(content))
    return "\n".join(as_text(first(block, "text", "json", "searchResult")) for block in blocks)
