"""Checks turns in this process, as if every retry that is wanted were granted."""

from collections.abc import Iterator

from trueloom.cli.gate.cases import Case, finish_reason
from trueloom.cli.gate.results import Result
from trueloom.formats.messages import LoggedTurn
from trueloom.gate import Gate, Mode, Start
from trueloom.gate.server.settings import GateSettings
from trueloom.runtime.errors import Refusal


class LocalGate:
    """Takes the settings that a server would, so that both give the same findings."""

    def __init__(self, mode: Mode | None = None) -> None:
        settings = GateSettings()
        self._mode = mode or settings.gate_mode
        self._checks = settings.load_checks()
        self._limits = settings.limits()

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
        )
        try:
            gate = Gate(start, self._checks, self._limits)
            streamed = "".join(_replay(turn, gate))
        except Refusal as refusal:
            raise case.row.bad(str(refusal)) from None
        report = gate.finish(finish_reason(turn))
        verdict = gate.decide(retry_granted=report.no_retry is None)
        return Result(
            action=verdict.action,
            shape=verdict.assessment.shape,
            findings=verdict.assessment.findings,
            unchecked=verdict.assessment.unchecked,
            shown=streamed + report.text + verdict.text,
            reply=verdict.reply,
            retry=report.no_retry or "scheduled",
            suspicion=verdict.assessment.suspicion,
            signals=verdict.assessment.signals,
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
