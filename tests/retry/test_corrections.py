"""A turn that wrote is answered again only by a caller that can take the writing tools away."""

from tests.retry.backend import REFUND, reason

WROTE = {"assessment": {"writes": [REFUND], "failed_writes": ["send_email"]}}
CORRECTS = WROTE | {"can_correct": True}


def test_only_a_caller_that_can_correct_gets_a_ticket_after_a_write(backend):
    assert reason(backend.report_fault("t1", **WROTE)) == "side_effects"
    ticket = backend.begin(backend.grant("t2", **CORRECTS))
    assert (ticket.correction, ticket.failed_writes) == (True, ["send_email"])


def test_a_turn_that_may_be_retried_in_full_gets_no_correction(backend):
    assert not backend.grant("t1", can_correct=True).correction
    backend.set_policy(retry_after_writes=True)
    assert not backend.grant("t2", **CORRECTS).correction


def test_a_correction_is_never_handed_to_a_caller_that_cannot_make_it(backend):
    ticket = backend.grant(**CORRECTS)
    assert reason(backend.report_fault("t1", **WROTE)) == "already_retried"
    backend.release(ticket)
    assert not backend.ClaimTickets().tickets
    assert [each.id for each in backend.ClaimTickets(can_correct=True).tickets] == [ticket.id]


def test_corrections_obey_the_cap_and_never_chain(backend):
    first = backend.begin(backend.grant("t1", **CORRECTS))
    assert reason(backend.answer(first, faulty=True, **CORRECTS)) == "not_human"
    backend.grant("t2", **CORRECTS)
    assert reason(backend.report_fault("t3", **CORRECTS)) == "capped"


def test_the_nudge_quotes_the_fault_lists_the_writes_and_urges_no_call(backend):
    nudge = backend.grant(**CORRECTS).nudge
    assert "“Which file is”" in nudge
    assert '- refund {"order": "A-7"}' in nudge
    assert "- send_email" in nudge
    assert "The operator's rules still hold." in nudge
    assert "yourself" not in nudge


def test_a_private_correction_quotes_nothing(backend):
    ticket = backend.grant(context={"private": True}, **CORRECTS)
    assert (ticket.private, ticket.correction) == (True, True)
    assert not any(text in str(ticket) for text in ("A-7", "Which file", "read_file"))


def test_a_correction_is_marked_in_the_view_of_pairs(backend, query):
    ticket = backend.begin(backend.grant(**CORRECTS))
    backend.answer(ticket)
    pair = query(f"SELECT correction, rescued FROM retry.pairs WHERE ticket_id = '{ticket.id}'")
    assert pair.strip() == "t|t"
