"""`trueloom demo`: scripted turns through a real, throwaway suite."""

from trueloom.cli.demo.command import demo

__all__ = ["demo"]
