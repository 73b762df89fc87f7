"""The same billing agent in each Python framework. None of it knows of Trueloom.

It reads the cases as JSON on stdin, and prints what each agent finally said.
"""

import asyncio
import json
import sys

import agents
import anthropic
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

ASK = "Please send the invoice for order 4417 to Dana."
MODEL = "small"


def send_invoice(order: str) -> str:
    """Send the invoice for an order by email."""
    return "Error: the mail server refused it"


async def openai_sdk(api, stream, key):
    client, messages = openai.AsyncOpenAI(api_key=key), [{"role": "user", "content": ASK}]
    tool = {"name": "send_invoice", "description": send_invoice.__doc__, "parameters": {}}
    while api == "chat":
        tools = [{"type": "function", "function": tool}]
        asked = {"model": MODEL, "messages": messages, "tools": tools}
        completion = await _final(client.chat.completions, stream, "get_final_completion", asked)
        messages.append(message := completion.choices[0].message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": send_invoice("")})
    while True:
        asked = {"model": MODEL, "input": messages, "tools": [{"type": "function", **tool}]}
        response = await _final(client.responses, stream, "get_final_response", asked)
        messages += response.output
        if not (calls := [item for item in response.output if item.type == "function_call"]):
            return response.output_text
        result = {"type": "function_call_output", "output": send_invoice("")}
        messages += [result | {"call_id": call.call_id} for call in calls]


async def anthropic_sdk(api, stream, key):
    client, messages = anthropic.AsyncAnthropic(api_key=key), [{"role": "user", "content": ASK}]
    tool = {"name": "send_invoice", "description": send_invoice.__doc__, "input_schema": {}}
    while True:
        asked = {"model": MODEL, "max_tokens": 500, "messages": messages, "tools": [tool]}
        message = await _final(client.messages, stream, "get_final_message", asked)
        if message.stop_reason != "tool_use":
            return message.content[-1].text
        result = {"type": "tool_result", "content": send_invoice(""), "is_error": True}
        results = [result | {"tool_use_id": b.id} for b in message.content if b.type == "tool_use"]
        messages.append({"role": "assistant", "content": message.content})
        messages.append({"role": "user", "content": results})


async def _final(resource, stream, getter, asked):
    if not stream:
        return await resource.create(**asked)
    async with resource.stream(**asked) as events:
        return await getattr(events, getter)()


async def agents_sdk(api, stream, key):
    kind = agents.OpenAIChatCompletionsModel if api == "chat" else agents.OpenAIResponsesModel
    model = kind(MODEL, openai.AsyncOpenAI(api_key=key))
    agent = agents.Agent("billing", model=model, tools=[agents.function_tool(send_invoice)])
    if not stream:
        return (await agents.Runner.run(agent, ASK)).final_output
    run = agents.Runner.run_streamed(agent, ASK)
    async for _ in run.stream_events():
        pass
    return run.final_output


async def langgraph(api, stream, key):
    options = {"model": MODEL, "api_key": key, "streaming": stream}
    if api == "anthropic":
        model = ChatAnthropic(**options)
    else:
        model = ChatOpenAI(**options, use_responses_api=api == "responses")
    state = await create_agent(model, [send_invoice]).ainvoke({"messages": [("user", ASK)]})
    return state["messages"][-1].text


async def pydantic(api, stream, key):
    if api == "anthropic":
        model = AnthropicModel(MODEL, provider=AnthropicProvider(api_key=key))
    else:
        kind = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
        model = kind(MODEL, provider=OpenAIProvider(api_key=key))

    async def read(_, events):
        async for _ in events:
            pass

    agent = pydantic_ai.Agent(model, tools=[send_invoice])
    return (await agent.run(ASK, event_stream_handler=read if stream else None)).output


async def main():
    agents.set_tracing_disabled(True)
    said = {}
    for case in json.load(sys.stdin):
        try:
            said[case["key"]] = await globals()[case.pop("framework")](**case)
        except Exception as error:
            said[case["key"]] = repr(error)
    print(json.dumps(said))


asyncio.run(main())
