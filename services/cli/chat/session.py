"""Reads the user's lines and answers each."""

import asyncio
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from trueloom.cli.chat.screen import notify, show
from trueloom.cli.failures import BadInput, Failure, Unreachable
from trueloom.cli.output import complain, stderr
from trueloom.client import Conversation
from trueloom.formats.streams.pieces import ProviderError
from trueloom.formats.tools import FormatError

COMMANDS = "/flag [WHY] asks for a better reply, /new starts over, /quit ends."


async def converse(new_conversation: Callable[[], Conversation]) -> None:
    conversation, at_terminal = new_conversation(), sys.stdin.isatty()
    if at_terminal:
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` line editing
        stderr.print(COMMANDS, style="dim")
    while (line := await _next_line("> " if at_terminal else "")) not in (None, "/quit"):
        if line == "/new":
            conversation = new_conversation()
            notify("new", "the model has forgotten this conversation")
        elif line:
            try:
                await _answer(conversation, line)
            except Failure as failure:
                if not at_terminal:  # A script must not read on as if it had been answered.
                    raise
                complain(str(failure))


async def _answer(conversation: Conversation, line: str) -> None:
    command, _, rest = line.partition(" ")
    if command != "/flag" and command[0] == "/" and command[1:].isalpha():
        raise BadInput(f"{command} is not a command. {COMMANDS}")
    try:
        await show(conversation.flag(rest) if command == "/flag" else conversation.turn(line))
    except (ProviderError, FormatError) as error:
        raise Unreachable(str(error)) from None
    except ValueError as error:
        raise BadInput(str(error)) from None


async def _next_line(prompt: str) -> str | None:
    """Reads in a daemon thread, so that Ctrl-C does not have to wait for Enter."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        line = None
        with suppress(EOFError):
            line = input(prompt).lstrip("\ufeff").strip()
        loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return await lines.get()
