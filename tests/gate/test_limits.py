"""No turn, within every limit or past one, costs another its gating."""

import asyncio
from contextvars import copy_context
from threading import Event, Thread, current_thread, main_thread

import pytest

from tests.gate.replies import play
from tests.gate.streaming import (
    FINISH,
    Request,
    deltas,
    hosted_gate,
    opened,
    rest_of,
    start,
    streamed,
)
from tests.support.calls import refused
from trueloom.gate import Check, Finding, Gate, Limits, Mode, Policy, Start, ToolCall
from trueloom.gate.reading import text
from trueloom.gate.server import wire
from trueloom.gate.server.memory import Memory
from trueloom.gate.server.reports import Draft
from trueloom.retry.wire.requests import read_report
from trueloom.runtime.errors import LimitExceeded, Overloaded
from trueloom.runtime.shares import competing_tenant

KIB, MIB = 1024, 1024 * 1024
RETRY = {"conversation_id": "c", "turn_id": "t"}
sentences_checked = []
COUNTER = Check("test.count", lambda evidence: sentences_checked.append(evidence.turn.reply) or ())


@pytest.mark.parametrize(
    ("fields", "reason", "field"),
    [
        ({"metadata": {"k": "v" * 8192}}, "LIMIT_EXCEEDED", "start.metadata"),
        ({"metadata": {"k": "\0"}}, "INVALID_FIELD", "start.metadata"),
        ({"model": "m" * 257}, "LIMIT_EXCEEDED", "start.model"),
        ({"task": "\0"}, "INVALID_FIELD", "start.task"),
        (
            {"context": RETRY | {"ticket": {"id": "tk", "turn_id": "t"}}},
            "INVALID_FIELD",
            "context.turn_id",
        ),
        (
            {"context": RETRY | {"ticket": {"id": "tk", "conversation_id": "other"}}},
            "INVALID_FIELD",
            "context.conversation_id",
        ),
    ],
)
async def test_what_retry_would_refuse_is_refused_before_any_text(fields, reason, field):
    async with hosted_gate() as stub:
        with refused(reason, field):
            await streamed(stub, start(**fields))


@pytest.mark.parametrize("slug", ["", "a\0b", "é" * 200, "\ud800"])
def test_retry_takes_the_report_whatever_a_check_or_a_caller_gave(slug):
    message = start(metadata={"k": "v" * 8191}, shown_bytes=2**40, user_message="?" * 100).start
    known, limits = wire.read_start(message, "live", {}), Limits(turn_bytes=10)
    gate = Gate(known, [Check("test.odd", lambda _: [Finding(slug, evidence="e" * MIB)])], limits)
    report = gate.finish()
    assessment = wire.write_assessment(report.assessment, report.reply)

    request = Draft(message, known, limits).completed(gate, report, assessment)

    assert read_report(request, "").turn.faults
    assert (request.user_message, request.ByteSize() < 32 * KIB) == ("?" * 10, True)


def test_a_turn_keeps_a_bounded_part_of_its_calls_and_marks_the_rest_as_cut():
    turns = []
    big = [ToolCall("read", "a" * 64 * KIB, "r" * 64 * KIB, id=str(n)) for n in range(100)]
    watch = Check("test.watch", lambda evidence: turns.append(evidence.turn) or ())
    gate = Gate(Start(prior_tool_calls=big), [watch], Limits(turn_bytes=MIB))
    for call in big:
        gate.tool_call(ToolCall(call.name, call.arguments, id=call.id))
        gate.tool_result(call.id, call.result)
    gate.finish()

    for calls in (turns[0].calls, turns[0].prior_calls[::-1]):
        assert len(calls) == 100
        assert sum(len(call.arguments + call.result) for call in calls) < MIB + 200 * KIB
        assert (calls[0], calls[-1].cut) == (big[int(calls[0].id)], True)


def test_ids_and_names_count_against_a_turns_bytes():
    gate = Gate(Start(), limits=Limits(turn_bytes=10 * KIB))
    gate.tool_call(ToolCall("read", id="a" * 8 * KIB))
    with pytest.raises(LimitExceeded):
        gate.tool_call(ToolCall("read", id="b" * 8 * KIB))


