"""Draws docs/performance.svg from the table in docs/performance.md, where the figures stand."""

import math
import re
from html import escape

from benchmarks.harness import ROOT

_ROW = re.compile(
    r"^\| (?P<work>[^|]+) \|.*\| \*\*(?P<ratio>[\d.]+)×\*\* \| [≤≥] (?P<target>[\d.]+)×"
)
_LEFT, _WIDTH, _STEP, _TOP = 400, 360, 26, 44
_SMALLEST, _LARGEST = 0.01, 10


def across(ratio: float) -> float:
    return _LEFT + _WIDTH * math.log(ratio / _SMALLEST) / math.log(_LARGEST / _SMALLEST)


def row(index: int, line: str, found: re.Match[str]) -> str:
    ratio, target, y = float(found["ratio"]), float(found["target"]), _TOP + index * _STEP
    met = ratio >= target if "≥" in line else ratio <= target
    start, end = sorted((across(1), across(ratio)))
    label = escape(found["work"].replace("`", ""))
    return (
        f'<text x="{_LEFT - 12}" y="{y + 12}" text-anchor="end">{label}</text>'
        f'<rect x="{start:.0f}" y="{y}" width="{max(end - start, 2):.0f}" height="16" '
        f'fill="{"#3b7ea1" if met else "#d9822b"}"/>'
        f'<path d="M{across(target):.0f} {y - 3}v22" stroke="#222" stroke-width="2"/>'
        f'<text x="{_LEFT + _WIDTH + 12}" y="{y + 12}">{found["ratio"]}×</text>'
    )


def main() -> None:
    lines = (ROOT / "docs/performance.md").read_text("utf-8").splitlines()
    matches = [(line, found) for line in lines if (found := _ROW.match(line))]
    bottom = _TOP + len(matches) * _STEP
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="830" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="415" y="22" text-anchor="middle" font-weight="bold">Trueloom as a ratio to its '
        "peer or floor. A black mark is the target; orange misses it.</text>",
        *(
            f'<path d="M{across(tick):.0f} {_TOP - 6}V{bottom}" stroke="#ccc"/>'
            f'<text x="{across(tick):.0f}" y="{bottom + 16}" text-anchor="middle">{tick}×</text>'
            for tick in (0.01, 0.1, 1, 10)
        ),
        *(row(index, *match) for index, match in enumerate(matches)),
        "</svg>\n",
    ]
    (ROOT / "docs/performance.svg").write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    main()
