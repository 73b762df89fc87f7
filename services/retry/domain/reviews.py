"""What a person can say of a turn, and which turns are kept whole for them to judge."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace

from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.domain.verdict import Review
from trueloom.runtime.context import Origin
from trueloom.runtime.errors import InvalidField

SUSPICIOUS = 0.2
"""The SQL function `retry.is_suspect` holds the same figure."""
_ALL_KEPT_AN_HOUR = 100


def reviewed(turn: LedgerTurn, review: Review | None) -> LedgerTurn:
    """The turn with a judgement of the whole of it, which its findings follow. None undoes it."""
    if review is Review.FALSE_ALARM and not turn.findings:
        raise InvalidField("review", "a turn with no findings cannot be a false alarm")
    if review is not None and review is turn.review:
        return turn
    correct = None if review is None else review is Review.RIGHT
    findings = tuple(replace(finding, correct=correct) for finding in turn.findings)
    return replace(turn, review=review, findings=findings)


def finding_reviewed(turn: LedgerTurn, index: int, correct: bool) -> LedgerTurn:
    """The turn with a judgement of one finding, and what follows from it for the whole."""
    if not 0 <= index < len(turn.findings):
        cause = f"{index} is not among the turn's {len(turn.findings)} findings"
        raise InvalidField("finding_index", cause)
    findings = list(turn.findings)
    findings[index] = replace(findings[index], correct=correct)
    review = None
    if any(finding.correct for finding in findings):
        review = Review.RIGHT
    elif all(finding.correct is False for finding in findings):
        review = Review.MISSED_FAULT if turn.review is Review.MISSED_FAULT else Review.FALSE_ALARM
    return replace(turn, review=review, findings=tuple(findings))


@dataclass(slots=True)
class Sampler:
    """Keeps a tenant's nth ordinary turn of an hour with a chance of 100 in n.

    So a trial keeps every turn, and a million turns an hour keep about a thousand.
    """

    keeps_activity: bool
    chance: random.Random
    _hour: int = 0
    _seen: Counter[str] = field(default_factory=Counter)

    def thinned(self, tenant: str, turn: LedgerTurn, seconds: float) -> LedgerTurn:
        """The turn, without its activity and signals unless it is one to keep whole."""
        if turn.activity and self.keeps_activity and not turn.private:
            answers_again = turn.origin is Origin.RETRY or turn.attempt > 1
            suspect = turn.findings or turn.suspicion >= SUSPICIOUS
            if suspect or answers_again or self._draw(tenant, int(seconds // 3600)):
                return replace(turn, activity=turn.activity.to_keep())
        return replace(turn, activity=None, signals={})

    def _draw(self, tenant: str, hour: int) -> bool:
        if hour != self._hour:
            self._hour, self._seen = hour, Counter()
        self._seen[tenant] += 1
        return self.chance.random() * self._seen[tenant] < _ALL_KEPT_AN_HOUR
