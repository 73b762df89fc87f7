"""Checks turns in this process, deciding as a server with the same settings would."""

from collections.abc import Iterator

from trueloom.cli.gate.cases import Case, finish_reason, policy_for
from trueloom.cli.gate.results import Result
from trueloom.cli.gate.retries import LocalRetries
from trueloom.formats.turns import LoggedTurn
from trueloom.gate import Gate, Mode, Start
from trueloom.gate.server.settings import GateSettings
from trueloom.runtime.errors import Refusal


class LocalGate:
    """Give it a conversation's turns in order: they share its cap on retries."""

    def __init__(self, mode: Mode | None = None) -> None:
        settings = GateSettings()
        self._mode = mode or settings.gate_mode
        self._checks = settings.load_checks()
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
            policy=policy_for(turn),
            preview=self._preview,
            fallback_wording=self._fallback_wording,
        )
        try:
            gate = Gate(start, self._checks, self._limits)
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
        )


def _replay(turn: LoggedTurn, gate: Gate) -> Iterator[str]:
    for number, step in enumerate(turn.steps):
        if number:
            yield gate.end_step()
        yield from map(gate.feed, step.deltas)
        for call in step.calls:
            yield gate.tool_call(call)
            if not call.result and call.outcome is None:
                yield gate.tool_result(call.id, "")  # It came back empty; it is not still running.
