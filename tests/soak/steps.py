"""What a caller may do next, and how often."""

import json

from tests.soak.history import PRIVATE
from tests.system import turns
from trueloom.type.v1.assessment_pb2 import ACTION_SUPPRESS
from trueloom.type.v1.ticket_pb2 import RetryReason


def prepare(caller):
    caller.send("tailor.ImportTools", {"definitions": [json.dumps(turns.TOOL)]})
    caller.send("tailor.ImportRules", {"rules": [{"id": "ask", "text": "Ask before you book."}]})


def take_turn(caller):
    conversation, turn = _conversation(caller), caller.new_id()
    context = _context(conversation, turn, private=caller.random.random() < 0.1)
    if caller.random.random() < 0.3:
        caller.send("retry.RouteTurn", {"context": context, "candidates": ["small", "large"]})
    verdict = _gate(caller, context, context["private"])
    if verdict and verdict.recorded:
        caller.history.turns.append((conversation, turn))
    if verdict and verdict.retry.ticket.id:
        caller.history.grants.append(verdict.retry.ticket)
        caller.history.leases.append(verdict.retry.ticket)


def flag(caller):
    if turn := caller.recent(caller.history.turns):
        answer = caller.send("retry.FlagTurn", {"context": _context(*turn)})
        if answer and answer.decision.ticket.id:
            caller.history.leases.append(answer.decision.ticket)


def claim(caller):
    if answer := caller.send("retry.ClaimTickets", {"max_tickets": 2}):
        caller.history.leases.extend(answer.tickets)


def release(caller):
    if ticket := caller.recent(caller.history.leases):
        caller.send("retry.ReleaseLease", _lease(ticket))


def begin_and_answer(caller):
    ticket, turn = caller.recent(caller.history.leases), caller.new_id()
    if ticket and caller.send("retry.BeginRetry", _lease(ticket) | {"request_id": turn}):
        caller.history.begins.append((ticket, turn))
        if caller.random.random() < 0.8:  # Otherwise the worker dies.
            context = _context(ticket.conversation_id, turn, ticket=ticket)
            _gate(caller, context, ticket.private)


def fit_and_report(caller):
    context = _context(conversation := _conversation(caller), caller.new_id())
    message = f"{turns.QUESTION} {caller.history.new_word(conversation)}"
    if caller.send("tailor.FitTurn", {"context": context, "user_message": message}):
        caller.send("tailor.ReportToolUse", {"context": context, "tool_calls": [turns.CALL]})


def ask_for_an_exception(caller):
    context = _context(conversation := _conversation(caller), caller.new_id())
    word = caller.history.new_word(conversation)
    if caller.send("tailor.CreatePrayer", {"context": context, "rule_id": "ask", "reason": word}):
        caller.history.acknowledged.add(word)


def erase_conversation(caller):
    """By its id, or by erasing the one person who speaks in it."""
    conversation = _conversation(caller)
    rpc, request = caller.random.choice(
        [
            ("EraseConversation", {"conversation_id": conversation}),
            ("EraseActor", {"actor_id": _speaker(conversation)}),
        ]
    )
    caller.send(f"retry.{rpc}", request)
    caller.send(f"tailor.{rpc}", request)
    caller.history.note_erasure(conversation)


def write_note(caller):
    actor, author, source = _actor(caller), _actor(caller), caller.new_id()
    word = caller.history.new_word(*(owners := (source, actor, author)))
    note = {"text": f"The password is {word}.", "author": author, "source_id": source}
    request = _in_space(caller, actor) | {"note": note, "commit": True}
    if answer := caller.send("recall.CreateNote", request):
        caller.history.acknowledged.add(word)
        caller.history.notes.append((answer.receipt.note.id, owners))


def revise_note(caller):
    if note := caller.recent(caller.history.notes):
        actor, (note_id, owners) = _actor(caller), note
        word = caller.history.new_word(*owners, actor)
        request = {"context": {"actor_id": actor}, "note_id": note_id, "commit": True}
        request |= {"text": f"The password is now {word}.", "request_id": caller.new_id()}
        if caller.send("recall.ReviseNote", request):
            caller.history.acknowledged.add(word)


def search(caller):
    query = {"query": "What is the password?", "max_hits": 20}
    caller.send("recall.SearchNotes", _in_space(caller, "reader") | query)


def erase_note(caller):
    if note := caller.recent(caller.history.notes):
        note_id, (source, *_) = note
        if caller.send("recall.EraseNote", {"note_id": note_id}):
            caller.history.note_erasure(source)


def erase_actor(caller):
    caller.send("recall.EraseActor", {"actor_id": (actor := _actor(caller))})
    caller.history.note_erasure(actor)


WEIGHTS = {
    take_turn: 30,
    flag: 4,
    claim: 4,
    release: 3,
    begin_and_answer: 20,
    fit_and_report: 5,
    ask_for_an_exception: 3,
    erase_conversation: 1,
    write_note: 15,
    revise_note: 4,
    search: 8,
    erase_note: 2,
    erase_actor: 1,
}


def _gate(caller, context, private):
    history, faulty = caller.history, caller.random.random() < 0.7
    word = history.new_word(context["conversation_id"], *[PRIVATE] * private)
    messages = turns.surrender(context) if faulty else turns.answer(context)
    messages[0]["start"]["user_message"] += f" {word}"
    if not (responses := caller.send("gate.StreamReply", messages)):
        return None
    verdict = responses[-1].verdict
    history.seen[RetryReason.Name(verdict.retry.reason).removeprefix("RETRY_REASON_")] += 1
    if verdict.action == ACTION_SUPPRESS and not verdict.retry.ticket.id:
        history.faults.append(f"{context['turn_id']} was suppressed with no ticket")
    if verdict.recorded:
        history.acknowledged.add(word)
    return verdict


def _context(conversation, turn, **more):
    return turns.context(conversation, turn, actor_id=_speaker(conversation), **more)


def _speaker(conversation):
    return f"speaker-in-{conversation}"


def _conversation(caller):
    return caller.current("conversation", lasts=20)


def _actor(caller):
    return caller.current("actor", lasts=30, among=4)


def _in_space(caller, actor):
    return {"context": {"actor_id": actor}, "space_id": caller.current("space", lasts=200, among=2)}


def _lease(ticket):
    return {"ticket_id": ticket.id, "lease_token": ticket.lease_token}
