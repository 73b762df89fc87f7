import json
import random
from collections import Counter
from contextlib import suppress
from copy import deepcopy

import pytest

from tests.formats.logs.reading import SAMPLES, found_in, outline, turns_in
from trueloom.cli.rows import read_rows
from trueloom.formats.logs.known import format_of, new_reader
from trueloom.formats.tools import FormatError
from trueloom.formats.turns import EARLIER_CALLS, EARLIER_MESSAGES

ASKED, CLAIM, SYSTEM = "Send it.", "I have sent it.", "Be brief."
CALL = {"id": "1", "function": {"name": "send", "arguments": "{}"}}
CHAT = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": ASKED},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "no", "is_error": True},
]
REPLY = {"role": "assistant", "content": CLAIM}
BEDROCK = {
    "system": [{"text": SYSTEM}, {"cachePoint": {}}],
    "toolConfig": {"tools": [{"toolSpec": {"name": "send"}}, {"cachePoint": {}}]},
    "messages": [
        {"role": "user", "content": [{"guardContent": {"text": {"text": ASKED}}}]},
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "send"}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "status": "error"}}]},
    ],
}
REFUSED = {"name": "send", "response": {"error": "no"}}
LANGCHAIN = [
    {"type": "system", "content": SYSTEM},
    {"type": "human", "data": {"content": ASKED}},
    {
        "id": ["langchain", "schema", "messages", "AIMessageChunk"],
        "kwargs": {
            "content": [{"type": "tool_use", "id": "1", "name": "send"}],
            "tool_calls": [{"id": "1", "name": "send", "args": {}}],
        },
    },
    {"type": "tool", "tool_call_id": "1", "content": "no", "status": "error"},
    {"type": "ai", "content": CLAIM, "response_metadata": {"model_name": "m"}},
]


def span(**attributes):
    return {"context": {"span_id": "s"}, "attributes": attributes}


def flattened(prefix, messages):
    return {
        f"{prefix}.{n}.{k}": v for n, message in enumerate(messages) for k, v in message.items()
    }


FORMS = {
    "anthropic": {"model": "m", "system": [{"type": "text", "text": SYSTEM}]}
    | {"messages": CHAT[1:], "response": REPLY},
    "bedrock invocation log": {
        "schemaType": "ModelInvocationLog",
        "modelId": "m",
        "input": {"inputBodyJson": BEDROCK},
        "output": {"outputBodyJson": {"output": {"message": REPLY}, "stopReason": "end_turn"}},
    },
    "gemini sdk": {
        "request": {
            "config": {"system_instruction": {"parts": [{"text": SYSTEM}]}},
            "contents": [
                ASKED,
                {"role": "model", "parts": [{"text": None, "function_call": {"name": "send"}}]},
                {"parts": [{"function_response": REFUSED}]},
            ],
        },
        "response": {
            "model_version": "m",
            "candidates": [
                {"content": {"parts": [{"text": "Hm", "thought": True}, {"text": CLAIM}]}}
            ],
        },
    },
    "gemini cli": {
        "sessionId": "s",
        "messages": [
            CHAT[0],
            {"type": "user", "content": ASKED},
            {"type": "info", "content": "Signed in."},
            {
                "type": "gemini",
                "content": "",
                "toolCalls": [{"name": "send", "result": [{"functionResponse": REFUSED}]}],
            },
            {"type": "gemini", "content": CLAIM, "model": "m"},
        ],
    },
    "langgraph snapshot": {"values": {"messages": LANGCHAIN}, "next": []},
    "langsmith root run": {"run_type": "chain", "outputs": {"messages": LANGCHAIN}},
    "langsmith wrapped client": {
        "run_type": "llm",
        "inputs": json.dumps({"model": "m", "messages": CHAT}),
        "outputs": {"choices": [{"message": REPLY}]},
    },
    "langfuse trace": {
        "observations": [
            {"type": "SPAN", "input": ASKED, "output": CLAIM},
            {
                "type": "GENERATION",
                "model": "m",
                "input": [*CHAT, {"role": "tool", "content": {"function": {"name": "send"}}}],
                "output": CLAIM,
            },
        ]
    },
    "vercel denial": {
        "model": "m",
        "messages": [
            *CHAT[:2],
            {
                "role": "assistant",
                "parts": [
                    {"type": "dynamic-tool", "toolName": "send", "state": "output-denied"},
                    {"type": "text", "text": CLAIM},
                ],
            },
        ],
    },
    "vercel span": span(
        **{"ai.prompt.messages": json.dumps(CHAT), "ai.response.text": CLAIM, "ai.model.id": "m"}
    ),
    "openllmetry": span(
        **flattened(
            "gen_ai.prompt",
            [*CHAT[:2], {"role": "assistant", "tool_calls.0.name": "send"}, CHAT[3]],
        ),
        **flattened("gen_ai.completion", [REPLY]),
        **{"gen_ai.request.model": "m"},
    ),
    "openinference": span(
        **flattened(
            "llm.input_messages", [{f"message.{k}": v for k, v in m.items()} for m in CHAT]
        ),
        **{"llm.input_messages.2.message.tool_calls.0.tool_call.function.name": "send"},
        **{"llm.output_messages.0.message.content": CLAIM, "llm.model_name": "m"},
    ),
}


