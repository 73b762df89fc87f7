"""Gemini's contents, as REST and the SDKs spell them, and the chats that Gemini CLI saves."""

from trueloom.formats.entries import Entry, Returned, Stamped, called
from trueloom.formats.tools import ToolOutcome
from trueloom.formats.values import Json, as_list, as_object, as_text, first, loose, moment

_CLI_ROLES = {"user": "user", "gemini": "model"}


def read_part(part: Json) -> list[Entry]:
    if "type" in part:
        return []
    match loose(part):
        case {"functioncall": {**call}}:
            return [called(call.get("name"), call.get("args"), call.get("id"))]
        case {"functionresponse": dict(result)}:
            return [_result(result)]
        case {"executablecode": {**code}}:
            return [called("code_execution", {"code": code.get("code")}, code.get("id"))]
        case {"codeexecutionresult": {**run}}:
            outcome = None if run.get("outcome") == "OUTCOME_OK" else ToolOutcome.FAILED
            output = as_text(run.get("output"))
            return [Returned(as_text(run.get("id")), output, outcome, "code_execution")]
    return []


def with_role(message: Json) -> Json | None:
    """A content whose role was left out, or a message of Gemini CLI's. None for anything else."""
    if "parts" in message:
        return {**message, "role": "user"}
    role = _CLI_ROLES.get(as_text(message.get("type")))
    if role is None or "content" not in message:
        return None
    parts = list(filter(None, as_list(message["content"]) or [message["content"]]))
    for call in map(as_object, as_list(message.get("toolCalls"))):
        parts += [{"functionCall": call}, *as_list(call.get("result"))]
    stamp = Stamped(as_text(message.get("model")), moment(message.get("timestamp")))
    return {"role": role, "parts": parts, "stamp": stamp}


def definitions(tool: Json) -> list[object] | None:
    """What an entry of `tools` defines. A built-in tool is an object with one key, its name."""
    fields = loose(tool)
    if "functiondeclarations" in fields:
        declared = map(as_object, as_list(fields["functiondeclarations"]))
        return [{**d, "inputSchema": loose(d).get("parametersjsonschema")} for d in declared]
    if len(fields) == 1 and not {"name", "type", "function"} & fields.keys():
        return [name for name, value in tool.items() if isinstance(value, dict)] or None
    return None


def _result(result: Json) -> Returned:
    """By convention `output` holds a result and `error` a failure. Else all of it is the result."""
    response = as_object(result.get("response"))
    inner = first(response, "error", "output", "result") if len(response) == 1 else None
    return Returned(
        as_text(result.get("id")),
        as_text(result.get("response") if inner is None else inner),
        ToolOutcome.FAILED if response.get("error") else None,
        as_text(result.get("name")),
    )