async def test_a_gate_with_no_memory_left_refuses_a_large_turn_and_serves_a_small_one():
    call = Request(tool_call={"name": "read_file", "result": "r" * 200 * KIB})
    large = [start(), *[call] * 10, deltas("[[chat]] Read.")]
    async with hosted_gate(gate_memory_bytes=4 * MIB) as stub:
        holder = await opened(stub, *large)
        await holder.read()
        with refused("OVERLOADED"):
            await streamed(stub, *large, FINISH)
        assert (await streamed(stub, start(), deltas("Hi."), FINISH))[0] == "Hi."

        await holder.write(FINISH)
        await rest_of(holder)
        assert (await streamed(stub, *large, FINISH))[0] == "Read."


def test_one_tenants_turns_leave_memory_for_another():
    memory, open_turns = Memory(9 * KIB), []

    def begin(tenant):
        competing_tenant.set(tenant)
        open_turns.append(share := memory.share())
        share.__enter__()(KIB)

    for _ in range(6):
        copy_context().run(begin, "flood")
    with pytest.raises(Overloaded):
        copy_context().run(begin, "flood")
    copy_context().run(begin, "quiet")


@pytest.mark.parametrize(("mode", "names"), [(Mode.GUARDED, 5), (Mode.LIVE, 2_000)])
def test_the_calls_put_before_the_checks_grow_in_step_with_the_calls_made(mode, names):
    def weighed(count):
        sizes = []
        weigh = Check("test.weigh", lambda evidence: sizes.append(len(evidence.turn.calls)) or ())
        gate = Gate(Start(mode=mode, policy={"test.weigh": Policy.BLOCK}), [weigh])
        for number in range(count):
            gate.feed("[[chat]] One more. ")
            gate.tool_call(ToolCall(f"read_{number % names}", id=str(number)))
            gate.tool_result(str(number), "fine")
        gate.finish()
        return sum(sizes)

    assert weighed(1_500) < 2 * 10 * weighed(150)


def test_a_long_turns_values_are_sought_in_a_bounded_number_of_texts():
    seen = []
    watch = Check("test.watch", lambda evidence: seen.append(evidence.facts) or ())
    calls = [ToolCall("look", result=f"order AB{number:05}") for number in range(1_000)]
    play(*calls, "It is AB00007.", checks=[watch])
    assert seen[0].values[0].source.startswith("the result of")
    assert len(seen[0].sources) < 100


def test_an_early_write_backs_a_sentence_after_many_other_calls():
    calls = [ToolCall("prove", result="done"), *[ToolCall("look", result="x")] * 500]
    assert play(*calls, "[[chat]] CLAIM. ", mode=Mode.GUARDED).streamed == "CLAIM. "


LINES = "".join(f"{number}\n" for number in range(3_000))


@pytest.mark.parametrize(
    "events",
    [
        [deltas(f"[[chat]] {LINES}")],
        [deltas(f"[[question]] {LINES}"), Request(step_end={})],
    ],
    ids=["one delta", "a held step"],
)
async def test_a_long_guarded_reply_lets_the_event_loop_run(events):
    sentences_checked.clear()
    loop, seen = asyncio.get_running_loop(), set()
    async with hosted_gate(gate_checks=(f"{__name__}:COUNTER",)) as stub:
        reply = loop.create_task(streamed(stub, start(mode="MODE_GUARDED"), *events, FINISH))
        while not reply.done():
            seen.add(len(sentences_checked))
            await asyncio.sleep(0)
    assert reply.result()[0] == LINES
    assert any(0 < count < 3_000 for count in seen), "the loop stood still while they were checked"


async def test_a_bulky_start_is_read_off_the_event_loop(monkeypatch):
    threads, read = [], wire.read_start
    monkeypatch.setattr(wire, "read_start", lambda *a: threads.append(current_thread()) or read(*a))
    async with hosted_gate() as stub:
        with refused("LIMIT_EXCEEDED", "start.tools"):
            await streamed(stub, start(tools=[{"name": "look_it_up"}] * 20_000))
    assert threads
    assert main_thread() not in threads


def test_a_turn_that_is_slow_to_read_holds_up_none_in_another_thread(monkeypatch):
    reading, other_is_done, waits = Event(), Event(), []
    statements_in = text.statements_in

    def slowly(sentence, *more):
        if "slow" in sentence.words and not waits:
            reading.set()
            waits.append(other_is_done.wait(10))
        return statements_in(sentence, *more)

    def assess(reply):
        gate = Gate(Start(user_message="Hello"))
        gate.feed(reply)
        gate.finish()

    monkeypatch.setattr(text, "statements_in", slowly)
    slow = Thread(target=assess, args=["This is slow."])
    slow.start()
    reading.wait(10)
    assess("This is quick.")
    other_is_done.set()
    slow.join()
    assert waits == [True]
