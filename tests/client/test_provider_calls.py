"""Calls that the provider runs, and what it must be sent back."""

import pytest

from tests.client.provider import (
    Response,
    chat_chunks,
    events_of_blocks,
    events_of_items,
    message_item,
)
from tests.client.sdks import talking
from tests.client.turns import Ledger, events_of, slugs, text_of
from trueloom.client import ToolCall

PASSED = "I ran the tests and they passed."
HELLO = Response("[[SHAPE: chat]] Hello.")
BASH = {
    "type": "server_tool_use",
    "id": "s",
    "name": "bash_code_execution",
    "input": {"command": "pytest"},
}
SHELL = {
    "type": "shell_call",
    "id": "sh",
    "call_id": "s",
    "action": {"commands": ["pytest"]},
    "environment": {"type": "container_reference", "container_id": "c"},
    "status": "completed",
}
PATCH = {
    "type": "apply_patch_call",
    "id": "ap",
    "call_id": "s",
    "operation": {"type": "delete_file", "path": "a.py"},
    "status": "completed",
}


def text(said):
    return {"type": "text", "text": ""}, [{"type": "text_delta", "text": said}]


def bash_result(**content):
    ran = {"type": "bash_code_execution_result", "stdout": "3 passed", "stderr": "", "content": []}
    kind = "bash_code_execution_tool_result"
    return {"type": kind, "tool_use_id": "s", "content": ran | content}


def shell_output(code):
    ran = {"stdout": "3 passed", "stderr": "", "outcome": {"type": "exit", "exit_code": code}}
    return {"type": "shell_call_output", "id": "o", "call_id": "s", "output": [ran]}


@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("anthropic", events_of_blocks(BASH, bash_result(return_code=1))),
        (
            "anthropic",
            events_of_blocks(BASH, bash_result(type="bash_code_execution_tool_result_error")),
        ),
        ("responses", events_of_items(SHELL, shell_output(2))),
        (
            "responses",
            events_of_items(
                PATCH,
                {"type": "apply_patch_call_output", "id": "o", "call_id": "s", "status": "failed"},
            ),
        ),
    ],
)
async def test_a_failure_is_not_taken_for_a_success(loom, api, events):
    with talking(loom, api, events, mode="shadow") as (chat, _):
        told = await events_of(chat.turn("Run the tests."))
    assert [event.outcome for event in told if isinstance(event, ToolCall)] == [None, "failed"]


@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("anthropic", events_of_blocks(BASH, bash_result(return_code=0), text(PASSED))),
        ("responses", events_of_items(SHELL, shell_output(0), message_item(PASSED))),
    ],
)
async def test_a_call_that_the_provider_ran_gets_no_answer_and_backs_the_reply(loom, api, events):
    with talking(loom, api, events) as (chat, requests):
        assert await text_of(reply := chat.turn("Run the tests.")) == PASSED
    assert len(requests) == 1 and slugs(reply.verdicts[0]) == []


async def test_a_paused_turn_resumes_and_its_result_comes_later(loom):
    paused = events_of_blocks(text("Running."), BASH, stop="pause_turn")
    resumed = events_of_blocks(bash_result(return_code=0), text(PASSED))
    with talking(loom, "anthropic", paused, resumed) as (chat, requests):
        assert await text_of(reply := chat.turn("Run the tests.")) == f"Running.\n{PASSED}"
    said = [{"type": "text", "text": "Running."}, BASH]
    assert requests[1]["messages"][1:] == [{"role": "assistant", "content": said}]
    assert slugs(reply.verdicts[0]) == []


async def test_a_compaction_resumes_and_is_sent_back_in_later_turns(loom):
    sealed = {"content": "A summary.", "encrypted_content": "sealed"}
    block = {"type": "compaction", "content": None}, [{"type": "compaction_delta", **sealed}]
    responses = events_of_blocks(block, stop="compaction"), HELLO, HELLO
    with talking(loom, "anthropic beta", *responses) as (chat, requests):
        assert await text_of(chat.turn("Hi")) == "Hello."
        await text_of(chat.turn("Hi again"))
    for request in requests[1:]:
        assert request["messages"][1]["content"] == [{"type": "compaction", **sealed}]


@pytest.mark.parametrize("api", ["anthropic", "responses"])
async def test_a_block_and_a_field_that_nobody_knows_go_back_untouched(loom, api):
    novel = {"type": "novelty", "id": "n", "encrypted_content": "sealed", "more": [None, 1]}
    if api == "anthropic":
        call = {"type": "tool_use", "id": "a", "name": "look", "input": {}, "novel": 1}
        events = events_of_blocks(novel, call, stop="tool_use")
    else:
        call = {"type": "function_call", "id": "f", "call_id": "a", "name": "look", "novel": 1}
        events = events_of_items(novel, call := call | {"arguments": "{}"})
    with talking(loom, api, events, HELLO, tools=[Ledger().tool("look")]) as (chat, requests):
        await text_of(chat.turn("Look."))
    sent = (
        requests[1]["input"][1:3] if api == "responses" else requests[1]["messages"][1]["content"]
    )
    assert sent == [novel, call]


async def test_reasoning_details_and_a_calls_signature_go_back(loom):
    def chunk(**delta):
        return {"choices": [{"index": 0, "delta": delta}]}

    thought = {"type": "reasoning.text", "index": 0}
    signed = {"extra_content": {"google": {"thought_signature": "signed"}}}
    *calling, finish, _ = chat_chunks(Response(calls={"a": ("look", {})}))
    events = [
        chunk(reasoning_details=[thought | {"text": "Let me "}]),
        chunk(reasoning_details=[thought | {"text": "see.", "signature": "s"}]),
        *calling,
        chunk(tool_calls=[{"index": 0, **signed}]),
        finish,
    ]
    with talking(loom, "chat", events, HELLO, tools=[Ledger().tool("look")]) as (chat, requests):
        await text_of(chat.turn("Look."))
    sent = requests[1]["messages"][2]
    assert sent["reasoning_details"] == [thought | {"text": "Let me see.", "signature": "s"}]
    assert signed.items() <= sent["tool_calls"][0].items()
