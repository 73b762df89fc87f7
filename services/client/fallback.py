"""Plays a tape to the gate's own machine in this process, for when no gate can be reached.

Passing the model's text straight through would show its markers. The machine strips them exactly
as a server does, so it can also take over in mid-reply. Nobody grants it a retry, so it
withholds only what is blocked.
"""

import sys
from dataclasses import replace
from functools import cache

from trueloom import gate as machine
from trueloom.client.gates import Gates, Show
from trueloom.client.tape import Tape
from trueloom.gate import BUILT_IN_CHECKS, FinishReason, Gate, Limits, Mode, Policy, Report, Rules
from trueloom.gate.server import events, wire
from trueloom.gate.server.settings import GateSettings
from trueloom.gate.server.tuning import Tuning
from trueloom.gate.stream.start import with_siblings
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.runtime.errors import StartupError
from trueloom.type.v1 import ticket_pb2

# The server's limits may have been raised, and a turn that it took must not be refused here.
LIMITS = Limits(tools=sys.maxsize, tool_calls=sys.maxsize)


async def play_here(start: Start, tape: Tape, show: Show, gates: Gates | None) -> Verdict:
    settings = GateSettings()
    tuning = _tuning(settings.gate_rules, settings.gate_detector)
    rules, detector = tuning.rules.current(), tuning.detector.current()
    here = _start_here(start, gates, settings, rules or Rules())
    gate = Gate(here, limits=LIMITS, rules=rules, detector=detector)
    async for message in tape.play():
        if text := events.apply(gate, message):
            await show(text)
    report = gate.finish(
        wire.FINISH_REASONS.read(message.finish.reason, "finish.reason") or FinishReason.STOP,
        wire.read_findings(message.finish.findings, gate.reply),
    )
    outcome = gate.decide(retry_granted=False)
    if text := report.text + outcome.text:
        await show(text)
    verdict = wire.write_verdict(outcome, wire.write_assessment(report.assessment, report.reply))
    verdict.retry.reason = _why_no_retry(report, start)
    return verdict


@cache
def _tuning(rules: str, detector: str) -> Tuning:
    """Files that only the gate's own machine has must not cost this turn its reply."""
    try:
        return Tuning(rules, detector)
    except StartupError:
        return Tuning("", "")


def _start_here(
    start: Start, gates: Gates | None, settings: GateSettings, rules: Rules
) -> machine.Start:
    """Blocks as the gates were last known to, or else as this process's own settings say."""
    theirs = with_siblings((gates and gates.policy) or {**rules._policy, **settings.gate_policy})
    in_shadow = (gates and gates.in_shadow) or settings.gate_mode is Mode.SHADOW
    # A slug at its default is left out, so that each of its rules keeps its own.
    usual = {check.slug: check.policy for check in (*BUILT_IN_CHECKS, *rules._checks)}
    policy = {slug: own for slug, own in theirs.items() if usual.get(slug, own) is not own}
    mode = Mode.SHADOW if in_shadow else Mode.LIVE
    known = wire.read_start(start, mode, policy, fallback_wording=settings.gate_fallback)
    if known.mode is Mode.LIVE and Policy.BLOCK not in known.policy.values():
        return replace(known, mode=Mode.SHADOW)  # Holding is pointless with no retry to follow.
    return known


def _why_no_retry(report: Report, start: Start) -> ticket_pb2.RetryReason.ValueType:
    reason = report.no_retry.name if report.no_retry else "UNAVAILABLE"
    if reason == "SHADOW" and wire.MODES.read(start.mode, "mode") is not Mode.SHADOW:
        reason = "UNAVAILABLE"
    return ticket_pb2.RetryReason.Value(f"RETRY_REASON_{reason}")
