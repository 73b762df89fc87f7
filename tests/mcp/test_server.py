"""`trueloom mcp`, driven by the official SDK's client and by a host of the 2025-06-18 revision."""

import json
import re
import subprocess
import sys

import mcp

from tests.docs.snippets import snippets
from tests.support.processes import environment, free_port, trueloom

(CONFIGURATION,) = (s.code for s in snippets("docs/recall.md") if "mcpServers" in s.code)
AS_DOCUMENTED = json.loads(CONFIGURATION)["mcpServers"]["memory"]
COMMAND = ["-m", AS_DOCUMENTED["command"], *AS_DOCUMENTED["args"], "--server"]


def host(address, key, **options):
    env = environment({"key": key})
    program = mcp.StdioServerParameters(command=sys.executable, args=[*COMMAND, address], env=env)
    return mcp.Client(program, **options)


async def said(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error is fails, result
    return result.content[0].text


async def test_a_host_remembers_corrects_recalls_and_forgets_across_a_restart(
    recall_server, tenant
):
    question = "What does my card end in?"
    async with host(recall_server.address, tenant.key("backend")) as client:
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        stored = await said(client, "remember", text="My card ends in 4242.")
        (note_id,) = re.findall(r"\[note:(\w+)\]", stored)
        await said(client, "correct", note_id=note_id, text="My card ends in 1881.")
        assert "text" in await said(client, "remember", text="x", space="other", fails=True)
    assert [name for name, hint in hints.items() if hint.read_only_hint] == ["recall"]
    assert [name for name, hint in hints.items() if hint.destructive_hint] == ["correct", "forget"]

    async with host(recall_server.address, tenant.key("backend"), mode="legacy") as client:
        found = await said(client, "recall", question=question)
        assert "1881" in found and "4242" not in found
        assert "Retracted" in await said(client, "forget", note_id=f"[note:{note_id}]")
        assert await said(client, "recall", question=question) == "Nothing is recorded yet."
        assert "no such note" in await said(client, "forget", note_id="nonesuch", fails=True)


def test_an_older_host_is_served_and_told_when_memory_is_down():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "host", "version": "1"}
    call = {"name": "recall", "arguments": {"question": "Anything?"}}
    command = [sys.executable, *COMMAND, f"127.0.0.1:{free_port()}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment({}), **pipes) as server:

        def send(method, **message):
            line = json.dumps({"jsonrpc": "2.0", "method": method, **message})
            print(line, file=server.stdin, flush=True)
            return "id" in message and json.loads(server.stdout.readline())

        assert send("initialize", id=1, params=hello)["result"]["protocolVersion"] == "2025-06-18"
        send("notifications/initialized")
        result = send("tools/call", id=2, params=call)["result"]
        assert result["isError"] and "did not answer" in result["content"][0]["text"]
        assert send("tools/call", id=3, params={"name": "erase"})["error"]["code"] == -32602
    assert server.returncode == 0


def test_a_blank_actor_is_refused_and_not_taken_for_no_actor():
    done = trueloom("mcp", "--space", "home", "--actor", "")
    assert done.returncode == 2 and "--actor" in done.stderr
