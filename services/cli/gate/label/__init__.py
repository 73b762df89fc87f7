"""`trueloom gate label`."""

from trueloom.cli.gate.label.command import label

__all__ = ["label"]
