"""Streams turns through a running gate, each as a new human turn."""

import uuid
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import grpc

from trueloom.cli.gate.cases import Case, finish_reason, policy_for
from trueloom.cli.gate.results import Result
from trueloom.cli.remote import Remote, is_about_input
from trueloom.formats.turns import LoggedTurn
from trueloom.gate import Action, Mode
from trueloom.gate.server import wire
from trueloom.gate.stream.characters import whole_characters
from trueloom.gate.v1 import events_pb2, verdict_pb2
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest as Request
from trueloom.gate.v1.gate_pb2_grpc import GateServiceStub
from trueloom.runtime.wire import write_tool, write_tool_call
from trueloom.type.v1 import assessment_pb2, context_pb2, ticket_pb2

_DEADLINE_SECONDS = 60


class ServedGate:
    def __init__(self, remote: Remote, mode: Mode | None) -> None:
        self._stub = GateServiceStub(remote.channel)
        self._metadata = remote.metadata
        self._mode = mode
        self._run = uuid.uuid4()

    def check(self, case: Case) -> Result:
        requests = [Request(start=self._start(case, case.turn)), *_events(case.turn)]
        call = self._stub.StreamReply(
            iter(requests), metadata=self._metadata, timeout=_DEADLINE_SECONDS
        )
        try:
            responses = list(call)
        except grpc.RpcError as error:
            if is_about_input(error):
                raise case.row.bad(str(error.details())) from None
            raise
        return _result("".join(r.release.text for r in responses), responses[-1].verdict)

    def _start(self, case: Case, turn: LoggedTurn) -> events_pb2.Start:
        # A log's own id may be that of a live conversation, whose tickets a new turn would end.
        stand_in = uuid.uuid5(self._run, ascii(case.thread)).hex
        return events_pb2.Start(
            context=context_pb2.TurnContext(
                conversation_id=case.conversation or f"check-{stand_in}",
                turn_id=f"check-{uuid.uuid4().hex}",
                origin=context_pb2.ORIGIN_HUMAN,
                private=case.private,
            ),
            model=case.model,
            mode=wire.MODES.write(case.mode or self._mode),
            policy={slug: wire.POLICIES.write(each) for slug, each in policy_for(turn).items()},
            user_message=turn.user_message,
            tools=map(write_tool, case.tools),
            prior_tool_calls=map(write_tool_call, turn.prior_calls),
            system=turn.system,
            history=[
                events_pb2.HistoryMessage(role=role, text=text) for role, text in turn.history
            ],
            prior_tool_calls_unknown=turn.prior_calls_unknown,
            # Nobody waits for these tickets, and a worker that claims one can tell.
            metadata={"source": "gate check"},
        )


def _events(turn: LoggedTurn) -> Iterator[Request]:
    for number, step in enumerate(turn.steps):
        if number:
            yield Request(step_end=events_pb2.StepEnd())
        yield from _deltas(step.deltas)
        for call in step.calls:
            yield Request(tool_call=write_tool_call(call))
            if not call.result and call.outcome is None:
                yield Request(tool_result=events_pb2.ToolResult(call_id=call.id))
    yield Request(finish=events_pb2.Finish(reason=wire.FINISH_REASONS.write(finish_reason(turn))))


def _deltas(deltas: Sequence[str]) -> Iterator[Request]:
    for whole, run in groupby(deltas, lambda delta: whole_characters(delta) == delta):
        if whole:
            yield Request(deltas=events_pb2.Deltas(text=run))
        else:
            yield Request(raw_delta="".join(run).encode(errors="surrogatepass"))


def _result(shown: str, verdict: verdict_pb2.Verdict) -> Result:
    assessment, reply = verdict.assessment, verdict.original or verdict.reply
    return Result(
        action=wire.ACTIONS.read(verdict.action, "action") or Action.DELIVER,
        shape=wire.SHAPES.read(assessment.shape, "shape"),
        findings=tuple(wire.read_findings(assessment.findings, reply)),
        unchecked=tuple(_name(assessment_pb2.UncheckedReason, n) for n in assessment.unchecked),
        shown=shown,
        reply=reply,
        retry=_name(ticket_pb2.RetryReason, verdict.retry.reason),
        suspicion=assessment.suspicion,
        signals=dict(assessment.signals),
        fault_shown=verdict.fault_shown,
        blocked=bool(verdict.fallback),
    )


def _name(enum: Any, number: int) -> str:
    """RETRY_REASON_CAPPED is "capped". A value newer than this command is given as its number."""
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return (
        str(enum.Name(number) if number in enum.values() else number).removeprefix(prefix).lower()
    )
