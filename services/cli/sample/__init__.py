"""`trueloom sample`."""

from trueloom.cli.sample.command import sample

__all__ = ["sample"]
