"""Tools as MCP servers and the providers define them."""

import json

import mcp
import pytest
from mcp.server import MCPServer, Server
from mcp.types import ListToolsResult
from openai.types.responses import FunctionTool, NamespaceTool
from openai.types.responses.tool import Mcp

from tests.client.provider import Response, provider
from tests.client.sdks import APIS, anthropic_at, openai_at, talking
from tests.client.turns import CALENDAR, QUESTION, SURRENDER, slugs, text_of
from tests.support.processes import trueloom
from trueloom.client import Client, Function
from trueloom.tailor.v1.catalogue_pb2 import ImportToolsRequest, ListToolsRequest
from trueloom.tailor.v1.turn_pb2 import FitTurnRequest

SCHEMA = {"type": "object", "properties": {"day": {"type": "string"}}}


@pytest.fixture
async def tailor(tailor_server, tenant):
    async with Client(tailor_server.address, key=tenant.key()) as client:
        yield client.tailor


async def test_an_mcp_error_is_a_failed_call(loom):
    server = MCPServer("mail")

    @server.tool()
    def send_invoice(to: str) -> str:
        raise OSError

    calling = Response(calls={"a": ("send_invoice", {"to": "ada"})})
    claim = Response("[[SHAPE: result]] I have sent the invoice.")
    async with mcp.Client(server) as mail:
        (definition,) = (await mail.list_tools()).tools
        tools = [Function(definition, lambda **given: mail.call_tool("send_invoice", given))]
        with talking(loom, "anthropic", calling, claim, tools=tools, mode="shadow") as (chat, sent):
            await text_of(reply := chat.turn("Send Ada the invoice."))
    assert sent[1]["messages"][2]["content"][0]["is_error"]
    assert slugs(reply.verdicts[0]) == ["tool_contradiction"]


async def test_a_page_of_a_listing_cannot_replace_the_other_pages(tailor, tailor_server, tenant):
    async def list_tools(_, page):
        name, cursor = ("second", None) if page and page.cursor else ("first", "more")
        return ListToolsResult(tools=[{"name": name, "inputSchema": SCHEMA}], next_cursor=cursor)

    def replace_with(*pages):
        lines = "\n".join(page.model_dump_json(by_alias=True, exclude_none=True) for page in pages)
        options = "--replace", "--mcp-server", "paged", "--server", tailor_server.address
        return trueloom("tailor", "import-tools", "-", *options, key=tenant.key(), stdin=lines)

    async with mcp.Client(Server("paged", on_list_tools=list_tools)) as paged:
        first, second = await paged.list_tools(), await paged.list_tools(cursor="more")
    whole, partial = replace_with(first, second), replace_with(first)
    assert (whole.returncode, whole.stderr) == (0, "")
    assert partial.returncode == 2 and "give every page" in partial.stderr
    assert len((await tailor.ListTools(ListToolsRequest())).tools) == 2


@pytest.mark.parametrize(
    "group",
    [
        NamespaceTool(
            type="namespace", name="office", description="", tools=[{"type": "function"} | CALENDAR]
        ),
        Mcp(type="mcp", server_label="office", allowed_tools=[CALENDAR["name"]]),
    ],
)
async def test_a_group_is_read_as_the_tools_in_it(loom, tailor, group):
    await text_of(reply := loom.stream_reply([SURRENDER], user_message=QUESTION, tools=[group]))
    assert CALENDAR["name"] in reply.verdicts[0].assessment.findings[0].evidence
    await tailor.ImportTools(ImportToolsRequest(definitions=[group.model_dump_json()]))
    (entry,) = (await tailor.ListTools(ListToolsRequest())).tools
    assert (entry.server, entry.tool.name) == ("office", CALENDAR["name"])


async def test_routed_tools_come_ready_to_send(tailor):
    definition = json.dumps(CALENDAR | {"inputSchema": SCHEMA})
    await tailor.ImportTools(ImportToolsRequest(definitions=[definition]))
    routed = {}
    for api in APIS:
        fit = FitTurnRequest(user_message=QUESTION, tool_format=f"TOOL_FORMAT_{api.upper()}")
        routed[api] = [json.loads(tool.definition) for tool in (await tailor.FitTurn(fit)).tools]
    with provider(*[Response()] * 3) as server:
        openai, asked = openai_at(server.url), {"model": "m", "stream": True}
        await openai.chat.completions.create(**asked, messages=[], tools=routed["chat"])
        await openai.responses.create(**asked, tools=routed["responses"])
        messages = anthropic_at(server.url).messages
        await messages.create(**asked, messages=[], max_tokens=9, tools=routed["anthropic"])
    chat, responses, anthropic = (request["tools"][0] for request in server.requests)
    assert chat == {"type": "function", "function": CALENDAR | {"parameters": SCHEMA}}
    assert FunctionTool.model_validate(responses).parameters == SCHEMA
    assert anthropic == CALENDAR | {"input_schema": SCHEMA}
