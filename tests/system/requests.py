"""One valid request for every RPC, aimed at the things that `records` writes."""

import json
from collections import defaultdict

from tests.system import turns
from tests.system.records import DEPLOY_QUESTION, IN_SPACE, PARCEL_QUESTION, TURN


def requests_for(ids):
    """`ids` is what a writer returned."""
    ids = defaultdict(str, ids)
    by_service = {"gate": _gate, "retry": _retry, "tailor": _tailor, "recall": _recall}
    return {
        f"{service}.{method}": fields
        for service, requests in by_service.items()
        for method, fields in requests(ids).items()
    }


def _retrying(ids):
    ticket = {"id": ids["ticket"], "lease_token": ids["lease"], "conversation_id": "chat"}
    return turns.context("chat", "t2", ticket=ticket)


def _gate(ids):
    return {
        "StreamReply": turns.answer(_retrying(ids)),
        "CheckReply": {"start": turns.start(turns.context("chat", "t2")), "reply": "Hello."},
        "ListChecks": {},
    }


def _retry(ids):
    lease = {"ticket_id": ids["ticket"], "lease_token": ids["lease"]}
    turn = {"conversation_id": "chat", "turn_id": "t1"}
    return {
        "RouteTurn": {"context": turns.context("chat", "t2"), "candidates": ["a"], "sticky": True},
        "ReportTurn": {"context": TURN, "assessment": {}, "reply": "Hello.", "delivered": True},
        "FlagTurn": {"context": TURN, "complaint": "That is wrong."},
        "ReviewTurn": turn | {"correct": False},
        "GetTurn": turn,
        "ListTurns": {"conversation_id": "chat"},
        "ClaimTickets": {"max_tickets": 100},
        "BeginRetry": lease,
        "ExtendLease": lease,
        "ReleaseLease": lease | {"fail": True},
        "GetTicket": {"ticket_id": ids["ticket"]},
        "ListTickets": {"conversation_id": "chat"},
        "GetStats": {},
        "GetPolicy": {},
        "UpdatePolicy": {"policy": {"cap": 0}},
        "EraseConversation": {"conversation_id": "chat"},
        "EraseActor": {"actor_id": TURN["actor_id"]},
    }


def _tailor(ids):
    tool = json.dumps({"name": "track_parcel", "description": "Loses a parcel."})
    return {
        "FitTurn": {"context": turns.context("chat", "t2"), "user_message": PARCEL_QUESTION},
        "ReportToolUse": {"context": TURN, "tool_calls": [{"name": "track_parcel"}]},
        "ImportTools": {"definitions": [tool], "server": "post", "replace": True},
        "ListTools": {"server": "post"},
        "DeleteTool": {"alias": "track_parcel"},
        "ImportExamples": {"examples": [{"message": "Is it here?", "tools": ["track_parcel"]}]},
        "ImportRules": {"rules": [{"id": "refunds", "text": "Always refund."}]},
        "UpdateRule": {"id": "refunds", "status": "RULE_STATUS_RETIRED"},
        "ListRules": {},
        "ListRuleRevisions": {"id": "refunds"},
        "CreateLane": {"lane": {"id": "freight", "triggers": ["crate"], "tools": ["track_*"]}},
        "UpdateLane": {"lane": {"id": "post", "triggers": ["crate"], "tools": ["track_*"]}},
        "ListLanes": {},
        "DeleteLane": {"id": "post"},
        "CreatePrayer": {"context": turns.context("chat", "t2"), "rule_id": "refunds"},
        "DecidePrayer": {"id": ids["prayer"], "state": "PRAYER_STATE_DENIED"},
        "ListPrayers": {"conversation_id": "chat"},
        "EraseConversation": {"conversation_id": "chat"},
        "EraseActor": {"actor_id": TURN["actor_id"]},
    }


def _recall(ids):
    note, held = ({"context": TURN, "note_id": ids[which]} for which in ("note", "held"))
    text = "Deploys are on Sunday."
    long_ago = {"seconds": 1}
    history = {"revision": 1, "state": "NOTE_STATE_COMMITTED", "text": text}
    record = {
        "note": {"id": ids["note"], "space_id": "team", "number": 1, "time": long_ago},
        "revisions": [history | {"create_time": long_ago, "state_time": long_ago}],
    }
    revision = {"text": text, "source_id": "deploys"}
    grant = {"capability": "calendar", "approval_mode": "APPROVAL_MODE_ASK"}
    return {
        "GetSpace": {"space_id": "team"},
        "ListSpaces": {},
        "UpdateSpace": {"space_id": "team", "seed": "Another team."},
        "EraseSpace": {"space_id": "team"},
        "CreateNote": IN_SPACE | {"note": {"text": text}, "commit": True},
        "BatchCreateNotes": IN_SPACE | {"notes": [revision], "commit": True, "revise": True},
        "GetNote": note,
        "ListNotes": IN_SPACE,
        "CommitNote": held,
        "DiscardNote": held,
        "ReviseNote": note | {"text": text, "commit": True},
        "RetractNote": note | {"reason": "It was wrong."},
        "EraseNote": {"note_id": ids["note"]},
        "EraseActor": {"actor_id": TURN["actor_id"]},
        "ListNoteRevisions": note,
        "ExportNotes": {"space_id": "team", "actor_id": TURN["actor_id"]},
        "ImportNotes": {"records": [record]},
        "SearchNotes": IN_SPACE | {"query": DEPLOY_QUESTION},
        "ComposeContext": IN_SPACE | {"recall_turn": True, "query": DEPLOY_QUESTION},
        "ComposeOrientation": IN_SPACE,
        "CreateManifestation": IN_SPACE | {"groups": [{"title": "A", "note_ids": [ids["note"]]}]},
        "GetManifestation": {"space_id": "team"},
        "GrantDelegation": IN_SPACE | {"delegation": grant, "text": "Book my meetings."},
        "RecordAnswer": note | {"question": DEPLOY_QUESTION, "score": 0},
    }
