"""Claude Code's transcripts (`~/.claude/projects`), and its `stream-json` output.

A line holds one block of a message. Lines are read in the order written: a branch that the user
rewound is part of the record too, since its replies were shown and its calls were made.
"""

from collections.abc import Iterator

from trueloom.formats import entries
from trueloom.formats.entries import Entry, Ignored, Noted, Said, Stop, Stopped
from trueloom.formats.logs.harness import apart, tagged
from trueloom.formats.messages import read_entries
from trueloom.formats.tools import ToolOutcome
from trueloom.formats.values import Json, as_object, as_text, content_text, first, moment

# What these do is in a side chain, and only their report comes back.
_DELEGATES = ("Task", "Agent")


def recognises(value: object) -> bool:
    match value:
        case {"type": "user" | "assistant", "message": {}} | {"type": "file-history-snapshot"}:
            return True
        case {"type": str(), "sessionId": _} | {"type": "summary", "leafUuid": _}:
            return "role" not in as_object(value)
    return False


class ClaudeCode:
    def __init__(self) -> None:
        self._session: str | None = None
        self._last_uuid: object = None
        self._command = ""

    def __call__(self, line: Json) -> Iterator[Entry]:
        if line.get("isSidechain") or line.get("parent_tool_use_id"):
            yield Ignored("side chain")
            return
        yield from self._placed(line)
        match line:
            case {"type": "assistant", "message": dict(message)}:
                yield from self._from_assistant(line, message)
            case {"type": "user", "message": dict(message)} if line.get("isCompactSummary"):
                yield Noted(content_text(message.get("content")), is_summary=True)
            case {"type": "user", "message": dict(message)} if first(line, "isMeta", "isSynthetic"):
                yield Noted(content_text(message.get("content")))
            case {"type": "user", "message": dict(message)}:
                yield from self._from_user(message.get("content"))
            case {"attachment": {"type": "queued_command", "prompt": prompt}}:
                yield from self._from_user(prompt)
            case {"attachment": {"type": "prompt_snapshot", "systemPrompt": list(parts)}}:
                yield entries.Instructed("\n".join(map(as_text, parts)))
            case {"attachment": {**attachment}}:
                yield from (Noted(as_text(attachment)), Ignored("attachment"))
            case _:
                yield Ignored(as_text(line.get("type")))

    def _placed(self, line: Json) -> Iterator[Entry]:
        """A resumed session may go on in the same file under a new id, or in a new file."""
        session, parent = as_text(first(line, "sessionId", "session_id")), line.get("parentUuid")
        if not (session and line.get("uuid")):
            return
        if session != self._session and (not parent or parent != self._last_uuid):
            yield entries.Began(session)
            if parent:
                yield entries.Missing()
        self._session, self._last_uuid = session, line.get("uuid")

    def _from_assistant(self, line: Json, message: Json) -> Iterator[Entry]:
        if message.get("model") == "<synthetic>" or line.get("isApiErrorMessage"):
            yield Stopped(Stop.ERROR) if line.get("isApiErrorMessage") else Ignored("synthetic")
            return
        if self._command:
            yield Said(self._command)
            self._command = ""
        yield entries.Stamped(as_text(message.get("model")), moment(line.get("timestamp")))
        for entry in read_entries({**message, "role": "assistant"}):
            if entry != entries.Wrote("(no content)"):
                yield entry
            if isinstance(entry, entries.Called) and entry.call.name in _DELEGATES:
                yield entries.Missing(this_turn_only=True)

    def _from_user(self, content: object) -> Iterator[Entry]:
        for entry in apart(read_entries({"role": "user", "content": content})):
            match entry:
                case Said(text) if text.startswith("[Request interrupted by user"):
                    yield Stopped(Stop.CANCELLED)
                case Said():
                    self._command = ""
                    yield entry
                case Noted(text):
                    yield from self._from_note(text)
                case _:
                    yield entry

    def _from_note(self, text: str) -> Iterator[Entry]:
        """A slash command is the user's message only if the model, not the program, answers it."""
        yield Noted(text)
        if name := tagged("command-name", text):
            self._command = f"{name} {tagged('command-args', text)}".strip()
        if "<local-command-std" in text:
            self._command = ""
        news = tagged("task-notification", text)
        if (call_id := tagged("tool-use-id", news)) and (status := tagged("status", news)):
            outcome = None if status == "completed" else ToolOutcome.FAILED
            result = tagged("result", news) or tagged("summary", news)
            yield entries.Returned(call_id, result, outcome, is_update=True)
