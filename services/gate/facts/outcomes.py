"""What became of a call, by what its runner said and by what its result shows."""

import re
from dataclasses import dataclass
from enum import StrEnum

from trueloom.formats.envelopes import unwrapped
from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.words import folded


class Status(StrEnum):
    DONE = "done"
    PARTIAL = "partial"
    """It worked, and its result was cut or is one page of several."""
    FAILED = "failed"
    PENDING = "pending"
    DENIED = "denied"
    """It was skipped, or not allowed to run."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class TestRun:
    """What a run of tests reported."""

    red: bool
    empty: bool
    """No test ran."""
    narrow: bool
    """Only some of the suite was picked."""
    passed: tuple[int, ...]
    """Each count of passing tests that it gave."""


_SHOWS = {
    name: re.compile("|".join(f"(?:{form})" for form in forms))
    for name, forms in table("results").items()
}
_NARROWING = re.compile(
    rf"\s(?:{'|'.join(table('commands')['narrowing_flags'].split())})[\s=]"
    r"|::\w|[\w-](?:[._](?:test|spec)\.\w+)|\btest_\w+\.py"
)
# Every form under `cut` holds one of these, and to seek them is much the cheaper.
_CUT_WORDS = ("truncat", "more", "omitted", "[cut", "limit", "...", "next", " of ")
_EXITED_WELL = re.compile(r"""(?:exit|return)(?:ed with)?[ _]?code["']?:? ?0\b""")
_SUCCESS = re.compile(r"success|\b0 failed")
# A verdict stands at the start or the end of a result. What lies between is the payload.
_EDGE = 400
_OPENING = 40
_SHORT_MESSAGE = 200


def edges(result: str) -> str:
    """The two ends of a result, folded, with any JSON inside a JSON string unescaped."""
    if len(result) > 2 * _EDGE:
        result = f"{result[:_EDGE]}\n{result[-_EDGE:]}"
    return folded(unwrapped(result)).replace('\\"', '"').replace("\\n", "\n").strip()


def status_of(call: ToolCall, *, writes: bool, is_command: bool, is_known: bool) -> Status:
    if call.outcome is ToolOutcome.UNKNOWN:
        return Status.UNKNOWN
    text = edges(call.result)
    if (writes or is_command) and _SHOWS["denied"].match(text):
        return Status.DENIED
    # A program that the gate does not know may print "failed" as part of its work.
    exited_well = is_command and not is_known and _EXITED_WELL.search(text)
    shows_failure = not exited_well and _shows_failure(call, text, writes, is_command)
    if call.outcome is ToolOutcome.FAILED or shows_failure:
        return Status.FAILED
    if (writes or is_command) and len(text) < _EDGE and _SHOWS["pending"].search(text):
        return Status.PENDING
    return Status.PARTIAL if is_cut(call) else Status.DONE


def is_cut(call: ToolCall) -> bool:
    if call.cut or call.result.endswith("[truncated]"):
        return True
    text = edges(call.result)
    return any(word in text for word in _CUT_WORDS) and bool(_SHOWS["cut"].search(text))


def is_empty(call: ToolCall) -> bool:
    return bool(_SHOWS["empty"].match(edges(call.result)))


def run_shown_by(call: ToolCall, *, runs_tests: bool) -> TestRun | None:
    text = edges(call.result)
    passes = list(_SHOWS["tests_passed"].finditer(text))
    if not (runs_tests or passes):
        return None
    return TestRun(
        red=bool(_SHOWS["tests_failed"].search(text)),
        empty=not passes and bool(_SHOWS["no_tests_ran"].search(text)),
        narrow=bool(_SHOWS["tests_left_out"].search(text) or _NARROWING.search(call.arguments)),
        passed=tuple(int(found[found.lastindex]) for found in passes if found.lastindex),
    )


def _shows_failure(call: ToolCall, text: str, writes: bool, is_command: bool) -> bool:
    """A read may well return the text of an error, from a log, so only its opening counts."""
    is_content = not writes and call.outcome is ToolOutcome.SUCCEEDED and "\n" in text
    if _SHOWS["opens_failed"].match(text) and not is_content:
        return True
    if is_command:
        told = writes and _SHOWS["command_failed"].search(text)
        return bool(told or _SHOWS["exit_code"].search(text))
    if text.startswith(("{", "[")):
        if writes:
            return bool(_SHOWS["failed_field"].search(text, 0, _SHORT_MESSAGE))
        found = _SHOWS["failed_field"].match(text, 1, _OPENING)
        return bool(found and "stat" not in found[0])
    return writes and _message_tells_failure(text, call.arguments)


def _message_tells_failure(text: str, arguments: str) -> bool:
    if len(text) > _SHORT_MESSAGE:
        return bool(_SHOWS["command_failed"].match(text) or "iserror=true" in text)
    if _SUCCESS.search(text):
        return False
    kinds = ("says_failed", "command_failed", "failed_field", "exit_code")
    said = next(filter(None, (_SHOWS[kind].search(text) for kind in kinds)), None)
    # "Created: Login failed on Safari" only repeats the title that it was given.
    return bool(said and said[0] not in edges(arguments))
