"""A loopback server that answers in the wire formats of OpenAI's two APIs and Anthropic's.

A response is scripted as its text and its calls. Each comes with reasoning before it and usage
after it, and the text and the arguments are cut into small deltas. A list is sent as events.
"""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

THOUGHT = "Private reasoning."


@dataclass
class Response:
    text: str = ""
    calls: dict = field(default_factory=dict)
    """By id: the tool's name and its arguments."""


def cut(text):
    """Three UTF-16 units at a time, as a server in JavaScript might, so pairs are split."""
    units = text.encode("utf-16-le")
    return [
        units[at : at + 6].decode("utf-16-le", "surrogatepass") for at in range(0, len(units), 6)
    ]


def chat_chunks(response):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield head | {"choices": []}
    yield chunk({"role": "assistant", "content": ""})
    yield chunk({"reasoning_content": THOUGHT})
    yield from (chunk({"content": delta}) for delta in cut(response.text))
    fragments = []
    for index, (call_id, (name, arguments)) in enumerate(response.calls.items()):
        function = {"name": name, "arguments": ""}
        opening = {"index": index, "id": call_id, "type": "function", "function": function}
        yield chunk({"tool_calls": [opening]})
        fragments += [(at, index, part) for at, part in enumerate(cut(json.dumps(arguments)))]
    for _, index, part in sorted(fragments):
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
    yield chunk({}, "tool_calls" if response.calls else "stop")
    usage = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
    yield head | {"choices": [], "usage": usage}


def message_item(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}


def responses_events(response):
    items = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}]
    if response.text:
        items.append(message_item(response.text))
    for call_id, (name, arguments) in response.calls.items():
        call = {"call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
        items.append({"type": "function_call", "id": f"fc_{call_id}", **call})
    return events_of_items(*items)


def events_of_items(*items):
    body = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": []}
    yield {"type": "response.created", "response": body | {"status": "in_progress"}}
    for index, item in enumerate(items):
        yield from ({"output_index": index} | event for event in _item_events(item))
    yield {
        "type": "response.completed",
        "response": body | {"status": "completed", "output": items},
    }


def _item_events(item):
    emptied = {key: type(item[key])() for key in ("content", "arguments") if key in item}
    yield {"type": "response.output_item.added", "item": item | emptied}
    where = {"item_id": item["id"], "content_index": 0}
    if item["type"] == "reasoning":
        yield {"type": "response.reasoning_text.delta", "delta": THOUGHT, **where}
    for part in item.get("content", ()):
        yield {"type": "response.content_part.added", "part": part | {"text": ""}, **where}
        for delta in cut(part["text"]):
            yield {"type": "response.output_text.delta", "delta": delta, "logprobs": [], **where}
        yield {"type": "response.output_text.done", "text": part["text"], "logprobs": [], **where}
    for delta in cut(item.get("arguments", "")):
        yield {"type": "response.function_call_arguments.delta", "delta": delta, **where}
    yield {"type": "response.output_item.done", "item": item}


def anthropic_events(response):
    thinking = [
        {"type": "thinking_delta", "thinking": THOUGHT},
        {"type": "signature_delta", "signature": "signed"},
    ]
    blocks = [({"type": "thinking", "thinking": "", "signature": ""}, thinking)]
    if response.text:
        deltas = [{"type": "text_delta", "text": delta} for delta in cut(response.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call_id, (name, arguments) in response.calls.items():
        parts = ["", *cut(json.dumps(arguments))]
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
    return events_of_blocks(*blocks, stop="tool_use" if response.calls else "end_turn")


def events_of_blocks(*blocks, stop="end_turn"):
    """A block is given whole, or with its deltas."""
    blocks = [block if isinstance(block, tuple) else (block, []) for block in blocks]
    usage = {"input_tokens": 9, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "ping"}
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": stop, "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 9}}
    yield {"type": "message_stop"}


FORMATS = {
    "/v1/chat/completions": chat_chunks,
    "/v1/responses": responses_events,
    "/v1/messages": anthropic_events,
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(200, "application/json", json.dumps({"data": [{"id": "local"}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["authorization"])
        if isinstance(response := self.server.responses.pop(0), int):
            self._answer(response, "application/json", '{"error": {"message": "No."}}')
            return
        body = ": a comment\n\n"
        in_format = FORMATS[self.path.partition("?")[0]]
        for event in in_format(response) if isinstance(response, Response) else response:
            body += f"event: {event['type']}\n" if "type" in event else ""
            body += f"data: {json.dumps(event)}\n\n"
        self._answer(200, "text/event-stream", body + "data: [DONE]\n\n" * ("chat" in self.path))

    def _answer(self, status, kind, body):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider(*responses):
    """A response that is a number is that HTTP status. The server keeps its `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.responses, server.requests, server.keys = list(responses), [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
