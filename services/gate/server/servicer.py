"""The RPCs of `GateService`."""

from trueloom.gate.server import wire
from trueloom.gate.server.driver import Setup, open_driver
from trueloom.gate.server.settings import GateSettings
from trueloom.gate.server.streaming import ReplyStream, stream_reply
from trueloom.gate.stream.start import with_siblings
from trueloom.gate.team.file import Rules
from trueloom.gate.v1 import gate_pb2
from trueloom.runtime.calls import Call
from trueloom.runtime.paging import read_page


class GateServicer:
    def __init__(self, setup: Setup, settings: GateSettings) -> None:
        self._setup = setup
        self._settings = settings

    async def StreamReply(self, stream: ReplyStream, call: Call) -> None:
        await stream_reply(stream, call, self._setup, self._settings)

    async def CheckReply(
        self, request: gate_pb2.CheckReplyRequest, call: Call
    ) -> gate_pb2.CheckReplyResponse:
        with self._setup.memory.share() as take:
            take(request.ByteSize() - request.start.ByteSize())  # It lives as long as the call.
            driver = await open_driver(request.start, self._setup, call, take)
            for tool_call in request.tool_calls:
                await driver.apply(gate_pb2.StreamReplyRequest(tool_call=tool_call))
            streamed = await driver.feed(request.reply)
            report = await driver.finish(request.finish)
            rest, verdict = await driver.decide(report)
        return gate_pb2.CheckReplyResponse(text=streamed + report.text + rest, verdict=verdict)

    async def ListChecks(
        self, request: gate_pb2.ListChecksRequest, call: Call
    ) -> gate_pb2.ListChecksResponse:
        page = read_page(request.page_size, request.page_token, "checks")
        rules = self._setup.tuning.rules.current() or Rules()
        in_force = (*self._setup.checks, *rules._checks)
        ahead = [check for check in in_force if check.slug > (page.after or "")]
        checks, token = page.cut(sorted(ahead, key=lambda c: c.slug), key=lambda c: c.slug)
        policy = with_siblings({**rules._policy, **self._setup.policy})
        return gate_pb2.ListChecksResponse(
            checks=[
                gate_pb2.Check(
                    slug=check.slug,
                    description=check.description,
                    policy=wire.POLICIES.write(policy.get(check.slug, check.policy)),
                )
                for check in checks
            ],
            next_page_token=token,
        )
