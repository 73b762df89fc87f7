import pytest

from tests.retry.backend import REFUND, reason
from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.operations.upkeep import apply_retention
from trueloom.retry.service import SCHEMA
from trueloom.runtime.postgres.connecting import DatabaseSettings
from trueloom.runtime.postgres.database import open_database


@pytest.fixture
async def forget(retry_server):
    settings = DatabaseSettings().at(retry_server.settings["database_url"])
    async with open_database(settings, SCHEMA) as database:
        yield lambda: apply_retention(database, RetryPolicy())


async def test_text_goes_after_30_days_and_verdicts_after_400(backend, let_pass, forget, query):
    backend.set_policy(retry_after_writes=True)
    ticket = backend.begin(backend.grant(assessment={"writes": [REFUND]}))
    backend.answer(ticket)
    backend.ReviewTurn(conversation_id="c", turn_id="t1", correct=True)
    backend.EraseConversation(conversation_id="erased")
    everything = (
        "SELECT t::text FROM retry.turns t WHERE {ours} UNION ALL "
        "SELECT t::text FROM retry.tickets t WHERE {ours}"
    )
    quoted = ("the port", "Which file", "8080.", "read_file", "config.yaml", "A-7")
    stats = backend.GetStats()

    let_pass("29 days")
    await forget()
    assert all(text in query(everything) for text in quoted)

    let_pass("2 days")
    await forget()
    assert not any(text in query(everything) for text in quoted)
    assert backend.GetStats() == stats
    assert backend.turn("t1").assessment.writes[0].name == "refund"

    let_pass("370 days")
    await forget()
    assert not query(everything)
    assert query("SELECT conversation_id FROM retry.conversations WHERE {ours}") == "erased"
    assert reason(backend.report("late", conversation="erased")) == "erased"


async def test_a_tenants_own_retention_is_used_for_more_than_one_batch(backend, forget, query):
    backend.set_policy(text_retention_days=1)
    backend.report("t1")
    query(
        """
        INSERT INTO retry.turns
        SELECT (jsonb_populate_record(t, jsonb_build_object(
            'turn_id', n::text, 'create_time', now() - interval '2 days'))).*
        FROM retry.turns t, generate_series(1, 1200) n WHERE {ours}
        """
    )
    await forget()

    assert query("SELECT turn_id FROM retry.turns WHERE {ours} AND reply IS NOT NULL") == "t1"


async def test_a_late_flag_does_not_give_old_text_a_new_life(backend, let_pass, forget):
    backend.report_fault("t1", context={"origin": "ORIGIN_CONTINUATION"})
    let_pass("29 days")
    ticket = backend.flag("t1").decision.ticket
    let_pass("2 days")
    assert backend.state_of(ticket) == "expired"
    await forget()

    assert not backend.GetTicket(ticket_id=ticket.id).ticket.nudge


async def test_a_conversation_goes_with_the_last_thing_that_is_known_of_it(
    backend, let_pass, forget, query
):
    backend.route(context={"conversation_id": "only routed"}, candidates=["small"])
    backend.report("t1")
    let_pass("300 days")
    ticket = backend.flag("t1").decision.ticket
    for days in (200, 300):
        let_pass(f"{days} days")
        assert backend.state_of(ticket) == "expired"
        await forget()

    assert not query("SELECT conversation_id FROM retry.conversations WHERE {ours}")
