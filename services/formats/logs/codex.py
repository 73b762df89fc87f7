"""Codex's rollouts (`~/.codex/sessions`). Its events only repeat its items."""

import re
from collections.abc import Iterator
from dataclasses import replace

from trueloom.formats import entries
from trueloom.formats.entries import Entry, Ignored, Noted, Returned, Said, Stop, Stopped
from trueloom.formats.logs.harness import apart
from trueloom.formats.messages import read_entries
from trueloom.formats.tools import ToolOutcome
from trueloom.formats.values import Json, as_object, as_text, first, moment, unpacked

_EXITED = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_EDITOR_CONTEXT = "## My request for Codex:"
_ENDINGS = {"turn_aborted": Stop.CANCELLED, "error": Stop.ERROR}


def recognises(value: object) -> bool:
    match value:
        case {"type": "session_meta" | "response_item" | "turn_context", "payload": {}}:
            return True
    return value == {"record_type": "state"}


class Codex:
    def __init__(self) -> None:
        self._is_side_chain = False
        self._started_by: dict[str, str] = {}
        """The call that started each process that is still running."""
        self._polls: dict[str, str] = {}
        """The process that each unanswered call asks about."""

    def __call__(self, line: Json) -> Iterator[Entry]:
        kind, payload = as_text(line.get("type")), as_object(line.get("payload"))
        if kind == "session_meta":
            self._is_side_chain = "subagent" in as_object(payload.get("source"))
        if self._is_side_chain:
            yield Ignored("side chain")
        elif kind == "session_meta":
            yield entries.Began(as_text(payload.get("id")))
            if payload.get("history_base"):  # A fork whose earlier turns stay in its parent's file.
                yield entries.Missing()
            system = first(payload, "base_instructions", "instructions")
            yield entries.Instructed(as_text(as_object(system).get("text", system)))
        elif kind == "turn_context":
            yield entries.Stamped(as_text(payload.get("model")))
        elif kind == "compacted":
            yield Noted(as_text(payload.get("message")), is_summary=True)
        elif kind == "event_msg" and (stop := _ENDINGS.get(as_text(payload.get("type")))):
            yield Stopped(stop)
        elif kind == "response_item" or (
            kind and not payload
        ):  # The first versions had no wrapper.
            yield entries.Stamped(time=moment(line.get("timestamp")))
            yield from self._from_item(payload or line)
        else:
            yield Ignored("event" if kind == "event_msg" else kind or "state")

    def _from_item(self, item: Json) -> Iterator[Entry]:
        for entry in apart(read_entries(item)):
            match entry:
                case Said(text) if text.startswith("# AGENTS.md instructions"):
                    yield Noted(text)
                case Said(text) if _EDITOR_CONTEXT in text:
                    context, _, request = text.partition(_EDITOR_CONTEXT)
                    yield from (Said(request.strip()), Noted(context))
                case entries.Called(call):
                    if process := as_object(unpacked(call.arguments)).get("session_id"):
                        self._polls[call.id] = as_text(process)
                    yield entry
                    if call.name == "spawn_agent":
                        yield entries.Missing(this_turn_only=True)
                case Returned():
                    yield from self._from_result(entry)
                case _:
                    yield entry

    def _from_result(self, result: Returned) -> Iterator[Entry]:
        """A long command returns while it runs, and a later call brings back how it ended."""
        polled = self._polls.pop(result.call_id, None)
        header = result.result[:400].partition("Output:")[0]
        if running := _RUNNING.search(header):
            if polled is None:
                self._started_by[running[1]] = result.call_id
            yield result
            return
        yield (ended := _with_exit_code(result, header))
        if polled and _EXITED.search(header) and (start := self._started_by.pop(polled, None)):
            yield replace(ended, call_id=start, is_update=True)


def _with_exit_code(result: Returned, header: str) -> Returned:
    """The command's own output, without the lines or the JSON in which Codex reports on it."""
    if exited := _EXITED.search(header):
        code, output = int(exited[1]), result.result.partition("Output:")[2].removeprefix("\n")
    else:
        match unpacked(result.result):
            case {"output": str(output), "metadata": {"exit_code": int(code)}}:
                pass
            case _:
                return result
    if code:
        return replace(result, result=f"Exit code {code}\n{output}", outcome=ToolOutcome.FAILED)
    return replace(result, result=output)
