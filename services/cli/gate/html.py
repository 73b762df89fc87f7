"""`gate check --html`: hands each checked turn to the console's report, and writes the file."""

from collections.abc import Sequence
from pathlib import Path

from trueloom.cli.failures import BadInput
from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.results import Result
from trueloom.console.report import HtmlReport
from trueloom.formats.activity import Activity
from trueloom.gate.server import wire
from trueloom.gate.stream.characters import byte_length, whole_characters
from trueloom.gate.stream.verdict import Unchecked
from trueloom.retry.v1 import ledger_pb2
from trueloom.runtime.wire import activity_fields, write_time
from trueloom.type.v1 import assessment_pb2

_MOST_NAMED = 3


class HtmlFile:
    def __init__(self, path: Path, logs: Sequence[str]) -> None:
        """Refuses a bad path now, and not after a long audit."""
        if not path.parent.is_dir() or path.is_dir():
            raise BadInput(f"--html {path}: name a file in a folder that exists")
        if path.exists() and path.suffix.lower() not in (".html", ".htm"):
            raise BadInput(f"--html {path}: this file exists, and only an .html file is replaced")
        self._path, self._report = path, HtmlReport()
        names = [whole_characters(Path(log).name) for log in logs if log != "-"]
        self._source = ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} files"

    def add(self, case: Case, result: Result) -> None:
        shown = "" if case.private else result.shown
        self._report.add(whole_characters(case.place), _turn(case, result), shown)

    def write(self) -> None:
        try:
            self._path.write_text(self._report.html(self._source or "replies"), "utf-8")
        except OSError as error:
            raise BadInput(f"--html {self._path}: {error.strerror}") from None


def _turn(case: Case, result: Result) -> ledger_pb2.Turn:
    """As the ledger would keep it, so a private turn has no text."""
    turn = ledger_pb2.Turn(
        model=case.model,
        private=case.private,
        action=wire.ACTIONS.write(result.action),
        create_time=write_time(case.turn.time),
        assessment=assessment_pb2.Assessment(
            shape=wire.SHAPES.write(result.shape),
            suspicion=result.suspicion,
            unchecked=[wire.UNCHECKED.write(why) for why in Unchecked if why in result.unchecked],
        ),
    )
    for finding in result.findings:
        kept = turn.assessment.findings.add(slug=finding.slug, retries=finding.retries)
        if not case.private:
            kept.start = byte_length(result.reply[: finding.start])
            kept.end = byte_length(result.reply[: finding.end])
            kept.evidence, kept.coaching = finding.evidence, finding.coaching
    if not case.private:
        activity = Activity(case.tools, case.turn.calls, case.turn.prior_calls).to_keep()
        turn.activity.CopyFrom(ledger_pb2.Activity(**activity_fields(activity)))
        turn.assessment.signals.update(result.signals)
        turn.user_message, turn.reply = case.turn.user_message, result.reply
    return turn
