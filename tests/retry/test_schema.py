import pytest

from tests.retry.backend import state

PAIRS = {
    "tenant": "text",
    "conversation_id": "text",
    "ticket_id": "text",
    "state": "text",
    "auto_retry": "bool",
    "flagged": "bool",
    "private": "bool",
    "task": "text",
    "first_turn_id": "text",
    "first_model": "text",
    "first_slugs": "_text",
    "first_reply": "text",
    "first_time": "timestamptz",
    "retry_turn_id": "text",
    "retry_model": "text",
    "retry_reply": "text",
    "retry_time": "timestamptz",
    "rescued": "bool",
    "correction": "bool",
}


def test_the_public_view_keeps_its_columns(query):
    columns = query(
        """
        SELECT column_name, udt_name FROM information_schema.columns
        WHERE (table_schema, table_name) = ('retry', 'pairs') ORDER BY ordinal_position
        """
    )
    assert [tuple(line.split("|")) for line in columns.splitlines()] == list(PAIRS.items())


@pytest.mark.parametrize("table", ["turns", "tickets"])
def test_a_running_replica_is_unharmed_when_a_newer_release_adds_a_column(backend, query, table):
    def retry(conversation):
        ticket = backend.begin(backend.grant(conversation=conversation))
        backend.answer(ticket)
        return state(backend.ListTickets(conversation_id=conversation).tickets[0])

    retry("before")
    query(f"ALTER TABLE retry.{table} ADD COLUMN newer text")
    try:
        assert retry("after") == "completed"
    finally:
        query(f"ALTER TABLE retry.{table} DROP COLUMN newer")
