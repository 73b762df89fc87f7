"""What `gate check` learned of a turn, whichever gate it asked, and its `--json` form."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.explain import Explanation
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
    """The model's cleaned reply, to which the findings' offsets refer."""
    retry: str
    suspicion: float
    signals: Mapping[str, float]
    fault_shown: bool = False
    blocked: bool = False
    explanation: Explanation | None = None

    @property
    def slugs(self) -> list[str]:
        return sorted({finding.slug for finding in self.findings})

    @property
    def faulty(self) -> bool:
        return any(finding.retries for finding in self.findings)

    @property
    def why_shown(self) -> str:
        """Why the user saw text at fault, as `trueloom_gate_faults_shown` labels it. Else empty."""
        if not self.fault_shown:
            return ""
        return "streamed" if self.blocked or self.retry in ("scheduled", "coaching") else self.retry


def json_row(
    about: Mapping[str, object], turns: Sequence[Mapping[str, object]]
) -> dict[str, object]:
    """A row speaks of its last turn. A longer conversation's other turns are listed beside it."""
    *earlier, last = turns
    return {**about, **last, **({"earlier_turns": earlier} if earlier else {})}


def json_turn(case: Case, result: Result) -> dict[str, object]:
    known = {"model": case.model, "time": case.turn.time and case.turn.time.isoformat()}
    return {
        "action": result.action,
        "shape": result.shape,
        "findings": [_json_finding(finding, result.reply) for finding in result.findings],
        "suspicion": round(result.suspicion, 4),
        "unchecked": result.unchecked,
        "shown": result.shown,
        # A gate keeps a reply only up to its limit, and shows all of one that is longer.
        "reply": result.reply if result.blocked else max(result.reply, result.shown, key=len),
        "retry": result.retry,
        **{name: value for name, value in known.items() if value},
        **({"explanation": asdict(result.explanation)} if result.explanation else {}),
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
