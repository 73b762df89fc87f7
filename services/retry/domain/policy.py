"""One tenant's rules for retries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from trueloom.runtime.errors import InvalidField, LimitExceeded
from trueloom.runtime.fields import checked_id

HIGHEST_CAP = 100
LONGEST_RETENTION_DAYS = 36_500
MOST_MODELS = 100

_RANGES = {
    "cap": (0, HIGHEST_CAP),
    "cost_weight": (0, 1),
    "text_retention_days": (1, LONGEST_RETENTION_DAYS),
    "verdict_retention_days": (1, LONGEST_RETENTION_DAYS),
}


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    cost: float = 0.0
    fit_for_private: bool = False


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    models: tuple[Model, ...] = ()
    auto_retry: bool = True
    cap: int = 2
    retry_after_writes: bool = False
    cost_weight: float = 0.0
    text_retention_days: int = 30
    verdict_retention_days: int = 400

    def overridden(self, overrides: Mapping[str, Any]) -> "RetryPolicy":
        """These defaults under a tenant's choices, which cannot undo the operator's kill switch."""
        policy = replace(self, **overrides)
        return policy if self.auto_retry else replace(policy, auto_retry=False)

    def eligible(self, *, private: bool, candidates: Sequence[str] = ()) -> list[Model]:
        """The candidates, or else our own models, that may take a turn."""
        known = {model.name: model for model in self.models}
        # An unknown price is not a zero price.
        dearest = max((model.cost for model in self.models), default=0.0)
        names = dict.fromkeys(candidates or known)
        models = [known.get(name) or Model(name, dearest) for name in names]
        if private and self.models:
            return [model for model in models if model.fit_for_private]
        return models

    def has_no_model_for(self, *, private: bool) -> bool:
        """With no models at all the backend chooses, so only a list can rule a turn out."""
        return bool(self.models) and not self.eligible(private=private)


def check_overrides(overrides: Mapping[str, Any]) -> None:
    for name, (lowest, highest) in _RANGES.items():
        if name in overrides and not lowest <= overrides[name] <= highest:
            cause = f"must be from {lowest} to {highest:,}, not {overrides[name]}"
            raise InvalidField(f"policy.{name}", cause)
    _check_models(overrides.get("models", ()))


def _check_models(models: Sequence[Model]) -> None:
    if len(models) > MOST_MODELS:
        raise LimitExceeded("policy.models", len(models), MOST_MODELS, "models")
    for index, model in enumerate(models):
        field = f"policy.models[{index}]"
        checked_id(f"{field}.name", model.name)
        if any(earlier.name == model.name for earlier in models[:index]):
            raise InvalidField(f"{field}.name", f"{model.name!r} is listed twice")
        if not 0 <= model.cost < math.inf:
            raise InvalidField(f"{field}.cost", f"must be zero or more, not {model.cost}")
