"""Grants retries by the retry service's own rules, with its tickets kept in memory."""

import random
from datetime import UTC, datetime
from itertools import count

from cachetools import LRUCache

from trueloom.cli.gate.cases import Case
from trueloom.gate import Assessment, ToolOutcome
from trueloom.retry.domain.conversation import CAP_PERIOD, ConversationState
from trueloom.retry.domain.experience import Experience
from trueloom.retry.domain.grants import Grantor
from trueloom.retry.domain.reports import TurnReport, rule_on_report
from trueloom.retry.domain.ticket import Ticket
from trueloom.retry.domain.turn import LedgerFinding, LedgerTurn, WriteCall
from trueloom.retry.domain.verdict import Reason
from trueloom.retry.settings import RetrySettings

_CONVERSATIONS_REMEMBERED = 20_000


class LocalRetries:
    """The cap counts by the log's own times. Turns with none are all taken to be in one hour."""

    def __init__(self) -> None:
        settings = RetrySettings()
        self._grantor = Grantor(
            settings.default_policy(), settings.terms(), Experience(), random.Random(0)
        )
        self._granted = LRUCache[str, tuple[Ticket, ...]](_CONVERSATIONS_REMEMBERED)
        self._numbers = count()
        self._started = datetime.now(UTC)

    def decide(self, case: Case, assessment: Assessment) -> Reason:
        """For a turn that the gate wants retried, from a caller that cannot make a correction."""
        now = case.turn.time or self._started
        granted = self._granted.get(case.thread, ())
        near = tuple(ticket for ticket in granted if abs(ticket.create_time - now) <= CAP_PERIOD)
        turn = LedgerTurn(
            conversation_id=case.thread,
            turn_id=str(next(self._numbers)),
            private=case.private,
            findings=tuple(LedgerFinding(f.slug, f.retries) for f in assessment.findings),
            writes=tuple(
                WriteCall(call.id, call.name, call.outcome is ToolOutcome.SUCCEEDED)
                for call in assessment.writes
            ),
        )
        ruling = rule_on_report(TurnReport(turn), ConversationState(now, near), None, self._grantor)
        if ticket := ruling.decision.ticket:
            self._granted[case.thread] = (*near, ticket)
        return ruling.decision.reason
