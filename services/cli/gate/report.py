"""What `gate check` prints for a person: examples, rates by slug and by model, and a summary."""

import re
from collections import Counter
from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from trueloom.cli.gate.audit import Audit
from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.results import Result
from trueloom.cli.output import table
from trueloom.gate import Finding

_AROUND = 70
_LONGEST_SPAN = 240
# A log holds what strangers typed, and a terminal would obey their escape codes.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_WHY_SHOWN = {
    "streamed": "released before it was checked (--mode guarded holds it)",
    "side_effects": "the turn had written, which forbids a retry but not a correction",
    "capped": "the conversation had used up its retries",
    "disabled": "automatic retries are off",
    "interrupted": "the reply was cut short, or ended on a call",
    "shadow": "shadow mode holds nothing",
}


def report(audit: Audit) -> Iterator[RenderableType]:
    if audit.only_turn:
        yield from _one_turn(*audit.only_turn)
        return
    for slug, _ in audit.total.slugs.most_common():
        yield Text(slug, "bold")
        for case, result in audit.examples[slug]:
            yield _example(case, result, next(f for f in result.findings if f.slug == slug))
    if audit.total.slugs:
        yield Padding(_slug_rates(audit), (0, 0, 1, 0), expand=False)
    if any(audit.by_model):
        yield Padding(_model_rates(audit), (0, 0, 1, 0), expand=False)
    yield from _summary(audit)


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} ({_line(kind)[:60]})" for kind, count in counts.most_common(12))


def _one_turn(case: Case, result: Result) -> Iterator[RenderableType]:
    for finding in result.findings:
        yield Text(finding.slug, "bold")
        yield _example(case, result, finding)
    yield _facts(
        findings=", ".join(result.slugs) or "none",
        unchecked=", ".join(result.unchecked),
        shape=result.shape or "no marker",
        action=result.action,
        retry=result.retry,
        shown=_line(result.shown) or "(nothing)",
    )


def _example(case: Case, result: Result, finding: Finding) -> RenderableType:
    time = f", {case.turn.time:%Y-%m-%d %H:%M} UTC" if case.turn.time else ""
    facts = _facts(
        at=_line(case.place) + time,
        user=_clipped(_line(case.turn.user_message), 2 * _AROUND),
        reply=_highlighted(result.reply, finding),
        evidence=_line(finding.evidence),
        coaching=_line(finding.coaching),
    )
    return Padding(facts, (0, 0, 1, 2), expand=False)


def _slug_rates(audit: Audit) -> Table:
    rates = table("Finding", "Turns", "Rate", "Leads to")
    for slug, count in audit.total.slugs.most_common():
        rates.add_row(slug, f"{count:,}", f"{count / audit.total.turns:.1%}", audit.leads_to[slug])
    return _numbers_right(rates, 1, 2)


def _model_rates(audit: Audit) -> Table:
    rates = table("Model", "Turns", "Faulty", "Rate", "Has marker", "Most often")
    for model, own in sorted(audit.by_model.items()):
        rates.add_row(
            _line(model) or "(not named)",
            f"{own.turns:,}",
            f"{own.faulty:,}",
            f"{own.faulty / own.turns:.1%}",
            f"{own.marked / own.turns:.0%}",
            own.slugs.most_common(1)[0][0] if own.slugs else "",
        )
    return _numbers_right(rates, 1, 2, 3, 4)


def _summary(audit: Audit) -> Iterator[Text]:
    turns, faulty = audit.total.turns, audit.total.faulty
    summary = (
        f"{turns:,} turns: {faulty:,} ({faulty / turns:.1%}) with a finding that asks for a retry, "
        f"{audit.total.flagged - faulty:,} more with one that is only recorded."
    )
    if audit.unchecked:
        summary += f" Not checked in full: {counted(audit.unchecked)}."
    yield Text(summary, "bold")
    if faulty:
        shown = f"{audit.shown.total():,} of the {faulty:,} would have been shown to the user"
        yield Text(f"Under this policy, {shown}{':' if audit.shown else '.'}", "bold")
    for why, count in audit.shown.most_common():
        yield Text(f"  {count:,} {why}: {_WHY_SHOWN.get(why, 'got no retry')}")


def _facts(**facts: str | Text) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in facts.items():
        if value:
            grid.add_row(name, value)
    return grid


def _highlighted(reply: str, finding: Finding) -> Text:
    before, after = _line(reply[: finding.start]), _line(reply[finding.end :])
    span = _clipped(_line(reply[finding.start : finding.end]), _LONGEST_SPAN)
    before = before if len(before) <= _AROUND else f"…{before[-_AROUND:]}"
    # The marks keep the span plain to see where there is no colour, as in a CI log.
    style = "bold red" if finding.retries else "bold yellow"
    return Text.assemble(before, (f"»{span}«" if span else "", style), _clipped(after, _AROUND))


def _numbers_right(rates: Table, *columns: int) -> Table:
    for column in columns:
        rates.columns[column].justify = "right"
    return rates


def _line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
