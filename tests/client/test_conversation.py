import asyncio
import json

import grpc
import pytest

from tests.client.turns import (
    ANSWER,
    CALENDAR,
    GIVING_UP,
    QUESTION,
    SURRENDER,
    Script,
    calendar,
    events_of,
    slugs,
    text_of,
)
from tests.support.calls import refused
from tests.support.processes import free_port
from trueloom.client import Client, Conversation, Function, ToolCall
from trueloom.formats.streams.pieces import Ending
from trueloom.recall.v1.note_requests_pb2 import CreateNoteRequest
from trueloom.retry.v1.ledger_pb2 import ListTurnsRequest
from trueloom.retry.v1.policy_pb2 import UpdatePolicyRequest
from trueloom.tailor.v1.catalogue_pb2 import ImportToolsRequest

LOOK = [ToolCall("calendar_list_events", "{}")]
REPORT = [f"[[SHAPE: report]] {ANSWER}"]
HELLO = ["[[SHAPE: chat]] Hello."]


@pytest.fixture
async def whole(suite, tenant):
    async with Client(suite.address, key=tenant.key(), timeout=60) as client:
        yield client


async def remember(client, text):
    note = CreateNoteRequest(space_id="team", note={"text": text}, commit=True)
    await client.recall.CreateNote(note)


def said(step):
    return [message.text for message in step.messages]


async def test_a_turn_is_routed_fitted_recalled_retried_and_reported(whole, suite):
    definition = json.dumps({**CALENDAR, "server": "office"})
    await whole.tailor.ImportTools(ImportToolsRequest(definitions=[definition]))
    await remember(whole, "The office is in Oslo.")
    ran, model = [], Script([SURRENDER], LOOK, REPORT)
    reports = suite.metric("grpc_server_handled_total", grpc_method="ReportToolUse", grpc_code="OK")

    async def catalogue(*call):
        ran.append(call)
        return "Standup at 9"

    chat = Conversation(whole, model, models=["m"], catalogue=catalogue, space_id="team")
    assert await text_of(reply := chat.turn(QUESTION)) == ANSWER
    assert not reply.skipped
    assert ran == [("office", "calendar_list_events", {})]
    first, retry, _ = model.steps
    assert "[[SHAPE:" in first.system and "The office is in Oslo." in first.system
    assert "calendar_list_events" in said(first)[-1]
    assert said(retry)[-1] == reply.verdicts[0].retry.ticket.nudge
    after = suite.metric("grpc_server_handled_total", grpc_method="ReportToolUse", grpc_code="OK")
    assert after == reports + 1


async def test_no_tool_is_routed_that_nobody_could_run(whole):
    await whole.tailor.ImportTools(ImportToolsRequest(definitions=[json.dumps(CALENDAR)]))
    await text_of(Conversation(whole, model := Script(HELLO), models=["m"]).turn(QUESTION))
    assert model.steps[0].tools == ()


async def test_a_question_for_memory_is_answered_with_no_model(whole):
    await remember(whole, "The launch is on 14 March.")
    chat = Conversation(whole, model := Script(), models=["m"], space_id="team")
    assert "The launch is on 14 March." in await text_of(
        chat.turn("What did I tell you about the launch?")
    )
    assert not model.steps


async def test_a_space_with_nothing_in_it_is_no_failure(whole):
    reply = Conversation(whole, Script(HELLO), models=["m"], space_id="new").turn("Hi")
    assert await text_of(reply) == "Hello." and not reply.skipped


async def test_with_every_service_down_the_user_is_answered_and_the_caller_told():
    async with Client(f"127.0.0.1:{free_port()}", timeout=0.2) as loom:
        model = Script(LOOK, REPORT)
        chat = Conversation(loom, model, models=["m", "n"], tools=[calendar], space_id="team")
        assert await text_of(reply := chat.turn(QUESTION)) == ANSWER
    assert {skipped.part for skipped in reply.skipped} == {"route", "fit", "recall", "gate"}
    assert model.steps[0].model == "m" and "[[SHAPE:" in model.steps[0].system


