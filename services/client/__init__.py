"""Trueloom's Python client. Only the names in `__all__` are public; docs/client.md is the manual.

async with Client() as loom:
    async for text in loom.stream_reply(stream, user_message=question, tools=tools):
        print(text, end="")
"""

from trueloom.client.clients import Client, SyncClient
from trueloom.client.conversation import Conversation
from trueloom.client.erasure import IncompleteErasure
from trueloom.client.events import Skipped
from trueloom.client.files import file_tools
from trueloom.client.functions import Function
from trueloom.client.reply import Reply
from trueloom.client.step import Step
from trueloom.formats.tools import ToolCall

__all__ = [
    "Client",
    "Conversation",
    "Function",
    "IncompleteErasure",
    "Reply",
    "Skipped",
    "Step",
    "SyncClient",
    "ToolCall",
    "file_tools",
]
