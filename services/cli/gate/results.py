"""What `gate check` learned of a turn, whichever gate it asked, and its `--json` form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trueloom.gate import Action, Finding, Shape
from trueloom.gate.stream.characters import byte_length


@dataclass(frozen=True, slots=True)
class Result:
    action: Action
    shape: Shape | None
    findings: tuple[Finding, ...]
    unchecked: tuple[str, ...]
    shown: str
    reply: str
    retry: str
    suspicion: float
    signals: Mapping[str, float]


def json_row(row_id: object, results: Sequence[Result]) -> dict[str, object]:
    """A row speaks of its last turn. A longer conversation's other turns are listed beside it."""
    *earlier, last = map(_json_turn, results)
    return {"id": row_id, **last, **({"earlier_turns": earlier} if earlier else {})}


def _json_turn(result: Result) -> dict[str, object]:
    return {
        "action": result.action,
        "shape": result.shape,
        "findings": [_json_finding(finding, result.reply) for finding in result.findings],
        "suspicion": round(result.suspicion, 4),
        "unchecked": result.unchecked,
        "shown": result.shown,
        # A gate keeps a reply only up to its limit, and shows all of one that is longer.
        "reply": max(result.reply, result.shown, key=len),
        "retry": result.retry,
    }


def _json_finding(finding: Finding, reply: str) -> dict[str, object]:
    return {
        "slug": finding.slug,
        "start": byte_length(reply[: finding.start]),
        "end": byte_length(reply[: finding.end]),
        "text": reply[finding.start : finding.end],
        "evidence": finding.evidence,
        "coaching": finding.coaching,
        "retries": finding.retries,
    }
