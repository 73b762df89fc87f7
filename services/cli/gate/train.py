"""`trueloom gate train`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from trueloom.cli.failures import BadInput
from trueloom.cli.gate.cases import Case, cases_in
from trueloom.cli.gate.local import LocalGate, RulesOption, load_rules
from trueloom.cli.gate.logs import Logs
from trueloom.cli.output import JsonOption, print_json, progress, stdout, table, warn
from trueloom.gate import Mode
from trueloom.gate.detector.model import FILE_NAME, as_json, default_detector

if TYPE_CHECKING:
    from trueloom.gate.detector.thresholds import Budget
    from trueloom.gate.detector.training import Trained


def train(
    file: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help='Rows as for `gate check`, each with "label" (clean, or anything else for a '
            'fault) and optionally "group".',
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the detector.")],
    flagged: Annotated[
        float, typer.Option(min=0.01, max=50, help="The percentage of clean turns to flag at most.")
    ] = 3,
    acted: Annotated[
        float, typer.Option(min=0.01, max=50, help="The percentage of them to retry at most.")
    ] = 1,
    rules: RulesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a detector to your own agent's labelled turns."""
    from trueloom.cli.gate.labelled import examples_of
    from trueloom.gate.detector import training
    from trueloom.gate.detector.thresholds import Budget

    if out.exists() and not out.is_dir():
        raise BadInput(f"--out names a folder, and {out} is a file")
    logs, left_out = Logs(file, _raise), Counter[str]()
    gate = LocalGate(Mode.LIVE, rules=load_rules(rules), detector=default_detector())
    with progress("Reading", logs.size, of_bytes=True) as advance:
        examples = list(examples_of(_usable(cases_in(logs.read(advance), _raise), left_out), gate))
    for why, count in left_out.items():
        warn(f"left out, as {why}: {count:,}")
    budget = Budget(flagged / 100, min(acted, flagged) / 100)
    try:
        trained = training.train(examples, budget, default_detector())
    except training.TooFewLabels as refusal:
        raise BadInput(str(refusal)) from None
    _save(trained, out)
    if as_json:
        counts = {name: asdict(getattr(trained, name)) for name in ("default", "own")}
        sizes = {"faults": trained.faults, "clean": trained.clean}
        print_json({"out": str(out), **sizes, **counts, "better": _is_better(trained)})
    else:
        _report(trained, budget, out)


def _usable(cases: Iterable[Case], left_out: Counter[str]) -> Iterator[Case]:
    from trueloom.cli.gate.labelled import is_labelled

    for case in cases:
        if case.private:
            left_out["private"] += 1
        elif not is_labelled(case):
            left_out["without a label"] += not case.repeated
        else:
            yield case


def _save(trained: "Trained", out: Path) -> None:
    """In one step, so that a gate that watches the folder never reads half a file."""
    partial = out / f".{FILE_NAME}.partial"
    try:
        out.mkdir(parents=True, exist_ok=True)
        partial.write_text(as_json(trained.detector), "utf-8")
        partial.replace(out / FILE_NAME)
    except OSError as error:
        raise BadInput(f"cannot write to {out}: {error.strerror}") from None


def _is_better(trained: "Trained") -> bool:
    """By more than a turn or two, which is chance."""
    own, default = trained.own, trained.default
    caught = own.faults_flagged + own.faults_acted - default.faults_flagged - default.faults_acted
    spared = default.clean_acted - own.clean_acted
    return caught >= max(2, trained.faults // 20) or (caught >= 0 and spared >= 2)


def _report(trained: "Trained", budget: "Budget", out: Path) -> None:
    rows = table("", "Faults flagged", "Faults acted on", "Clean flagged", "Clean acted on")
    totals = (trained.faults, trained.faults, trained.clean, trained.clean)
    for name, tally in (("Default", trained.default), ("Yours", trained.own)):
        counts = zip(asdict(tally).values(), totals, strict=True)
        rows.add_row(name, *(f"{count:,} ({count / total:.1%})" for count, total in counts))
    stdout.print(
        f"{trained.faults:,} faults and {trained.clean:,} clean turns, through the whole gate. "
        "Each was scored by a detector that had not seen its group.\n"
    )
    stdout.print(rows)
    if trained.own.clean_flagged > budget.flagged * trained.clean:
        warn("the rules alone flag more clean turns than the budget. Turn a slug off by policy")
    if _is_better(trained):
        stdout.print(f"\nWrote {out}. To use it, set TRUELOOM_GATE_DETECTOR={out}", soft_wrap=True)
    else:
        told = "It is no better than the default. Label more faults, and train again."
        stdout.print(f"\nWrote {out}. {told}", soft_wrap=True)


def _raise(bad: BadInput) -> NoReturn:
    raise bad