async def test_later_turns_see_the_calls_and_the_answer_but_not_what_was_suppressed(loom):
    model = Script([SURRENDER], LOOK, REPORT, HELLO)
    earlier = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]
    chat = Conversation(loom, model, models=["m"], tools=[calendar], history=earlier)
    await text_of(chat.turn(QUESTION))
    await text_of(chat.turn("Thanks"))
    assert said(model.steps[-1]) == ["Hi", "Hello.", QUESTION, "", *REPORT, "Thanks"]
    assert model.steps[-1].messages[3].calls[0].result == "Standup at 9"


async def test_the_original_is_shown_and_kept_when_the_retry_fails(loom):
    model = Script([SURRENDER], ConnectionError(), HELLO)
    chat = Conversation(loom, model, models=["m"], tools=[calendar])
    assert await text_of(chat.turn(QUESTION)) == GIVING_UP
    await text_of(chat.turn("Pity"))
    assert said(model.steps[-1]) == [QUESTION, SURRENDER, "Pity"]


async def test_a_flag_gets_a_new_answer_and_never_repeats_a_write(loom):
    sent = []
    send = Function("send_email", lambda to: sent.append(to) or "Sent")
    model = Script(
        [ToolCall("send_email", '{"to": "ops"}')],
        ["[[SHAPE: result]] Done."],
        [ToolCall("send_email", '{"to":"ops"}')],
        ["[[SHAPE: result]] I sent it to ops."],
    )
    chat = Conversation(loom, model, models=["m"], tools=[send])
    await text_of(chat.turn("Email ops."))
    assert await text_of(chat.flag("Say to whom.")) == "I sent it to ops."
    assert "Say to whom." in said(model.steps[2])[-1]
    assert sent == ["ops"]


async def test_a_flag_on_a_retry_is_recorded_and_gets_no_third_answer(loom):
    model = Script([SURRENDER], LOOK, REPORT, HELLO)
    chat = Conversation(loom, model, models=["m"], tools=[calendar])
    await text_of(chat.turn(QUESTION))
    assert await text_of(reply := chat.flag()) == ""
    assert "has had its one retry" in reply.skipped[0].reason
    assert (await loom.retry.ListTurns(ListTurnsRequest())).turns[0].flagged


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (ToolCall("send_fax", "{}"), "no tool named 'send_fax'"),
        (ToolCall("send_email", '{"to": '), "must be one JSON object"),
        (ToolCall("send_email", '{"to": "ops"}'), "mailbox full"),
    ],
)
async def test_a_failed_call_is_told_to_the_model_and_the_gate(loom, call, told):
    def send_email(to):
        raise OSError("mailbox full")

    model = Script([call], ["[[SHAPE: result]] I sent the email."], HELLO)
    chat = Conversation(loom, model, models=["m"], tools=[Function("send_email", send_email)])
    await text_of(reply := chat.turn("Email ops."))
    assert told in model.steps[1].messages[-1].calls[0].result
    assert slugs(reply.verdicts[0])


async def test_a_call_that_the_token_limit_cut_is_not_run(loom):
    ran = []
    model = Script([ToolCall("delete_all", ""), Ending.LENGTH])
    tools = [Function("delete_all", lambda: ran.append(1))]
    await events_of(Conversation(loom, model, models=["m"], tools=tools, mode="shadow").turn("Hi"))
    assert not ran


async def test_a_model_that_never_stops_calling_is_stopped(loom):
    model = Script(*[LOOK] * 9)
    chat = Conversation(loom, model, models=["m"], tools=[calendar], max_steps=2, mode="shadow")
    await text_of(reply := chat.turn(QUESTION))
    assert len(model.steps) == 2 and [skipped.part for skipped in reply.skipped] == ["steps"]


async def test_privacy_lasts_through_the_retry_and_later_turns(loom):
    model = Script([SURRENDER], LOOK, REPORT, HELLO)
    chat = Conversation(loom, model, models=["m"], tools=[calendar])
    await text_of(chat.turn(QUESTION, private=True))
    await text_of(chat.turn("Thanks"))
    turns = (await loom.retry.ListTurns(ListTurnsRequest())).turns
    assert [(turn.private, turn.reply) for turn in turns] == [(True, "")] * 3


async def test_a_private_turn_never_falls_back_to_an_unfit_model(whole):
    await whole.retry.UpdatePolicy(UpdatePolicyRequest(policy={"models": [{"name": "m"}]}))
    chat = Conversation(whole, model := Script(HELLO), models=["m"])
    with refused("PRIVATE_TURN"):
        await text_of(chat.turn("Hi", private=True))
    assert not model.steps


