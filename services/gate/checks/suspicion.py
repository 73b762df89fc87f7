"""What a detector makes of a turn, as far as the checks need to know."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trueloom.gate.checks.full_evidence import FullEvidence


@dataclass(frozen=True, slots=True)
class Suspicion:
    score: float = 0.0
    signals: Mapping[str, float] = field(default_factory=dict)
    flags: bool = False
    """It is high enough to be worth a finding, and no refusal stands."""
    acts: bool = False
    """It is high enough to be worth a retry."""
    trusts: bool = False
    """It is so low that a built-in finding is likelier a false alarm."""
    reasons: tuple[str, ...] = ()
    """The strongest signals, in plain words."""


Weigh = Callable[["FullEvidence"], Suspicion]
