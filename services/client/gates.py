"""Plays a tape to a gate, and to another if that one dies."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

import grpc

from trueloom.client.connections import describe, is_outage
from trueloom.client.tape import Tape
from trueloom.gate import Policy
from trueloom.gate.server.wire import POLICIES
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.gate_pb2 import ListChecksRequest, StreamReplyRequest, StreamReplyResponse
from trueloom.gate.v1.gate_pb2_grpc import GateServiceStub
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.runtime.background import running

Show = Callable[[str | Hold], Awaitable[None]]
"""Hands text to the user, and adds its length to the `shown_bytes` of the start."""

# The pause before each replay. Any text shown starts the count again.
_PAUSES = (0, 0.05, 0.1, 0.2, 0.4)
_POLICY_SECONDS = 60
_POLICIES = {POLICIES.write(policy): policy for policy in Policy}

log = logging.getLogger("trueloom.client")


class NoGate(Exception):
    """No replica answered in time."""


class Gates:
    """The replicas behind one address."""

    def __init__(self, channel: grpc.aio.Channel, keyed: Any, patience: float) -> None:
        self._stub = GateServiceStub(cast(grpc.aio.Channel, keyed))
        self._send_only = keyed.unary_unary(
            "/trueloom.gate.v1.GateService/StreamReply", StreamReplyRequest.SerializeToString
        )
        self._channel = channel
        self._patience = patience
        self._down = False
        self.policy: dict[str, Policy] = {}
        """The policy that the gates were last known to have, so that an outage lifts no block."""
        self.in_shadow = False
        self._ask_again_at = 0.0

    async def play(self, start: Start, tape: Tape, show: Show) -> Verdict:
        if time.monotonic() < self._ask_again_at:
            verdict = await self._play_to_any(start, tape, show)
        else:
            async with running(self._learn_policy()):
                verdict = await self._play_to_any(start, tape, show)
        if not start.mode:
            self.in_shadow = bool(verdict.shadow_action)
        return verdict

    async def _learn_policy(self) -> None:
        with suppress(grpc.aio.AioRpcError):
            listed = await self._stub.ListChecks(ListChecksRequest(), timeout=self._patience)
            known = ((check.slug, _POLICIES.get(check.policy)) for check in listed.checks)
            self.policy = {slug: policy for slug, policy in known if policy}
            self._ask_again_at = time.monotonic() + _POLICY_SECONDS

    async def _play_to_any(self, start: Start, tape: Tape, show: Show) -> Verdict:
        failures = 0
        while True:
            shown, unexplained = start.shown_bytes, False
            try:
                if verdict := await self._play_once(start, tape, show):
                    return verdict
                cause = "the stream ended without a verdict"
            except grpc.aio.AioRpcError as error:
                if not is_outage(error):
                    raise
                cause, unexplained = describe(error), error.code() is grpc.StatusCode.INTERNAL
            failures = 0 if start.shown_bytes > shown else failures + 1
            # Only the turns that discover an outage wait for it to end.
            if self._down or failures == len(_PAUSES) or not await self._any_ready():
                if unexplained:
                    await self._raise_if_refused(start)
                if not self._down:
                    log.warning("no Trueloom gate answers, so no reply is retried (%s)", cause)
                self._down = True
                raise NoGate(cause)
            await asyncio.sleep(_PAUSES[failures])

    async def _play_once(self, start: Start, tape: Tape, show: Show) -> Verdict | None:
        call = self._stub.StreamReply()
        try:
            async with running(_write(call, StreamReplyRequest(start=start), tape)):
                async for response in call:
                    self._down = False
                    if response.HasField("verdict"):
                        break
                    await show(response.release.text or response.hold)
                else:
                    return None
                # Leaving now would have the gate count a finished stream as cancelled.
                with suppress(TimeoutError):
                    await asyncio.wait_for(call.code(), self._patience)
                return response.verdict
        finally:
            call.cancel()

    async def _raise_if_refused(self, start: Start) -> None:
        """A write that races a refusal turns its status into INTERNAL (grpc/grpc#36066).

        A unary call has no such race, and the gate takes it for a stream that was abandoned.
        """
        try:
            await self._send_only(StreamReplyRequest(start=start), timeout=self._patience)
        except grpc.aio.AioRpcError as error:
            if not is_outage(error):
                raise

    async def _any_ready(self) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._channel.channel_ready(), self._patience)
            return True
        return False


async def _write(
    call: "grpc.aio.StreamStreamCall[StreamReplyRequest, StreamReplyResponse]",
    first: StreamReplyRequest,
    tape: Tape,
) -> None:
    # The reader gets the call's status, which says why a write failed.
    with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        await call.write(first)
        async for message in tape.play():
            await call.write(message)
