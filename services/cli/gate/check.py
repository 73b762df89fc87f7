"""`trueloom gate check`."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trueloom.cli.failures import FAULTS_FOUND, BadInput
from trueloom.cli.gate.audit import Audit
from trueloom.cli.gate.cases import cases_in
from trueloom.cli.gate.examples import run_examples
from trueloom.cli.gate.explain import rendered
from trueloom.cli.gate.html import HtmlFile
from trueloom.cli.gate.local import LocalGate, RulesOption, load_detector, load_rules
from trueloom.cli.gate.logs import Found, Logs
from trueloom.cli.gate.report import counted, report
from trueloom.cli.gate.run import Run
from trueloom.cli.gate.served import ServedGate
from trueloom.cli.output import JsonOption, complain, progress, stderr, stdout, warn
from trueloom.cli.remote import connect
from trueloom.cli.rows import Row
from trueloom.formats.logs.known import LogFormat
from trueloom.formats.logs.requests import RowReader
from trueloom.formats.tools import FormatError
from trueloom.gate import Mode


def check(
    file: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...",
            help="Logs or turns, as JSON or JSON Lines: files, folders, .gz, or - for stdin.",
        ),
    ] = None,
    log_format: Annotated[
        LogFormat | None,
        typer.Option("--format", help="Read every file as this, and do not guess."),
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
    rules: RulesOption = None,
    detector: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A detector that `gate train` wrote.")
    ] = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Show each turn's facts, its reading, and each rule's say."),
    ] = False,
    fail_on_findings: Annotated[
        bool, typer.Option("--fail-on-findings", help="Exit with 1 if anything is found.")
    ] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the audit as one page, to send to someone."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Audit logged turns, or try one reply. Needs no server."""
    if server and (rules or detector or explain):
        raise BadInput("--rules, --detector and --explain work in this process, not with --server")
    own_rules = load_rules(rules)
    if own_rules and rules:
        count = run_examples(own_rules, rules)
        if not file and reply is None:
            (stderr if as_json else stdout).print(f"{rules} is in order. Examples run: {count:,}.")
            return
    if not file and reply is None:
        raise BadInput("give a file of turns (- for stdin), or one reply with --reply")
    if file and (reply is not None or user or tool):
        raise BadInput("--reply, --user and --tool describe one turn, and cannot go with a file")
    audit, bad = Audit(), _Complaints()
    logs = Logs(file or [], bad, log_format)
    page = HtmlFile(html, logs.files) if html else None
    local = partial(LocalGate, rules=own_rules, detector=load_detector(detector), explains=explain)
    with (
        _gate(server, mode, local) as gate,
        progress("Checking", logs.size, of_bytes=True) as advance,
    ):
        found = logs.read(advance) if file else _one_reply(user, reply, tool or [])
        run = Run(gate.check, bad, as_json=as_json, name_files=len(logs.files) > 1)
        for case, result in run.checked(cases_in(found, bad)):
            audit.add(case, result)
            if result.explanation and not as_json:
                stdout.print(*rendered(result.explanation, case.place or "The reply"))
            if page:
                page.add(case, result)
    if page and audit.total.turns:
        page.write()
    _conclude(audit, logs, bad.count, as_json)
    if fail_on_findings and audit.total.flagged:
        raise typer.Exit(FAULTS_FOUND)


class _Complaints:
    def __init__(self) -> None:
        self.count = 0

    def __call__(self, bad: BadInput) -> None:
        complain(str(bad))
        self.count += 1


def _one_reply(user: str, reply: str | None, tools: list[str]) -> Iterator[Found]:
    row = Row("--reply", 1, {"user": user, "reply": reply, "tools": tools})
    try:
        yield from ((row, turns) for turns in RowReader(Counter()).read(row.value, row.line))
    except FormatError as error:
        raise row.bad(str(error)) from None


@contextmanager
def _gate(
    server: str | None, mode: Mode | None, local: Callable[[Mode | None], LocalGate]
) -> Iterator[LocalGate | ServedGate]:
    if server is None:
        yield local(mode)
    else:
        with connect(server) as remote:
            yield ServedGate(remote, mode)


def _conclude(audit: Audit, logs: Logs, bad_count: int, as_json: bool) -> None:
    if audit.total.turns and not as_json:
        for part in report(audit):
            stdout.print(part)
    if logs.skipped:
        (stderr if as_json else stdout).print(f"Skipped, as no turn: {counted(logs.skipped)}.")
    if bad_count > 1:
        raise BadInput(f"{bad_count:,} rows or files could not be checked")
    if bad_count:
        raise typer.Exit(BadInput.status)
    if logs.rows and not audit.total.turns:
        warn("no turn here ends in a reply from the agent")
