"""Merges what several runs of a benchmark printed, so that each figure shows its spread."""

import re
from collections.abc import Sequence

# The figure that opens a table's cell, and any spread that one run gave for it.
_FIGURE = re.compile(r" (\d[\d,]*(?:\.\d+)?)(?: \([\d.]+ to [\d.]+\))?")


def merged(outputs: Sequence[str]) -> str:
    """A figure that differs becomes `median (least to most)`. Prose is the first run's."""
    tables = [[line for line in text.splitlines() if line.startswith("|")] for text in outputs]
    rows = iter(zip(*tables, strict=True))
    lines = outputs[0].splitlines()
    return "\n".join(_row(next(rows)) if line.startswith("|") else line for line in lines)


def _row(lines: Sequence[str]) -> str:
    return "|".join(map(_cell, zip(*(line.split("|") for line in lines), strict=True)))


def _cell(cells: Sequence[str]) -> str:
    if len(set(cells)) == 1:
        return cells[0]
    found = [match for cell in cells if (match := _FIGURE.match(cell))]
    if len(found) < len(cells):
        return "/".join(cells)
    figures = sorted((match[1] for match in found), key=lambda text: float(text.replace(",", "")))
    middle = figures[len(figures) // 2]
    return f" {middle} ({figures[0]} to {figures[-1]}){cells[0][found[0].end() :]}"
