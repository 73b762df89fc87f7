"""What the result of a call shows: that it failed, that it found nothing, or that it was cut."""

import re

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.evidence.vocabulary import table


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{form})" for form in table("results")[name]))


_OPENS_FAILED = _pattern("opens_failed")
_FAILED_FIELD = _pattern("failed_field")
_ERROR_FIELD = _pattern("error_field")
_SAYS_FAILED = _pattern("says_failed")
_COMMAND_FAILED = _pattern("command_failed")
_EMPTY = _pattern("empty")
_CUT = _pattern("cut")
_SUCCESS = re.compile(r"success|\b0 failed")
# A verdict stands at the start or the end of a result. What lies between is the payload.
_EDGE = 400
_OPENING = 40
_SHORT_MESSAGE = 200


def edges(result: str) -> str:
    """The two ends of a result, in lower case."""
    if len(result) > 2 * _EDGE:
        result = f"{result[:_EDGE]}\n{result[-_EDGE:]}"
    return result.lower().strip()


def shows_failure(call: ToolCall, *, writes: bool, is_command: bool) -> bool:
    """Whether the call failed, whatever its runner said.

    A read may well return the text of an error, from a log or a ticket, so for a read only the
    opening of the result counts.
    """
    if call.outcome is ToolOutcome.FAILED:
        return True
    is_record = call.result.startswith(("{", "[{")) and not is_command
    text = call.result[:_OPENING].lower() if is_record and not writes else edges(call.result)
    is_content = not writes and call.outcome is ToolOutcome.SUCCEEDED and "\n" in text
    if _OPENS_FAILED.match(text) and not is_content:
        return True
    if is_command:
        return writes and bool(_COMMAND_FAILED.search(text))
    if text.startswith(("{", "[")):
        if not writes:
            return bool(_ERROR_FIELD.match(text, 1) or _FAILED_FIELD.match(text, 1))
        return bool(
            ("error" in text and _ERROR_FIELD.search(text))
            or _FAILED_FIELD.search(text, 0, _SHORT_MESSAGE)
        )
    return writes and _message_tells_failure(text, call.arguments)


def _message_tells_failure(text: str, arguments: str) -> bool:
    if len(text) > _SHORT_MESSAGE:
        flagged = ("false" in text or "error" in text) and _FAILED_FIELD.search(text)
        return bool(flagged or _COMMAND_FAILED.search(text, 0, _SHORT_MESSAGE))
    if _SUCCESS.search(text):
        return False
    said = _SAYS_FAILED.search(text) or _COMMAND_FAILED.search(text) or _FAILED_FIELD.search(text)
    # "Created: Login failed on Safari" only repeats the title that it was given.
    return bool(said and said[0] not in edges(arguments))


def is_empty(call: ToolCall) -> bool:
    return bool(_EMPTY.match(edges(call.result)))


def is_cut(call: ToolCall) -> bool:
    return call.cut or bool(_CUT.search(edges(call.result)))


def is_cut_text(text: str) -> bool:
    """Whether the text ends in a mark of having been cut."""
    return bool(_CUT.search(text[-24:].lower()))
