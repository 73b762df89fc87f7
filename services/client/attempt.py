"""One attempt at a reply: from the model's stream, through a gate, to a verdict."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import grpc

from trueloom import gate
from trueloom.client import fallback
from trueloom.client.connections import describe
from trueloom.client.events import Emit, Skipped
from trueloom.client.gates import NoGate
from trueloom.client.services import Services
from trueloom.client.sources import Source
from trueloom.client.tape import Tape, is_settled
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.characters import byte_length
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest
from trueloom.runtime.background import running
from trueloom.type.v1 import assessment_pb2


class Attempt:
    def __init__(
        self, services: Services, start: Start, emit: Emit, made: Sequence[ToolCall] = ()
    ) -> None:
        """`made` are the calls of this turn's earlier attempts, whose effects still stand."""
        self.start = Start()
        self.start.CopyFrom(start)
        self.calls = list(made)
        self.said: list[str] = []
        self.verdict = Verdict()
        self.tape = Tape()
        self._services = services
        self._emit = emit
        self._holding = False
        self._in_order = asyncio.Lock()
        self._untold: deque[tuple[int, ToolCall]] = deque()
        self._ruler = _Ruler(self.tape)
        for call in made:
            self.tape.add_call(call)

    @property
    def withheld(self) -> str:
        return self.verdict.reply.encode()[self.verdict.shown_bytes :].decode()

    @property
    def failure(self) -> str:
        """Why the model gave no whole reply, if it did not."""
        if self.tape.error:
            return describe(self.tape.error)
        broke = self.verdict.assessment.finish_reason == assessment_pb2.FINISH_REASON_ERROR
        return "the model's response did not end normally" if broke else ""

    async def run(self, source: Source) -> None:
        async with running(self.tape.record(source, self._on_call)):
            self.verdict = await self._play()
        await self._tell_calls(all_of_them=True)
        await self._emit(self.verdict)

    async def _play(self) -> Verdict:
        if self._services.gates:
            try:
                return await self._services.gates.play(self.start, self.tape, self._show)
            except NoGate as cause:
                await self._emit(Skipped("gate", str(cause)))
        verdict = await fallback.play_here(self.start, self.tape, self._show, self._services.gates)
        await self._report_as_delivered(verdict)
        return verdict

    async def _show(self, event: str | Hold) -> None:
        if isinstance(event, Hold):
            if not self._holding:  # A replay announces the same hold again.
                self._holding = True
                await self._emit(event)
            return
        self._holding = False
        async with self._in_order:
            self.start.shown_bytes += byte_length(event)
            await self._emit(event)
        await self._tell_calls()

    async def _on_call(self, call: ToolCall) -> None:
        """A call waits for the text before it, which is still on its way through the gate."""
        for at, known in enumerate(self.calls):
            if known.id == call.id and not is_settled(known):
                self.calls[at] = call
                break
        else:
            self.calls.append(call)
        no_text_comes = self.start.mode == assessment_pb2.MODE_BUFFERED
        self._untold.append((0 if no_text_comes else self._ruler.length(), call))
        await self._tell_calls()

    async def _tell_calls(self, *, all_of_them: bool = False) -> None:
        async with self._in_order:
            while self._untold and (all_of_them or self._untold[0][0] <= self.start.shown_bytes):
                await self._emit(self._untold.popleft()[1])

    async def _report_as_delivered(self, verdict: Verdict) -> None:
        """Fills the ledger's gap, and voids any ticket that a gate was granted as it died."""
        if not self._services.retry:
            return
        request = ReportTurnRequest(
            context=self.start.context,
            attempt=self.start.attempt,
            model=self.start.model,
            task=self.start.task,
            mode=self.start.mode or assessment_pb2.MODE_LIVE,
            assessment=verdict.assessment,
            action=verdict.action,
            user_message=self.start.user_message,
            reply=verdict.original or verdict.reply,
            blocked=bool(verdict.fallback),
            fault_shown=verdict.fault_shown,
            delivered=verdict.action != assessment_pb2.ACTION_COACH,
        )
        with suppress(grpc.aio.AioRpcError):
            await self._services.retry.ReportTurn(request, timeout=self._services.timeout)
            verdict.recorded = True


class _Ruler:
    """Measures the cleaned text on a tape. A reply without calls never pays for it."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._read = 0
        self._gate: gate.Gate | None = None

    def length(self) -> int:
        self._gate = self._gate or gate.Gate(gate.Start(mode=gate.Mode.SHADOW), checks=())
        for entry in self._tape.entries[self._read :]:
            if isinstance(entry, str):
                self._gate.feed(entry)
            elif not entry.HasField("tool_result"):
                self._gate.end_step()
        self._read = len(self._tape.entries)
        return self._gate.shown_bytes
