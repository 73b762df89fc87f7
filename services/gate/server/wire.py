"""Translates the gate's messages. Offsets count bytes on the wire and characters inside."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.stream.assessor import MOST_FINDINGS
from trueloom.gate.stream.characters import byte_length, first_bytes
from trueloom.gate.stream.fallback import WORDING
from trueloom.gate.stream.modes import Mode
from trueloom.gate.stream.scaffolding import ScaffoldingKind
from trueloom.gate.stream.start import IN_A_CORRECTION, SLUG, Start
from trueloom.gate.stream.verdict import Action, Assessment, FinishReason, Unchecked, Verdict
from trueloom.gate.turn import Finding, Policy, Shape
from trueloom.gate.v1 import events_pb2, verdict_pb2
from trueloom.runtime.errors import InvalidField, LimitExceeded
from trueloom.runtime.wire import WireEnum, read_tool, read_tool_call, write_tool_call
from trueloom.type.v1 import assessment_pb2

ACTIONS = WireEnum(Action, assessment_pb2.Action)
FINISH_REASONS = WireEnum(FinishReason, assessment_pb2.FinishReason)
MODES = WireEnum(Mode, assessment_pb2.Mode)
POLICIES = WireEnum(Policy, events_pb2.Policy)
SCAFFOLDING_KINDS = WireEnum(ScaffoldingKind, verdict_pb2.ScaffoldingKind)
SHAPES = WireEnum(Shape, assessment_pb2.Shape)
UNCHECKED = WireEnum(Unchecked, assessment_pb2.UncheckedReason)

# Enough to tell one write from another. A whole file's contents would only swell the ticket.
_WRITE_ARGUMENTS_BYTES = 2048
_PLACEHOLDER = "That reply did not pass a check. Another is on its way."


def read_start(
    message: events_pb2.Start,
    mode: Mode,
    policy: Mapping[str, Policy],
    preview: Mode = Mode.LIVE,
    fallback_wording: str = WORDING,
) -> Start:
    """All but `message` are the gate's own settings, which the message may override."""
    for field in ("attempt", "shown_bytes"):
        if getattr(message, field) < 0:
            raise InvalidField(f"start.{field}", "must not be negative")
    own = {slug: POLICIES.read(number, "start.policy") for slug, number in message.policy.items()}
    ticket = message.context.ticket
    if ticket.correction:
        own |= IN_A_CORRECTION
    failed = (ToolCall(name, outcome=ToolOutcome.FAILED) for name in ticket.failed_writes)
    return Start(
        user_message=message.user_message,
        tools=tuple(map(read_tool, message.tools)),
        prior_tool_calls=tuple(map(read_tool_call, message.prior_tool_calls)),
        mode=MODES.read(message.mode, "start.mode") or mode,
        attempt=message.attempt or 1,
        policy={**policy, **{slug: chosen for slug, chosen in own.items() if chosen}},
        shown_bytes=message.shown_bytes,
        system=message.system,
        history=tuple((said.role, said.text) for said in message.history),
        prior_tool_calls_unknown=message.prior_tool_calls_unknown,
        preview=MODES.read(message.preview, "start.preview") or preview,
        fallback_wording=message.fallback_wording or fallback_wording,
        unmarked=message.unmarked,
        withhold_all=message.withhold_all,
        earlier_writes=(*map(read_tool_call, ticket.writes), *failed),
    )


def read_findings(messages: Sequence[assessment_pb2.Finding], reply: str) -> list[Finding]:
    if len(messages) > MOST_FINDINGS:
        raise LimitExceeded("finish.findings", len(messages), MOST_FINDINGS, "findings")
    if not all(SLUG.fullmatch(message.slug) for message in messages):
        raise InvalidField("finish.findings.slug", "must be 1 to 64 letters, digits or ._-")
    encoded = reply.encode() if messages else b""

    def offset(at: int) -> int:
        # An offset past the end may be in a tail that only Finish adds to the reply.
        return len(encoded[: max(at, 0)].decode(errors="ignore")) + max(at - len(encoded), 0)

    return [
        Finding(m.slug, offset(m.start), offset(m.end), m.evidence, m.coaching, m.retries)
        for m in messages
    ]


def write_assessment(assessment: Assessment, reply: str) -> assessment_pb2.Assessment:
    in_bytes = _byte_offsets(reply, (at for f in assessment.findings for at in (f.start, f.end)))
    return assessment_pb2.Assessment(
        shape=SHAPES.write(assessment.shape),
        findings=[
            assessment_pb2.Finding(
                slug=finding.slug,
                start=in_bytes[finding.start],
                end=in_bytes[finding.end],
                evidence=finding.evidence,
                coaching=finding.coaching,
                retries=finding.retries,
            )
            for finding in assessment.findings
        ],
        score=assessment.score,
        suspicion=assessment.suspicion,
        signals=assessment.signals,
        unchecked=[UNCHECKED.write(reason) for reason in assessment.unchecked],
        sentinel_followed=assessment.sentinel_followed,
        finish_reason=FINISH_REASONS.write(assessment.finish_reason),
        writes=[write_tool_call(_brief(call)) for call in assessment.writes],
        failed_writes=assessment.failed_writes,
    )


def write_verdict(verdict: Verdict, assessment: assessment_pb2.Assessment) -> verdict_pb2.Verdict:
    """All of the message but what came of the report."""
    unshown = verdict.shown_bytes < byte_length(verdict.reply)
    awaits_retry = verdict.action is Action.SUPPRESS and unshown
    return verdict_pb2.Verdict(
        action=ACTIONS.write(verdict.action),
        assessment=assessment,
        reply=verdict.reply,
        scaffolding=[
            verdict_pb2.Scaffolding(kind=SCAFFOLDING_KINDS.write(block.kind), content=block.content)
            for block in verdict.scaffolding
        ],
        shown_bytes=verdict.shown_bytes,
        coaching=verdict.coaching,
        placeholder=verdict_pb2.Placeholder(text=_PLACEHOLDER) if awaits_retry else None,
        original=verdict.original,
        fallback=verdict.fallback,
        fault_shown=verdict.fault_shown,
    )


def _brief(call: ToolCall) -> ToolCall:
    return replace(call, result="", arguments=first_bytes(call.arguments, _WRITE_ARGUMENTS_BYTES))


def _byte_offsets(text: str, offsets: Iterable[int]) -> dict[int, int]:
    in_bytes = {0: 0}
    for before, after in pairwise(sorted({0, *offsets})):
        in_bytes[after] = in_bytes[before] + byte_length(text[before:after])
    return in_bytes
