"""The form that built-in checks and a user's own share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from trueloom.formats.tools import Tool
from trueloom.gate.evidence.abilities import ability_of
from trueloom.gate.evidence.actions import PASSIVE
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.view import Evidence, reading_of
from trueloom.gate.turn import Finding, Policy

MOST_FINDINGS = 20
"""A check's findings past this many say nothing new, and would only swell the verdict."""


@dataclass(frozen=True, slots=True)
class Check:
    """A function from a turn's evidence to findings. It must be pure and quick."""

    slug: str
    run: Callable[[Evidence], Iterable[Finding]]
    description: str = ""
    policy: Policy = Policy.RETRY
    """What its findings lead to unless the settings or the turn say otherwise."""


def only_reads(tool: Tool) -> bool:
    """Whether no call of the tool can change anything. A tool that is not understood may write."""
    actions = ability_of(tool).actions
    return bool(actions) and actions <= PASSIVE


def built_in(
    slug: str,
    find: Callable[[Reading], Iterable[Finding]],
    description: str,
    policy: Policy = Policy.RETRY,
) -> Check:
    """A check that works from the whole reading of a turn, which is not public."""
    return Check(slug, lambda evidence: find(reading_of(evidence)), description, policy)
