"""Rules, and prayers for exceptions to them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

LONGEST_RULE_BYTES = 64 * 1024
LONGEST_PRAYER_BYTES = 4 * 1024


class RuleStatus(StrEnum):
    DRAFT = "draft"
    ACTIVE = "active"
    RETIRED = "retired"


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    text: str
    status: RuleStatus = RuleStatus.ACTIVE
    pinned: bool = False
    version: int = 0
    updated_at: datetime | None = None

    def says_the_same_as(self, other: "Rule") -> bool:
        return (self.text, self.status, self.pinned) == (other.text, other.status, other.pinned)


@dataclass(frozen=True, slots=True)
class RuleChange:
    """None leaves a field as it is."""

    text: str | None = None
    status: RuleStatus | None = None
    pinned: bool | None = None

    def applied_to(self, rule: Rule) -> Rule:
        pinned = rule.pinned if self.pinned is None else self.pinned
        return Rule(rule.id, self.text or rule.text, self.status or rule.status, pinned)


class PrayerState(StrEnum):
    PENDING = "pending"
    GRANTED = "granted"
    DENIED = "denied"


@dataclass(frozen=True, slots=True)
class Prayer:
    id: str
    conversation_id: str
    turn_id: str
    actor_id: str
    rule_id: str
    reason: str
    state: PrayerState
    ruling: str
    created_at: datetime
    decided_at: datetime | None
