"""What `gate check` prints for a person: rates by slug and by model, and examples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from trueloom.cli.gate.results import Result
from trueloom.cli.output import table
from trueloom.gate import Finding

_EXAMPLES = 3
_AROUND = 70
_LONGEST_SPAN = 240
# A log holds what strangers typed, and a terminal would obey their escape codes.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


@dataclass(frozen=True, slots=True)
class Checked:
    place: str
    model: str
    user_message: str
    result: Result

    @property
    def slugs(self) -> set[str]:
        return {finding.slug for finding in self.result.findings}

    @property
    def faulty(self) -> bool:
        return any(finding.retries for finding in self.result.findings)


def report(turns: Sequence[Checked]) -> Iterator[RenderableType]:
    if len(turns) == 1:
        yield from _one_turn(turns[0])
        return
    by_slug: dict[str, list[Checked]] = defaultdict(list)
    for turn in turns:
        for slug in sorted(turn.slugs):
            by_slug[slug].append(turn)
    by_slug = dict(sorted(by_slug.items(), key=lambda item: -len(item[1])))
    for slug, found in by_slug.items():
        yield Text(slug, "bold")
        for turn in found[:_EXAMPLES]:
            yield _example(turn, next(f for f in turn.result.findings if f.slug == slug))
    if by_slug:
        yield Padding(_slug_rates(by_slug, len(turns)), (0, 0, 1, 0), expand=False)
    if any(turn.model for turn in turns):
        yield Padding(_model_rates(turns), (0, 0, 1, 0), expand=False)
    yield _summary(turns)


def _one_turn(turn: Checked) -> Iterator[RenderableType]:
    result = turn.result
    for finding in result.findings:
        yield Text(finding.slug, "bold")
        yield _example(turn, finding)
    yield _facts(
        findings=", ".join(sorted(turn.slugs)) or "none",
        unchecked=", ".join(result.unchecked),
        shape=result.shape or "no marker",
        action=result.action,
        retry=result.retry,
        shown=_line(result.shown) or "(nothing)",
    )


def _example(turn: Checked, finding: Finding) -> RenderableType:
    facts = _facts(
        at=_line(turn.place),
        user=_clipped(_line(turn.user_message), 2 * _AROUND),
        reply=_highlighted(turn.result.reply, finding),
        evidence=_line(finding.evidence),
        coaching=_line(finding.coaching),
    )
    return Padding(facts, (0, 0, 1, 2), expand=False)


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


def _slug_rates(by_slug: dict[str, list[Checked]], total: int) -> Table:
    rates = table("Finding", "Turns", "Rate", "Leads to")
    for slug, turns in by_slug.items():
        retries = any(f.retries for t in turns for f in t.result.findings if f.slug == slug)
        rates.add_row(
            slug, f"{len(turns):,}", f"{len(turns) / total:.1%}", "retry" if retries else "record"
        )
    return _numbers_right(rates, 1, 2)


def _model_rates(turns: Sequence[Checked]) -> Table:
    rates = table("Model", "Turns", "Faulty", "Rate", "Has marker", "Most often")
    for model in sorted({turn.model for turn in turns}):
        own = [turn for turn in turns if turn.model == model]
        faulty = sum(turn.faulty for turn in own)
        marked = sum(turn.result.shape is not None for turn in own)
        slugs = Counter(slug for turn in own for slug in sorted(turn.slugs))
        rates.add_row(
            _line(model) or "(not named)",
            f"{len(own):,}",
            f"{faulty:,}",
            f"{faulty / len(own):.1%}",
            f"{marked / len(own):.0%}",
            slugs.most_common(1)[0][0] if slugs else "",
        )
    return _numbers_right(rates, 1, 2, 3, 4)


def _summary(turns: Sequence[Checked]) -> Text:
    faulty = sum(turn.faulty for turn in turns)
    noted = sum(bool(turn.slugs) for turn in turns) - faulty
    summary = (
        f"{len(turns):,} turns: {faulty:,} ({faulty / len(turns):.1%}) with a finding that asks "
        f"for a retry, {noted:,} more with one that is only recorded."
    )
    unchecked = Counter(why for turn in turns for why in turn.result.unchecked)
    if unchecked:
        reasons = ", ".join(f"{count:,} ({why})" for why, count in unchecked.most_common())
        summary += f" Not checked in full: {reasons}."
    return Text(summary, "bold")


def _numbers_right(rates: Table, *columns: int) -> Table:
    for column in columns:
        rates.columns[column].justify = "right"
    return rates


def _line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
