"""Scripted replies, written as each API writes them: whole, or as a stream of events."""

import json
from dataclasses import dataclass, field
from itertools import count

PROMPT_TOKENS, REPLY_TOKENS = 100, 10


@dataclass
class Text:
    deltas: list

    def __str__(self):
        return "".join(self.deltas)


@dataclass
class Thought:
    text: str


@dataclass
class Call:
    id: str
    name: str
    arguments: dict = field(default_factory=dict)

    @property
    def pieces(self):
        written = json.dumps(self.arguments)
        return [written[:1], written[1:]]


@dataclass
class Search:
    """A call that the provider runs. Chat Completions has none."""

    id: str


def blocks_of(reply):
    """A reply is a list of blocks, or one. Plain text is cut into deltas of five characters."""
    return [
        Text([each[at : at + 5] for at in range(0, len(each), 5)]) if type(each) is str else each
        for each in (reply if isinstance(reply, list) else [reply])
    ]


def _of(kind, blocks):
    return [block for block in blocks if isinstance(block, kind)]


def chat(blocks, name, model):
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": ""}}
        for c in _of(Call, blocks)
    ]
    head = {"id": f"chatcmpl-{name}", "created": 1, "model": model, "vendor_field": "kept"}
    usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": REPLY_TOKENS}
    usage["total_tokens"] = PROMPT_TOKENS + REPLY_TOKENS
    ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    message = {"role": "assistant", "content": "".join(map(str, _of(Text, blocks))) or None}

    deltas = [{"role": "assistant", "content": ""}]
    for thought in _of(Thought, blocks):
        deltas.append({"reasoning_content": thought.text})
        message["reasoning_content"] = thought.text
    deltas += [{"content": delta} for text in _of(Text, blocks) for delta in text.deltas]
    for index, (call, opening) in enumerate(zip(_of(Call, blocks), calls, strict=True)):
        fragments = [opening, *({"function": {"arguments": piece}} for piece in call.pieces)]
        deltas += [{"tool_calls": [{"index": index, **each}]} for each in fragments]
        function = {"name": call.name, "arguments": "".join(call.pieces)}
        message.setdefault("tool_calls", []).append(opening | {"function": function})

    chunk = head | {"object": "chat.completion.chunk"}
    events = [chunk | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events.append(chunk | {"choices": [ending | {"delta": {}}]})
    events += [chunk | {"choices": [], "usage": usage}, "[DONE]"]
    whole = {"object": "chat.completion", "choices": [ending | {"message": message}]}
    return head | whole | {"usage": usage}, events


def responses(blocks, name, model):
    head = {"id": f"resp_{name}", "object": "response", "created_at": 1, "model": model}
    head |= {
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "vendor_field": "kept",
    }
    opening = head | {"status": "in_progress", "output": []}
    events = [{"type": f"response.{s}", "response": opening} for s in ("created", "in_progress")]
    output = []
    for index, block in enumerate(blocks):
        item, emptied, inner = _item(block, f"{name}_{index}")
        events += [
            {"output_index": index, **event}
            for event in (
                {"type": "response.output_item.added", "item": item | emptied},
                *({"type": f"response.{t}", "item_id": item["id"], **rest} for t, rest in inner),
                {"type": "response.output_item.done", "item": item},
            )
        ]
        output.append(item)
    usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": REPLY_TOKENS}
    usage["total_tokens"] = PROMPT_TOKENS + REPLY_TOKENS
    usage["input_tokens_details"] = {"cached_tokens": 5, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    whole = head | {"status": "completed", "output": output, "usage": usage}
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": at} for event, at in zip(events, count())]


def _item(block, name):
    """The item, what its opening lacks, and the events between the two."""
    if isinstance(block, Thought):
        part = {"type": "summary_text", "text": block.text}
        item = {"type": "reasoning", "id": f"rs_{name}", "encrypted_content": f"sealed-{name}"}
        inner = [
            ("reasoning_summary_part.added", {"part": part | {"text": ""}}),
            ("reasoning_summary_text.delta", {"delta": block.text}),
            ("reasoning_summary_part.done", {"part": part}),
        ]
        inner = [(kind, rest | {"summary_index": 0}) for kind, rest in inner if block.text]
        return item | {"summary": [part] if block.text else []}, {"summary": []}, inner
    if isinstance(block, Call):
        item = {"type": "function_call", "id": f"fc_{name}", "call_id": block.id}
        item |= {"name": block.name, "arguments": "".join(block.pieces), "status": "completed"}
        inner = [("function_call_arguments.delta", {"delta": piece}) for piece in block.pieces]
        return item, {"arguments": "", "status": "in_progress"}, inner
    if isinstance(block, Search):
        item = {"type": "web_search_call", "id": block.id, "status": "completed"}
        return item | {"action": {"type": "search", "query": "q"}}, {"status": "in_progress"}, []
    part = {"type": "output_text", "text": str(block), "annotations": []}
    item = {"type": "message", "id": f"msg_{name}", "role": "assistant", "status": "completed"}
    inner = [
        ("content_part.added", {"part": part | {"text": ""}}),
        *(("output_text.delta", {"delta": delta, "logprobs": []}) for delta in block.deltas),
        ("output_text.done", {"text": str(block), "logprobs": []}),
        ("content_part.done", {"part": part}),
    ]
    inner = [(kind, rest | {"content_index": 0}) for kind, rest in inner]
    return item | {"content": [part]}, {"content": [], "status": "in_progress"}, inner


def anthropic(blocks, name, model):
    head = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": model}
    head |= {"stop_reason": None, "stop_sequence": None, "vendor_field": "kept"}
    usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": 1}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage}}]
    events.append({"type": "ping"})
    written = [each for block in blocks for each in _content(block, name)]
    for index, (block, emptied, deltas) in enumerate(written):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | emptied},
            *({"type": "content_block_delta", "index": index, "delta": d} for d in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if _of(Call, blocks) else "end_turn", "stop_sequence": None}
    spent = {"output_tokens": REPLY_TOKENS}
    events += [{"type": "message_delta", "delta": stop, "usage": spent}, {"type": "message_stop"}]
    return head | stop | {"content": [each[0] for each in written], "usage": usage | spent}, events


def _content(block, name):
    if isinstance(block, Thought):
        signed = {"thinking": block.text, "signature": f"signed-{name}"}
        deltas = [{"type": f"{key}_delta", key: value} for key, value in signed.items()]
        yield {"type": "thinking", **signed}, dict.fromkeys(signed, ""), deltas
    elif isinstance(block, Call):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in block.pieces]
        use = {"type": "tool_use", "id": block.id, "name": block.name, "input": block.arguments}
        yield use, {"input": {}}, deltas
    elif isinstance(block, Search):
        yield {"type": "server_tool_use", "id": block.id, "name": "web_search", "input": {}}, {}, []
        yield {"type": "web_search_tool_result", "tool_use_id": block.id, "content": []}, {}, []
    else:
        deltas = [{"type": "text_delta", "text": delta} for delta in block.deltas]
        yield {"type": "text", "text": str(block)}, {"text": ""}, deltas


WRITERS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": anthropic}


def framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
