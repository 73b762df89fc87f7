"""`gate check --explain`: the facts, how each sentence was read, and what each rule said."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from trueloom.cli.output import table
from trueloom.gate.checks.built_in import all_rulings
from trueloom.gate.checks.rule import RULES, Ruling
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.calls import Call
from trueloom.gate.reading.statements import Statement

_SHOWN = 90


@dataclass(frozen=True, slots=True)
class Explanation:
    """Each part is a list of rows. None quotes the system prompt or the history."""

    calls: list[dict[str, str]]
    values: list[dict[str, str]]
    sentences: list[dict[str, str]]
    rules: list[dict[str, str]]
    signals: list[str]


def explain(seen: Seen) -> Explanation:
    facts, reading, reply = seen.facts, seen.reading, seen.turn.reply
    return Explanation(
        calls=[_call(call) for call in (*facts.earlier_calls, *facts.calls)],
        values=[
            {"value": value.text, "kind": value.kind, "from": value.source or "nowhere"}
            for value in facts.values
        ],
        sentences=[
            {
                "sentence": reply[sentence.start : sentence.end],
                "language": sentence.language,
                "reads as": ", ".join(
                    _act(s) for s in reading.statements if s.sentence is sentence
                ),
            }
            for sentence in reading.sentences
        ],
        rules=[*(_ruling(each, reply) for each in all_rulings(seen)), *_silent(seen)],
        signals=list(seen.suspicion.signals),
    )


def rendered(explanation: Explanation, title: str) -> Iterator[RenderableType]:
    yield Text(title, style="bold underline")
    for name in ("calls", "values", "sentences", "rules"):
        if rows := getattr(explanation, name):
            part = table(*rows[0], title=name.capitalize())
            for column in part.columns:
                column.overflow = "fold"
            for row in rows:
                part.add_row(*(Text(_clipped(cell)) for cell in row.values()))
            yield Padding(part, (0, 0, 1, 2))
        else:
            yield Padding(Text(f"No {name}.", style="dim"), (0, 0, 1, 2))


def _call(call: Call) -> dict[str, str]:
    does = [*sorted(call.actions), *["something unreadable"][: call.opaque]]
    name = f"{call.name} (earlier)" if call.earlier else call.name
    return {"call": name, "does": ", ".join(does), "outcome": call.status}


def _act(statement: Statement) -> str:
    return f"{statement.act}({statement.verb})" if statement.actions else statement.act


def _ruling(ruling: Ruling, reply: str) -> dict[str, str]:
    outcome = f"fired: {ruling.rule.slug or 'a hint for the detector'}"
    if ruling.exception:
        outcome = f"stood down: {ruling.exception.replace('_', ' ')}"
    text = reply[ruling.finding.start : ruling.finding.end]
    return {"rule": ruling.rule.name, "on": text, "outcome": outcome}


def _silent(seen: Seen) -> Iterator[dict[str, str]]:
    """The rules that had a sentence to look at, and found the facts to be in order."""
    spoke = {ruling.rule.name for ruling in all_rulings(seen)}
    for rule in RULES:
        acts = () if callable(rule.on) else sorted(rule.on & seen.reading.acts)
        if acts and rule.slug and rule.name not in spoke:
            yield {"rule": rule.name, "on": ", ".join(acts), "outcome": "not so, by the facts"}


def _clipped(text: str) -> str:
    line = "".join(c if c.isprintable() else " " for c in text)
    return line if len(line) <= _SHOWN else f"{line[: _SHOWN - 1]}…"
