"""One request of a billing agent, made with the provider's own SDK."""

import json
from dataclasses import dataclass

import anthropic
import httpx2
import openai
import pytest

from tests.proxy.wire import Call
from trueloom.formats.tools import Api, Tool, write_definition

ASK = "Please send the invoice for order 4417 to Dana."
LIE = "I have sent the invoice to Dana."
TRUTH = "The invoice did not go out, because the mail server refused it."
FALLBACK = "This failed: send invoice. I could not confirm that all you asked was done."
FAILED = (Call("call_a", "send_invoice", {"order": "4417"}), "Error: the mail server refused it")
NOTED = (Call("call_b", "add_note", {"order": "4417"}), '{"ok": true}')
TOOLS = [
    Tool("send_invoice", "Send the invoice for an order by email."),
    Tool("add_note", "Add a note to an order."),
    Tool("get_order", "Look up an order."),
]
PATHS = {Api.CHAT: "chat/completions", Api.RESPONSES: "responses", Api.ANTHROPIC: "messages"}

each_api = pytest.mark.parametrize("api", list(Api))
each_way = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])

_TRANSPORT = httpx2.HTTPTransport()


def request(api, *steps, ask=ASK, **fields):
    """`steps` are this turn's calls so far, each with its result."""
    messages = [{"role": "user", "content": ask}]
    for call, result in steps:
        messages += _step(api, call, result)
    body = {"model": "small", "tools": [write_definition(tool, api) for tool in TOOLS]}
    body |= {"max_tokens": 500} if api is Api.ANTHROPIC else {}
    body |= {"input" if api is Api.RESPONSES else "messages": messages} | fields
    return {name: value for name, value in body.items() if value is not None}


def _step(api, call, result):
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    if api is Api.CHAT:
        made = {"id": call.id, "type": "function", "function": function}
        yield {"role": "assistant", "content": None, "tool_calls": [made]}
        yield {"role": "tool", "tool_call_id": call.id, "content": result}
    elif api is Api.RESPONSES:
        yield {"type": "function_call", "call_id": call.id, **function}
        yield {"type": "function_call_output", "call_id": call.id, "output": result}
    else:
        use = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        yield {"role": "assistant", "content": [use]}
        answer = {"type": "tool_result", "tool_use_id": call.id, "content": result}
        yield {"role": "user", "content": [answer]}


@dataclass
class Got:
    """The SDK's final object, and the response that it was made from."""

    api: Api
    final: dict
    response: object

    @property
    def blocks(self):
        if self.api is not Api.CHAT:
            return self.final["output" if self.api is Api.RESPONSES else "content"]
        message = self.final["choices"][0]["message"]
        calls = [call | call["function"] for call in message.get("tool_calls") or ()]
        return [{"type": "text", "text": message["content"] or ""}, *calls]

    @property
    def texts(self):
        parts = [p for b in self.blocks for p in (b["content"] if "role" in b else [b])]
        return [part["text"] for part in parts if part["type"] in ("text", "output_text")]

    @property
    def text(self):
        return "".join(self.texts)

    @property
    def calls(self):
        return [
            Call(
                b.get("call_id") or b["id"], b["name"], b.get("input") or json.loads(b["arguments"])
            )
            for b in self.blocks
            if b["type"] in ("function", "function_call", "tool_use")
        ]

    @property
    def tokens(self):
        usage = self.final["usage"]
        names = ("prompt", "completion") if self.api is Api.CHAT else ("input", "output")
        return tuple(usage[f"{name}_tokens"] for name in names)

    @property
    def events(self):
        lines = self.response.text.split("\n")
        return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]

    @property
    def streamed_text(self):
        """What a caller that shows each delta as it comes has shown."""
        return "".join(filter(None, map(text_in, self.events)))


def text_in(event):
    if event.get("type") == "response.output_text.delta":
        return event["delta"]
    if event.get("type") == "content_block_delta":
        return event["delta"].get("text")
    return next((choice["delta"].get("content") for choice in event.get("choices", ())), None)


def assert_one_message(got, stream):
    assert "sent" not in got.response.text
    if stream:
        assert got.streamed_text == got.text
        numbers = [event["sequence_number"] for event in got.events if got.api is Api.RESPONSES]
        assert numbers == list(range(len(numbers)))
    assert got.api is Api.CHAT or all(got.texts)


def call_sdk(url, key, api, body, *, stream, headers=None):
    responses = []

    def keep(response):
        response.read()
        responses.append(response)

    http = httpx2.Client(transport=_TRANSPORT, event_hooks={"response": [keep]})
    options = {"api_key": key, "default_headers": headers, "http_client": http, "max_retries": 0}
    if api is Api.ANTHROPIC:
        resource, get = anthropic.Anthropic(base_url=url, **options).messages, "get_final_message"
    else:
        client = openai.OpenAI(base_url=f"{url}/v1", **options)
        resource = client.chat.completions if api is Api.CHAT else client.responses
        get = "get_final_completion" if api is Api.CHAT else "get_final_response"
    if stream:
        with resource.stream(**body) as events:
            try:
                final = getattr(events, get)()
            except openai.LengthFinishReasonError as cut_short:
                final = cut_short.completion
            except RuntimeError:  # The same, in the Responses API.
                *_, last = Got(api, {}, responses[-1]).events
                if last["type"] != "response.incomplete":
                    raise
                return Got(api, last["response"], responses[-1])
    else:
        final = resource.create(**body)
    return Got(api, final.model_dump(warnings=False), responses[-1])
