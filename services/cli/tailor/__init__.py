"""The `trueloom tailor` commands."""

from trueloom.cli.tailor.commands import app

__all__ = ["app"]
