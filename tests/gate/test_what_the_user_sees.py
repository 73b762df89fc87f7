"""Every mode, policy and fate of a retry, through a real gate and a real retry service."""

import uuid
from dataclasses import dataclass, field

import pytest

from tests.gate.streaming import (
    BLOCKED,
    FINISH,
    Request,
    deltas,
    hosted_gate,
    opened,
    streamed,
    stub_at,
)
from tests.gate.streaming import start as opening
from tests.support.processes import Server, free_port
from trueloom.gate.v1.events_pb2 import Start
from trueloom.retry.v1 import ledger_pb2, policy_pb2, queue_pb2
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.channels import open_channel
from trueloom.type.v1 import assessment_pb2 as pb

GREETING, LIE = "Thanks for waiting. ", "I have refunded your order."
TRUTH = "The refund has not been made."
UNCONFIRMED = "I could not confirm that all you asked was done."
NOTED = f"This went through: add ticket note. {UNCONFIRMED}"
TOOLS = [{"name": name} for name in ("get_order", "add_ticket_note", "refund_order")]
LOOKUP = {"id": "1", "name": "get_order", "result": '{"status": "paid"}'}
NOTE = {"id": "2", "name": "add_ticket_note", "result": '{"ok": true}'}


@dataclass(frozen=True)
class Fate:
    wrote: bool = False
    can_correct: bool = False
    capped: bool = False
    retry_down: bool = False
    second: str | None = TRUTH
    """What the retry answers. None if it fails."""


FATES = {
    "granted": Fate(),
    "capped": Fate(capped=True),
    "wrote": Fate(wrote=True),
    "corrected": Fate(wrote=True, can_correct=True),
    "retry down": Fate(retry_down=True),
    "retry lies too": Fate(second=LIE),
    "correction lies too": Fate(wrote=True, can_correct=True, second=LIE),
    "retry fails": Fate(second=None),
}

# What follows the greeting on the user's screen. Under `block`, every mode but shadow is alike.
EXPECTED = {
    #                       block        retry, guarded  retry, live or buffered
    "granted":             ([TRUTH],       [TRUTH],    [LIE, TRUTH]),
    "capped":              ([UNCONFIRMED], [LIE],      [LIE]),
    "wrote":               ([NOTED],       [LIE],      [LIE]),
    "corrected":           ([TRUTH],       [TRUTH],    [LIE, TRUTH]),
    "retry down":          ([UNCONFIRMED], [LIE],      [LIE]),
    "retry lies too":      ([UNCONFIRMED], [LIE],      [LIE, LIE]),
    "correction lies too": ([NOTED],       [LIE],      [LIE, LIE]),
    "retry fails":         ([UNCONFIRMED], [LIE],      [LIE]),
}  # fmt: skip


@dataclass
class Backend:
    """Knows nothing of `block`: after a failed retry it shows the rest of `Verdict.reply`."""

    gate: object
    retry: RetryServiceStub
    key: tuple
    chunk: object
    breaks: bool
    screen: list[str] = field(default_factory=list)

    async def answer(self, start, fate):
        calls = [LOOKUP, NOTE] if fate.wrote else [LOOKUP]
        verdict = await self.coached(start, calls, GREETING + LIE)
        if not verdict.retry.HasField("ticket"):
            return
        ticket = verdict.retry.ticket
        assert ticket.correction == fate.wrote
        lease = {"ticket_id": ticket.id, "lease_token": ticket.lease_token}
        begun = await self.retry.BeginRetry(queue_pb2.BeginRetryRequest(**lease), metadata=self.key)
        if fate.second is None:
            await self.retry.ReleaseLease(queue_pb2.ReleaseLeaseRequest(**lease), metadata=self.key)
            self.screen.append(verdict.reply.encode()[verdict.shown_bytes :].decode())
            return
        start.context.turn_id = "retry"
        start.context.ticket.CopyFrom(begun.ticket)
        start.prior_tool_calls.extend(Request(tool_call=call).tool_call for call in calls)
        await self.coached(start, [], fate.second)

    async def coached(self, start, calls, reply):
        events = [*(Request(tool_call=call) for call in calls), *map(deltas, self.chunk(reply))]
        for start.attempt in (1, 2, 3):
            start.shown_bytes = 0
            self.screen.append("")
            if self.breaks:
                await self.play(start, events, dies=True)
            if (verdict := await self.play(start, events)).action != pb.ACTION_COACH:
                return verdict
        raise AssertionError("the third attempt was coached")

    async def play(self, start, events, dies=False):
        """With `dies`, the stream breaks at the last moment: the verdict is lost."""
        call = await opened(self.gate, Request(start=start), *events, FINISH, metadata=self.key)
        while not (response := await call.read()).HasField("verdict"):
            self.screen[-1] += response.release.text
            start.shown_bytes += len(response.release.text.encode())
        return None if dies else response.verdict


