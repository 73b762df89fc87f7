"""A turn to fit, and how it was fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from trueloom.runtime.context import TurnContext
from trueloom.tailor.domain.catalogue import AllowList, CatalogueTool
from trueloom.tailor.domain.message.parts import HistoryMessage
from trueloom.tailor.domain.model_tier import ModelOutcome
from trueloom.tailor.domain.routing import Tier
from trueloom.tailor.domain.rules import Prayer
from trueloom.tailor.domain.sermon import ChosenRule
from trueloom.tailor.domain.tenant_index import Revisions


@dataclass(frozen=True, slots=True)
class FitRequest:
    context: TurnContext
    message: str
    history: Sequence[HistoryMessage] = ()
    offered_tools: frozenset[str] = frozenset()
    allow_list: AllowList | None = None
    max_tools: int | None = None
    abstain: bool = True
    sticky: bool = False
    sentinel: bool = True
    sentinel_compliance: float = 1.0


@dataclass(frozen=True, slots=True)
class StoredState:
    """What the database knows of a tenant, and of one conversation, as a turn begins."""

    revisions: Revisions = Revisions()  # noqa: RUF009 - frozen, so safe to share
    granted: tuple[Prayer, ...] = ()
    earlier_tools: tuple[str, ...] = ()
    private_history: bool = False
    """It had a private turn, or an erasure has left nothing to say that it had none."""


class Skip(StrEnum):
    EMBEDDER_UNAVAILABLE = "embedder_unavailable"
    EMBEDDER_PRIVATE = "embedder_private"
    MODEL_PRIVATE = "model_private"
    MODEL_TIMEOUT = "model_timeout"
    MODEL_UNAVAILABLE = "model_unavailable"
    MODEL_INVALID = "model_invalid"


MODEL_SKIPS = {
    ModelOutcome.PRIVATE: Skip.MODEL_PRIVATE,
    ModelOutcome.TIMEOUT: Skip.MODEL_TIMEOUT,
    ModelOutcome.UNAVAILABLE: Skip.MODEL_UNAVAILABLE,
    ModelOutcome.RATE_LIMITED: Skip.MODEL_UNAVAILABLE,
    ModelOutcome.INVALID: Skip.MODEL_INVALID,
}


@dataclass(frozen=True, slots=True)
class RoutedTool:
    entry: CatalogueTool
    rank: int
    tier: Tier
    reason: str


@dataclass(frozen=True, slots=True)
class Fit:
    tools: Sequence[RoutedTool]
    sermon: Sequence[ChosenRule]
    granted: Sequence[Prayer]
    stable_prompt: str
    turn_prompt: str
    tier: Tier
    intent: str
    lanes: Sequence[str]
    model_outcome: ModelOutcome | None
    skipped: Sequence[Skip]
