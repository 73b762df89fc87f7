"""Holds what callers were told against what the database has. Each check yields what it finds."""

import subprocess
from collections import Counter
from dataclasses import dataclass

from tests.soak.history import WORD
from tests.support.databases import psql

CAP = 2


@dataclass(frozen=True)
class Stored:
    words: set  # From a dump of every table, so that no derived copy is overlooked.
    tickets: list  # (tenant, id, conversation, automatic, the request that began it)
    retries: list  # (tenant, conversation, the turn that it answers, its own turn)

    @classmethod
    def read(cls, cluster, url):
        def rows(query):
            return [tuple(line.split("|")) for line in psql(cluster, url, query).splitlines()]

        dump = subprocess.check_output([cluster.bin / "pg_dump", "--data-only", url], text=True)
        return cls(
            set(WORD.findall(dump)),
            rows("SELECT tenant, id, conversation_id, automatic, begin_id FROM retry.tickets"),
            rows(
                "SELECT DISTINCT tenant, conversation_id, auto_retry_of, turn_id FROM retry.turns "
                "WHERE auto_retry_of IS NOT NULL"
            ),
        )


def no_acknowledged_write_is_lost(history, stored):
    for word in history.acknowledged - stored.words:
        if not history.was_erased(word):
            yield f"{word} of {history.owners[word]} was acknowledged and is gone"
    begun_by = {row[1]: row[4] for row in stored.tickets if row[0] == history.tenant}
    told = [(ticket, None) for ticket in history.leases] + history.begins
    for ticket, request in told:
        kept = ticket.id in begun_by and request in (None, begun_by[ticket.id])
        if not kept and ticket.conversation_id not in history.erased_at:
            yield f"the ticket {ticket.id}, or its beginning, was acknowledged and is gone"


def no_erased_word_is_back(history, stored):
    for word in stored.words & history.owners.keys():
        if history.was_erased(word):
            yield f"{word} of {history.owners[word]} was erased and is in the database"


def no_retry_is_answered_twice(history, stored):
    begun = [(ticket.conversation_id, ticket.turn_id) for ticket, _ in history.begins]
    answered = [row[1:3] for row in stored.retries if row[0] == history.tenant]
    for turn in _more_than(1, begun) | _more_than(1, answered):
        yield f"the turn {turn} was retried twice"


def no_cap_is_broken(history, stored):
    told = {ticket.id: ticket.conversation_id for ticket in history.grants}.values()
    kept = [row[2] for row in stored.tickets if (row[0], row[3]) == (history.tenant, "t")]
    for conversation in _more_than(CAP, told) | _more_than(CAP, kept):
        yield f"{conversation} got more than {CAP} automatic retries"


def no_caller_saw_a_fault(history, _):
    yield from history.faults


CHECKS = (
    no_acknowledged_write_is_lost,
    no_erased_word_is_back,
    no_retry_is_answered_twice,
    no_cap_is_broken,
    no_caller_saw_a_fault,
)


def _more_than(most, items):
    return {item for item, count in Counter(items).items() if count > most}
