"""`trueloom chat`."""

from trueloom.cli.chat.command import chat

__all__ = ["chat"]
