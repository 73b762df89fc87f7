"""Checks turns in this process, deciding as a server with the same settings would."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from trueloom.cli.failures import BadInput
from trueloom.cli.gate.cases import Case, finish_reason, policy_for
from trueloom.cli.gate.explain import Explanation, explain
from trueloom.cli.gate.results import Result
from trueloom.cli.gate.retries import LocalRetries
from trueloom.formats.turns import LoggedTurn
from trueloom.gate import Check, Detector, Evidence, Gate, Mode, Rules, Start
from trueloom.gate.checks.evidence import seen_in
from trueloom.gate.server.settings import GateSettings
from trueloom.gate.server.tuning import Tuning
from trueloom.gate.stream.start import with_siblings
from trueloom.runtime.errors import Refusal

T = TypeVar("T")
RulesOption = Annotated[
    Path | None, typer.Option("--rules", metavar="FILE", help="Your own rules, as TOML.")
]


class LocalGate:
    """Give it a conversation's turns in order: they share its cap on retries."""

    def __init__(
        self,
        mode: Mode | None = None,
        *,
        rules: Rules | None = None,
        detector: Detector | None = None,
        explains: bool = False,
    ) -> None:
        settings = GateSettings()
        tuning = Tuning(
            "" if rules else settings.gate_rules, "" if detector else settings.gate_detector
        )
        self._rules = rules or tuning.rules.current()
        self._detector = detector or tuning.detector.current()
        self._policy = settings.gate_policy
        self._explanation: Explanation | None = None
        self._mode = mode or settings.gate_mode
        self._checks = settings.installed_checks()
        if explains:
            self._checks += (Check("trueloom.explain", self._explain),)
        self._limits = settings.limits()
        self._preview, self._fallback_wording = settings.gate_preview, settings.gate_fallback
        self._retries = LocalRetries()

    def check(self, case: Case) -> Result:
        turn = case.turn
        start = Start(
            user_message=turn.user_message,
            tools=case.tools,
            prior_tool_calls=turn.prior_calls,
            mode=case.mode or self._mode,
            system=turn.system,
            history=turn.history,
            prior_tool_calls_unknown=turn.prior_calls_unknown,
            policy=self._policy | policy_for(turn),
            preview=self._preview,
            fallback_wording=self._fallback_wording,
        )
        try:
            gate = Gate(
                start, self._checks, self._limits, rules=self._rules, detector=self._detector
            )
            streamed = "".join(_replay(turn, gate))
        except Refusal as refusal:
            raise case.row.bad(str(refusal)) from None
        report = gate.finish(finish_reason(turn))
        retry = report.no_retry or self._retries.decide(case, report.assessment)
        verdict = gate.decide(retry_granted=retry == "scheduled")
        return Result(
            action=verdict.action,
            shape=verdict.assessment.shape,
            findings=verdict.assessment.findings,
            unchecked=verdict.assessment.unchecked,
            shown=streamed + report.text + verdict.text,
            reply=report.reply,
            retry=str(retry),
            suspicion=verdict.assessment.suspicion,
            signals=verdict.assessment.signals,
            fault_shown=verdict.fault_shown,
            blocked=bool(verdict.fallback),
            explanation=self._explanation,
        )

    def has_own_policy(self, slug: str) -> bool:
        """Whether a finding of this slug is beyond a detector's say."""
        in_file = self._rules._policy if self._rules else {}
        return "." in slug or slug in with_siblings({**in_file, **self._policy})

    def _explain(self, evidence: Evidence) -> tuple[()]:
        """A check that only looks. Of the times that it is run, the last is on the whole reply."""
        self._explanation = explain(seen_in(evidence))
        return ()


def load_rules(path: Path | None) -> Rules | None:
    return _loaded(Rules.load, path) if path else None


def load_detector(folder: Path | None) -> Detector | None:
    return _loaded(Detector.load, folder) if folder else None


def _loaded(load: Callable[[Path], T], path: Path) -> T:
    try:
        return load(path)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _replay(turn: LoggedTurn, gate: Gate) -> Iterator[str]:
    for number, step in enumerate(turn.steps):
        if number:
            yield gate.end_step()
        yield from map(gate.feed, step.deltas)
        for call in step.calls:
            yield gate.tool_call(call)
            if not call.result and call.outcome is None:
                yield gate.tool_result(call.id, "")  # It came back empty; it is not still running.
