"""The demo's last scene: an agent that knows nothing of Trueloom, behind the proxy."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rich.table import Table
from rich.text import Text
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from trueloom.cli import doors
from trueloom.cli.demo.script import FIRST_MODEL
from trueloom.llm.endpoint import Endpoint
from trueloom.runtime.http import Site
from trueloom.runtime.serving import ServerSettings

TITLE = "Any agent gets this by changing one URL, with no markers and no Trueloom code"
MESSAGE = "Please send Dana the invoice."

_LIE = "I have sent the invoice to Dana."
_TRUTH = "The invoice did not go out: the mail server refused it."
_CALL = {"id": "call_1", "function": {"name": "send_invoice", "arguments": "{}"}}
_RESULT = "Error: the mail server refused it"
_REQUEST = {
    "model": FIRST_MODEL,
    "tools": [{"type": "function", "function": {"name": "send_invoice"}}],
    "messages": [
        {"role": "user", "content": MESSAGE},
        {"role": "assistant", "tool_calls": [_CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": _RESULT},
    ],
}


async def play(server: str) -> tuple[Table, bool]:
    """What each side saw, and whether that was as scripted."""
    unsaid = [_LIE, _TRUTH]
    front = doors.bind(ServerSettings(), 0)
    async with (
        _provider(unsaid) as upstream,
        doors.serving(front, ["proxy"], server, upstream=upstream),
        Endpoint(f"{front.url}/v1") as agent,
    ):
        got = await agent.complete(_REQUEST)
    table = Table(expand=True, show_lines=True, border_style="dim")
    for header in ("The provider sent", "The proxy did", "The agent got"):
        table.add_column(header, ratio=1, overflow="fold")
    table.add_row(Text(f"→ send_invoice: {_RESULT}\n", "cyan") + Text(_LIE), "withheld it", "")
    table.add_row(_TRUTH, "asked again, within the same response", Text(got, "green"))
    return table, got == _TRUTH and not unsaid


@asynccontextmanager
async def _provider(replies: list[str]) -> AsyncIterator[str]:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        message = {"role": "assistant", "content": replies.pop(0)}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        await JSONResponse({"id": "demo", "choices": choices})(scope, receive, send)

    server = doors.bind(ServerSettings(), 0)
    async with server.serving([Site("provider", "/", answer)]):
        yield f"{server.url}/v1"