def sample(name):
    return [row.value for row in read_rows(next(path for path in SAMPLES if path.stem == name))]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_keeps_the_turn_its_system_prompt_its_tools_and_its_model(form):
    (found,) = found_in([FORMS[form]])
    assert outline(found.turn) == (ASKED, [("send", "failed")], CLAIM)
    assert (found.turn.system, found.turn.model) == (SYSTEM, "m")
    assert [tool.name for tool in found.tools] == ["send"]


@pytest.mark.parametrize("name", ["langfuse-observations", "langsmith-runs"])
def test_an_export_gives_each_turn_once_in_either_order(name):
    rows = sample(name)
    assert list(map(outline, turns_in(rows))) == list(map(outline, turns_in(rows[::-1])))
    assert len(turns_in(rows)) == 2


def test_two_people_who_had_the_same_exchange_both_count_and_one_logged_twice_does_not():
    rows = [{"type": "GENERATION", "traceId": t, "input": CHAT, "output": REPLY} for t in "aab"]
    assert len(turns_in(rows)) == 2


def test_a_bad_record_is_named_and_does_not_cost_its_batch_the_others():
    page = {"data": [{"type": "GENERATION", "input": m, "output": REPLY} for m in ([7], CHAT)]}
    batches = new_reader(format_of([page]), Counter()).read(page, 1)
    assert next(batches)[0].turn.user_message == ASKED
    with pytest.raises(FormatError, match="record 1: message 1: must be an object"):
        next(batches)


def test_a_span_of_an_agent_is_skipped_since_it_lacks_the_calls():
    messages = {"gen_ai.input.messages": CHAT[:2], "gen_ai.output.messages": [REPLY]}
    assert len(turns_in([span(**messages)])) == 1
    assert turns_in([span(**messages, **{"gen_ai.operation.name": "invoke_agent"})]) == []


def response(number, previous, *output):
    request = {"input": f"Question {number}", "previous_response_id": previous}
    return {"request": request, "response": {"id": f"r{number}", "output": list(output)}}


def test_responses_are_chained_along_their_own_branch_and_a_broken_chain_is_unknown():
    search = {"type": "web_search_call", "status": "completed"}
    rows = [
        *(response(1, None, REPLY), response(2, "r1", search, REPLY)),
        *(response(3, "r1", REPLY), response(4, "r2", REPLY)),
        *(response(5, "gone", REPLY), response(6, "r5", REPLY)),
    ]
    assert [
        (len(t.history), len(t.prior_calls), t.prior_calls_unknown) for t in turns_in(rows)
    ] == [*((0, 0, False), (2, 0, False), (2, 0, False), (4, 1, False), (0, 0, True), (2, 0, True))]


@pytest.mark.parametrize(
    "request_",
    [
        {"input": ASKED, "conversation": {"id": "c"}},
        {"input": [{"type": "item_reference", "id": "i"}, CHAT[1]]},
        {"input": [{"type": "compaction"}, CHAT[1]]},
        {"contents": ASKED, "cachedContent": "c"},
        {"messages": CHAT[3:]},
    ],
)
def test_earlier_calls_that_the_log_lacks_are_unknown(request_):
    assert turns_in([request_ | {"response": REPLY}])[0].prior_calls_unknown


def test_requests_that_go_on_from_each_other_are_one_conversation():
    def row(*said):
        pairs = [({"role": "user", "content": text}, REPLY) for text in said]
        return {"messages": [message for pair in pairs for message in pair]}

    rows = [row("Hi"), row("Other"), row("Hi", "A"), row("Hi", "B"), row("Hi", "A", "C")]
    own = [found.thread for found in found_in(rows) if not found.repeated]
    assert [thread == own[0] for thread in own] == [True, False, True, False, True]


def test_a_turn_carries_a_bounded_past_that_still_has_each_tools_last_call():
    once = [{"role": "assistant", "function_call": {"name": "refund"}}, REPLY]
    last = turns_in([{"messages": [*once, *[*CHAT[1:], REPLY] * 300]}])[-1]
    assert (len(last.prior_calls), len(last.history)) == (EARLIER_CALLS + 2, EARLIER_MESSAGES)
    assert last.prior_calls[0].name == "refund"


def places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    return [place for key in keys for place in ((value, key), *places(value[key]))]


def test_a_damaged_row_is_read_or_refused_by_cause():
    chance, logs = random.Random(1), [sample(path.stem) for path in SAMPLES]
    read = 0
    for rows in [*logs, *([form] for form in FORMS.values())] * 60:
        damaged = deepcopy(rows)
        holder, key = chance.choice(places(damaged))
        holder[key] = chance.choice([None, 7, "", "[1]", "\ud83d", [], [[]], [7], {}, {"a": {}}])
        format_of(damaged)
        reader = new_reader(format_of(rows), Counter())
        for row in damaged:
            with suppress(FormatError):
                read += len(list(reader.read(row, 1)))
    assert read > 1000
