"""The form that built-in checks and a user's own share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from trueloom.formats.tools import Tool
from trueloom.gate.checks.evidence import Evidence, seen_in
from trueloom.gate.checks.seen import Seen
from trueloom.gate.facts.effects import ability_of
from trueloom.gate.turn import Finding, Policy
from trueloom.gate.vocabulary.actions import Terms


@dataclass(frozen=True, slots=True)
class Check:
    """A function from a turn's evidence to findings. It must be pure and quick."""

    slug: str
    run: Callable[[Evidence], Iterable[Finding]]
    description: str = ""
    policy: Policy = Policy.RETRY
    """What its findings lead to unless the settings or the turn say otherwise."""
    _as_shipped: Policy | None = field(default=None, repr=False, kw_only=True)


def built_in(
    slug: str, run: Callable[[Seen], Iterable[Finding]], description: str, policy: Policy
) -> Check:
    return Check(slug, lambda given: run(seen_in(given)), description, policy, _as_shipped=policy)


def is_as_shipped(check: Check) -> bool:
    """Whether nobody has set its policy, so that each of its rules keeps its own."""
    return check._as_shipped is check.policy


def only_reads(tool: Tool) -> bool:
    """Whether no call of the tool can change anything. A tool that is not understood may write."""
    return not ability_of(tool, Terms()).effect.writes
