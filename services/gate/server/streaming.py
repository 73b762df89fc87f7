"""One `StreamReply` call: reads events, writes releases, and is the machine's clock.

A delta costs a read, a call of the machine and a write. No task or timer is made for it: there is
one timer while a head waits, and one that looks in on the stream at long intervals.
"""

import asyncio
import time

from trueloom.gate.server import metrics, wire
from trueloom.gate.server.driver import SLICE, Driver, Setup, open_driver
from trueloom.gate.server.settings import GateSettings
from trueloom.gate.stream.outlet import Flow
from trueloom.gate.stream.verdict import Action
from trueloom.gate.v1 import events_pb2, verdict_pb2
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest, StreamReplyResponse
from trueloom.runtime.calls import Call, Stream
from trueloom.runtime.errors import OutOfOrder, StreamIdle

ReplyStream = Stream[StreamReplyRequest, StreamReplyResponse]


async def stream_reply(
    stream: ReplyStream, call: Call, setup: Setup, settings: GateSettings
) -> None:
    try:
        async with asyncio.timeout(None) as deadline:
            watch = _IdleWatch(deadline, settings)
            try:
                if (first := await stream.read()) is None:
                    return
                if not first.HasField("start"):
                    raise OutOfOrder("must be the first message of the stream", field="start")
                with setup.memory.share() as take:
                    driver = await open_driver(first.start, setup, call, take)
                    del first  # The turn keeps only a part of it.
                    await _Relay(stream, driver, watch, settings.head_timeout_seconds).run()
            finally:
                watch.stop()
    except TimeoutError:
        raise StreamIdle(f"the stream was silent or unread for {watch.allowed:g} s") from None


class _IdleWatch:
    """Expires `deadline` once nothing has been heard for too long."""

    def __init__(self, deadline: asyncio.Timeout, settings: GateSettings) -> None:
        self.heard = time.monotonic()
        self.running_calls: set[str] = set()
        self._deadline = deadline
        self._idle, self._tool = settings.idle_timeout_seconds, settings.tool_timeout_seconds
        self._look_after(self._idle)

    @property
    def allowed(self) -> float:
        return self._tool if self.running_calls else self._idle

    def stop(self) -> None:
        self._timer.cancel()

    def _look(self) -> None:
        left = self.heard + self.allowed - time.monotonic()
        if left > 0:
            self._look_after(left)
        else:
            self._deadline.reschedule(0)

    def _look_after(self, seconds: float) -> None:
        # A call may start or end meanwhile, so the shorter limit bounds the pause.
        pause = min(seconds, self._idle, self._tool)
        self._timer = asyncio.get_running_loop().call_later(pause, self._look)


class _Relay:
    def __init__(
        self, stream: ReplyStream, driver: Driver, watch: _IdleWatch, head_timeout: float
    ) -> None:
        self._stream = stream
        self._driver = driver
        self._gate = driver.gate
        self._shown = driver.gate.shown_bytes
        self._watch = watch
        self._head_timeout = head_timeout
        self._flow = Flow.OPEN
        self._since = 0.0
        self._head_timer: asyncio.TimerHandle | None = None
        self._failing_open: asyncio.Task[None] | None = None
        self._reading = False

    async def run(self) -> None:
        try:
            await self._send("")
            if (finish := await self._relay_events()) is not None:
                await self._conclude(finish)
        finally:
            self._stop_head_timer()
            if self._failing_open:
                self._failing_open.cancel()

    async def _relay_events(self) -> events_pb2.Finish | None:
        """Returns None if the stream ends without `Finish`, as a cancelled one does."""
        gate, watch = self._gate, self._watch
        read, feed = self._stream.read, self._driver.feed_slice
        while True:
            self._reading = True
            request = await read()
            self._reading = False
            if self._failing_open:
                await self._failing_open  # Writes must not overlap.
                self._failing_open = None
            if request is None:
                return None
            watch.heard = time.monotonic()
            delta = "".join(request.deltas.text[:])  # A slice is quicker to get than an iterator.
            if 0 < len(delta) <= SLICE:
                text = feed(delta)
            elif request.HasField("finish"):
                return request.finish
            else:
                text = await self._apply(request, delta)
                request, delta = None, ""  # A large one must not live through the next read.
            if gate.flow is not self._flow:
                await self._send(text)
            elif text:
                await self._stream.write(self._released(text))

    async def _apply(self, request: StreamReplyRequest, delta: str) -> str:
        match request.WhichOneof("event"):
            case "deltas" | "raw_delta":
                return await self._driver.feed(delta or request.raw_delta)
            case "tool_call" if not (request.tool_call.result or request.tool_call.outcome):
                self._watch.running_calls.add(request.tool_call.id)
            case "tool_result":
                self._watch.running_calls.discard(request.tool_result.call_id)
        return await self._driver.apply(request)

    async def _conclude(self, finish: events_pb2.Finish) -> None:
        self._stop_head_timer()
        report = await self._driver.finish(finish)
        if report.action is Action.DELIVER:
            self._enter(Flow.OPEN)
        if report.text:
            await self._stream.write(self._released(report.text))
        text, verdict = await self._driver.decide(report)
        self._enter(Flow.OPEN)
        if text:
            await self._stream.write(self._released(text))
        await self._stream.write(StreamReplyResponse(verdict=verdict))

    async def _send(self, text: str) -> None:
        """Writes `text`, and acts on a change in what is withheld."""
        began_holding = self._gate.flow is Flow.HELD and self._flow is not Flow.HELD
        self._enter(self._gate.flow)
        if text:
            await self._stream.write(self._released(text))
        if began_holding:
            hold = verdict_pb2.Hold(shape=wire.SHAPES.write(self._gate.shape))
            await self._stream.write(StreamReplyResponse(hold=hold))

    def _released(self, text: str) -> StreamReplyResponse:
        # Setting fields is quicker than passing them to the constructor.
        response = StreamReplyResponse()
        release = response.release
        release.text = text
        release.shown_bytes = self._shown = self._shown + len(text.encode())
        return response

    def _enter(self, flow: Flow) -> None:
        if flow is self._flow:
            return
        now = time.monotonic()
        if self._flow is not Flow.OPEN:
            held = self._flow is Flow.HELD
            (metrics.AWAITED_VERDICT if held else metrics.AWAITED_MARKER).observe(now - self._since)
        self._flow, self._since = flow, now
        self._stop_head_timer()
        if flow is Flow.AWAITING_SHAPE:
            self._start_head_timer(self._head_timeout)

    def _start_head_timer(self, seconds: float) -> None:
        self._head_timer = asyncio.get_running_loop().call_later(seconds, self._head_timed_out)

    def _stop_head_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _head_timed_out(self) -> None:
        if not self._reading:  # The loop has the machine or the stream just now.
            self._start_head_timer(0.01)
            return
        metrics.HEAD_TIMEOUT.inc()
        self._failing_open = asyncio.create_task(self._send(self._gate.time_out()))
