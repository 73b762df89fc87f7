"""`trueloom gate check`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from trueloom.cli.failures import FAULTS_FOUND, BadInput, BadRow
from trueloom.cli.files import read_file
from trueloom.cli.gate.audit import Checked, report
from trueloom.cli.gate.cases import Case, read_row, scan_cases
from trueloom.cli.gate.local import LocalGate
from trueloom.cli.gate.results import Result, json_row
from trueloom.cli.gate.served import ServedGate
from trueloom.cli.output import JsonOption, complain, print_json, progress, stdout, warn
from trueloom.cli.remote import connect
from trueloom.cli.rows import Row
from trueloom.gate import Mode


def check(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE",
            help="Turns, or OpenAI or Anthropic logs, as JSON or JSON Lines; - is stdin.",
        ),
    ] = None,
    reply: Annotated[str | None, typer.Option(help="Check this reply in place of a file.")] = None,
    user: Annotated[str, typer.Option(help="With --reply: what the user wrote.")] = "",
    tool: Annotated[
        list[str] | None, typer.Option(help="With --reply: a tool on offer. Repeat for more.")
    ] = None,
    mode: Annotated[Mode | None, typer.Option(help="The mode of rows that name none.")] = None,
    server: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Use this running gate, which records each turn. TRUELOOM_SERVER is not read.",
        ),
    ] = None,
    fail_on_findings: Annotated[
        bool, typer.Option("--fail-on-findings", help="Exit with 1 if anything is found.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Audit logged turns, or try one reply. Needs no server."""
    rows = _rows(file, reply, user, tool or [])
    with _gate(server, mode) as gate:
        run = _Run(gate)
        run.check_all(rows, as_json)
    if run.checked and not as_json:
        for part in report(run.checked):
            stdout.print(part)
    elif rows and not (as_json or run.bad_rows):
        warn("every turn ends on a tool call, and nothing was found before it")
    if run.bad_rows:
        raise BadInput(f"{run.bad_rows:,} of {len(rows):,} rows could not be checked")
    if fail_on_findings and any(turn.slugs for turn in run.checked):
        raise typer.Exit(FAULTS_FOUND)


def _rows(file: str | None, reply: str | None, user: str, tools: list[str]) -> list[Row | BadRow]:
    if file is None and reply is not None:
        return [Row("--reply", 1, {"user": user, "reply": reply, "tools": tools})]
    if file is None:
        raise BadInput("give a file of turns (- for stdin), or one reply with --reply")
    if reply is not None or user or tools:
        raise BadInput("--reply, --user and --tool describe one turn, and cannot go with a file")
    text = read_file(file)
    if not (rows := scan_cases(text)):
        warn(f"{text.name} holds no rows")
    return rows


@contextmanager
def _gate(server: str | None, mode: Mode | None) -> Iterator[LocalGate | ServedGate]:
    if server is None:
        yield LocalGate(mode)
    else:
        with connect(server) as remote:
            yield ServedGate(remote, mode)


class _Run:
    def __init__(self, gate: LocalGate | ServedGate) -> None:
        self.checked: list[Checked] = []
        self.bad_rows = 0
        self._gate = gate
        self._seen: dict[object, Result] = {}

    def check_all(self, rows: Sequence[Row | BadRow], as_json: bool) -> None:
        with progress("Checking", len(rows)) as advance:
            for row in rows:
                try:
                    if isinstance(row, BadRow):
                        raise row
                    cases = read_row(row)
                    results = list(self._results(cases))
                    if as_json:
                        print_json(json_row(cases[-1].id, results))
                except BadRow as bad:
                    complain(str(bad))
                    self.bad_rows += 1
                advance(1)

    def _results(self, cases: Sequence[Case]) -> Iterator[Result]:
        """A log of requests repeats each turn in every later row. It is counted only once."""
        for case in cases:
            turn = case.turn
            key = (turn, case.tools, case.mode, case.conversation, case.model)
            if case is cases[-1] or key not in self._seen:
                self._seen[key] = result = self._gate.check(case)
                if result.findings or not turn.unfinished:
                    self.checked.append(Checked(case.place, case.model, turn.user_message, result))
            yield self._seen[key]