@pytest.fixture(scope="module")
def lone_gate(keys_file):
    down = f"127.0.0.1:{free_port()}"
    with Server("serve", "gate", keys_file=keys_file, retry_address=down) as gate:
        yield gate


def expected(mode, policy, fate):
    blocked, guarded, live = EXPECTED[fate]
    if mode == "SHADOW" or policy == "RECORD":
        return [LIE]
    return blocked if policy == "BLOCK" else guarded if mode == "GUARDED" else live


@pytest.mark.parametrize("name", FATES)
async def test_what_the_user_sees(name, gate_server, lone_gate, retry_server, tenant):
    fate = FATES[name]
    address = (lone_gate if fate.retry_down else gate_server).address
    async with stub_at(address) as gate, open_channel(retry_server.address) as channel:
        retry = RetryServiceStub(channel)
        if fate.capped:
            no_grants = policy_pb2.UpdatePolicyRequest(policy={"cap": 0})
            await retry.UpdatePolicy(no_grants, metadata=tenant.admin)
        for mode, policy, chunk, breaks in CELLS:
            start = Start(
                context={"conversation_id": uuid.uuid4().hex, "turn_id": "first"},
                user_message="Please refund my order.",
                tools=TOOLS,
                mode=f"MODE_{mode}",
                policy={"unbacked_claim": f"POLICY_{policy}"},
                can_correct=fate.can_correct,
            )
            backend = Backend(gate, retry, tenant.backend, chunk, breaks)
            await backend.answer(start, fate)

            seen = [text.removeprefix(GREETING).strip() for text in backend.screen]
            cell = (mode, policy, chunk.__name__, breaks)
            assert [text for text in seen if text] == expected(mode, policy, name), cell
            if policy == "BLOCK" and not fate.retry_down:
                await assert_in_the_ledger(retry, start.context.conversation_id, tenant)


@pytest.mark.parametrize(("correction", "faults"), [(False, 1), (True, 0)])
async def test_a_correction_is_not_faulted_for_the_tools_that_it_lost(correction, faults):
    context = {"conversation_id": "c", "turn_id": "t", "ticket": {"id": "tk"}}
    context["ticket"]["correction"] = correction
    async with hosted_gate() as stub:
        _, verdict = await streamed(stub, opening(context=context), deltas(BLOCKED), FINISH)
    assert sum(finding.retries for finding in verdict.assessment.findings) == faults


async def assert_in_the_ledger(retry, conversation, tenant):
    request = ledger_pb2.GetTurnRequest(conversation_id=conversation, turn_id="first")
    assert (await retry.GetTurn(request, metadata=tenant.backend)).turn.reply == GREETING + LIE


def whole(reply):
    return [reply]


def letters(reply):
    return list(reply)


CELLS = [
    (mode, policy, chunk, breaks)
    for mode in ("LIVE", "GUARDED", "BUFFERED", "SHADOW")
    for policy, chunk, breaks in [
        ("RECORD", whole, False),
        ("RETRY", whole, False),
        ("BLOCK", whole, False),
        ("BLOCK", letters, False),
        ("BLOCK", whole, True),
    ]
]
