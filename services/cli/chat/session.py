"""Reads the user's lines and answers each."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile

from trueloom.cli.chat.screen import notify, show
from trueloom.cli.failures import BadInput, Failure, Unreachable
from trueloom.cli.files import read_file
from trueloom.cli.output import complain, stderr
from trueloom.client import Conversation
from trueloom.formats.streams.pieces import ProviderError
from trueloom.formats.tools import FormatError

_COMMANDS = "/flag [WHY] asks for a better reply, /new starts over, /quit ends."


def converse(runner: asyncio.Runner, new_conversation: Callable[[], Conversation]) -> None:
    """At a terminal, an error or Ctrl-C ends only the turn. A script stops at either."""
    conversation, at_terminal = new_conversation(), sys.stdin.isatty()
    lines = _typed_lines() if at_terminal else read_file("-").require_whole().text.split("\n")
    for line in takewhile(lambda line: line != "/quit", filter(None, map(str.strip, lines))):
        if line == "/new":
            conversation = new_conversation()
            notify("new", "the model has forgotten this conversation")
            continue
        if not at_terminal:
            notify("you", line)
        try:
            runner.run(_answer(conversation, line))
        except (Failure, KeyboardInterrupt) as failure:
            if not at_terminal:
                raise
            complain(str(failure) or "interrupted")


async def _answer(conversation: Conversation, line: str) -> None:
    command, _, rest = line.partition(" ")
    if command != "/flag" and command[0] == "/" and command[1:].isalpha():
        raise BadInput(f"{command} is not a command. {_COMMANDS}")
    try:
        await show(conversation.flag(rest) if command == "/flag" else conversation.turn(line))
    except (ProviderError, FormatError) as error:
        raise Unreachable(str(error)) from None
    except ValueError as error:
        raise BadInput(str(error)) from None


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 - importing it gives `input` line editing
    stderr.print(_COMMANDS, style="dim")
    with suppress(EOFError):
        while True:
            yield input("> ")
    print()
