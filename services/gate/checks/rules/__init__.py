"""The built-in rules. Importing a module adds its rules to `RULES`."""

from trueloom.gate.checks.rule import RULES
from trueloom.gate.checks.rules import (  # noqa: F401
    claims,
    deflection,
    failures,
    files,
    narration,
    surrender,
    tests,
    values,
)

__all__ = ["RULES"]