async def test_steps_do_not_run_into_each_other(loom):
    chat = Conversation(
        loom, Script(["One moment.", *LOOK], REPORT), models=["m"], tools=[calendar]
    )
    assert await text_of(chat.turn(QUESTION)) == f"One moment.\n{ANSWER}"


async def test_a_call_backs_later_replies_after_its_turn_has_left_the_history(loom):
    claim = ["[[SHAPE: report]] I sent the email."]
    model = Script([ToolCall("send_email", "{}")], claim, HELLO, claim)
    tools = [Function("send_email", lambda: "Sent")]
    chat = Conversation(loom, model, models=["m"], tools=tools, max_history=1)
    for message in ("Email ops.", "Hi", "What did you do?"):
        await text_of(reply := chat.turn(message))
    assert said(model.steps[-1]) == ["Hi", *HELLO, "What did you do?"]
    assert slugs(reply.verdicts[0]) == []


async def test_an_unanswered_message_joins_the_next(loom):
    chat = Conversation(loom, model := Script(ConnectionError(), HELLO), models=["m"])
    with pytest.raises(ConnectionError):
        await text_of(chat.turn("Hi"))
    await text_of(chat.turn("Anyone?"))
    messages = model.steps[-1].chat_completions()["messages"]
    assert messages[1:] == [{"role": "user", "content": "Hi\n\nAnyone?"}]


async def test_a_call_that_was_running_when_its_turn_was_abandoned_is_remembered(loom):
    running = asyncio.Event()

    async def send_email():
        running.set()
        await asyncio.Event().wait()

    model = Script([ToolCall("send_email", "{}")], HELLO)
    chat = Conversation(loom, model, models=["m"], tools=[Function("send_email", send_email)])
    reading = asyncio.create_task(text_of(chat.turn("Email ops.")))
    await running.wait()
    reading.cancel()
    await asyncio.wait([reading])
    await text_of(chat.turn("Did it go?"))
    assert model.steps[-1].messages[1].calls[0].outcome == "unknown"


async def test_a_private_turn_is_not_given_to_any_model_while_the_router_is_down():
    async with Client(f"127.0.0.1:{free_port()}", timeout=0.2) as loom:
        chat = Conversation(loom, model := Script(HELLO), models=["cloud", "local"])
        with pytest.raises(grpc.aio.AioRpcError):
            await text_of(chat.turn("Hi", private=True))
    assert not model.steps


async def test_privacy_and_calls_outlast_a_history_of_no_turns(loom):
    claim = ["[[SHAPE: report]] I sent the email."]
    model = Script([ToolCall("send_email", "{}")], claim, claim)
    tools = [Function("send_email", lambda: "Sent")]
    chat = Conversation(loom, model, models=["m"], tools=tools, max_history=0)
    await text_of(chat.turn("Email ops.", private=True))
    await text_of(reply := chat.turn("What did you do?"))
    assert said(model.steps[-1]) == ["What did you do?"] and slugs(reply.verdicts[0]) == []
    assert all(turn.private for turn in (await loom.retry.ListTurns(ListTurnsRequest())).turns)


async def test_parallel_calls_that_share_an_id_are_each_run(loom):
    sent = []
    calls = [ToolCall("send_email", f'{{"to": "{to}"}}', id="0") for to in ("ada", "bo")]
    model = Script(calls, ["[[SHAPE: result]] Sent."])
    tools = [Function("send_email", lambda to: sent.append(to) or "Sent")]
    await text_of(Conversation(loom, model, models=["m"], tools=tools).turn("Email them."))
    assert sorted(sent) == ["ada", "bo"]
    assert len({call.id for call in model.steps[1].messages[-1].calls}) == 2


async def test_a_tool_whose_own_work_is_cancelled_has_an_unknown_outcome(loom):
    async def send_email():
        raise asyncio.CancelledError

    model = Script([ToolCall("send_email", "{}")], HELLO)
    chat = Conversation(loom, model, models=["m"], tools=[Function("send_email", send_email)])
    assert await asyncio.wait_for(text_of(chat.turn("Email ops.")), 8) == "Hello."
    assert model.steps[1].messages[-1].calls[0].outcome == "unknown"
