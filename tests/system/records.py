"""Some of every kind of thing that a tenant can store, and the calls that read it all back.

A writer puts `mark` in every text and returns the ids that the server chose. The ids that a caller
chooses are the same for every tenant, so a query that forgets the tenant meets another's rows.
"""

import json

from google.protobuf.json_format import MessageToDict

from tests.system.turns import begin, context
from trueloom.retry.domain.policy import LONGEST_RETENTION_DAYS

TURN = context("chat")
IN_SPACE = {"context": TURN, "space_id": "team"}
PARCEL_QUESTION = "Where has my parcel got to?"
DEPLOY_QUESTION = "When do we ship?"


def _write_retry(api, mark):
    policy = {
        "models": [{"name": f"{mark}-large", "cost": 3, "fit_for_private": True}],
        "cap": 5,
        "text_retention_days": LONGEST_RETENTION_DAYS,
        "verdict_retention_days": LONGEST_RETENTION_DAYS,
    }
    api.retry.UpdatePolicy(policy=policy)

    def report(turn, *findings):
        return api.retry.ReportTurn(
            context=turn,
            model=f"{mark}-small",
            task="support",
            assessment={"findings": findings, "sentinel_followed": True},
            action="ACTION_SUPPRESS" if findings else "ACTION_DELIVER",
            user_message=f"Look at {mark}.",
            reply=f"Où est {mark}? 🙂",
            metadata={"socket": mark},
        ).decision.ticket

    fault = {"slug": "narration", "end": 3, "evidence": mark, "coaching": mark, "retries": True}
    report(begin(api, report(context("rescued"), fault)))
    api.retry.ReviewTurn(conversation_id="rescued", turn_id="t1", correct=True)
    report(context("calm"))
    api.retry.EraseConversation(conversation_id="erased")
    pending, leased = report(context("hushed", private=True), fault), report(TURN, fault)
    api.retry.ReleaseLease(ticket_id=pending.id, lease_token=pending.lease_token)
    return {"ticket": leased.id, "lease": leased.lease_token}


def _write_tailor(api, mark):
    tool = {"name": "track_parcel", "description": f"Tracks a parcel for {mark}."}
    api.tailor.ImportTools(definitions=[json.dumps(tool)], server="post")
    api.tailor.ImportExamples(examples=[{"message": f"{mark} is late", "tools": ["track_parcel"]}])
    api.tailor.ImportRules(rules=[{"id": "refunds", "text": "Never refund a parcel."}])
    api.tailor.UpdateRule(id="refunds", text=f"Ask {mark} before refunding.", pinned=True)
    api.tailor.CreateLane(lane={"id": "post", "triggers": [mark], "tools": ["track_parcel"]})
    api.tailor.FitTurn(context=TURN, user_message=f"{PARCEL_QUESTION} It is for {mark}.")
    prayer = api.tailor.CreatePrayer(context=TURN, rule_id="refunds", reason=mark).prayer
    api.tailor.DecidePrayer(id=prayer.id, state="PRAYER_STATE_GRANTED", ruling=mark)
    api.tailor.EraseConversation(conversation_id="erased")
    return {"prayer": prayer.id}


def _write_recall(api, mark):
    def note(source, text, **options):
        new = {"text": f"{text}, says {mark}.", "source_id": source}
        return api.recall.CreateNote(**IN_SPACE, note=new, **options).receipt.note.id

    capabilities = {"items": [{"name": "calendar", "description": mark}]}
    api.recall.UpdateSpace(space_id="team", seed=f"The {mark} team.", capabilities=capabilities)
    ids = {"note": note("deploys", "Deploys are on Monday", commit=True)}
    text = f"Deploys are on Tuesday, says {mark}."
    api.recall.ReviseNote(context=TURN, note_id=ids["note"], text=text, reason=mark, commit=True)
    ids["held"] = note("lunch", "Lunch is at noon")
    note("tea", "Ana drinks thé 🙂", personal=True, commit=True)
    api.recall.EraseNote(note_id=note("erased", "This is to be forgotten"))
    api.recall.RecordAnswer(context=TURN, question=DEPLOY_QUESTION, note_id=ids["note"])
    api.recall.CreateManifestation(**IN_SPACE, groups=[{"title": mark, "note_ids": [ids["note"]]}])
    return ids


WRITERS = {"retry": _write_retry, "tailor": _write_tailor, "recall": _write_recall}

# Each read, and the field of its response that holds what is stored and not how it is worded.
_READS = [
    ("retry.GetPolicy", {}, "policy"),
    ("retry.ListTurns", {}, "turns"),
    ("retry.ListTickets", {}, "tickets"),
    ("retry.GetStats", {}, "pairs"),
    ("tailor.ListTools", {}, "tools"),
    ("tailor.ListRules", {}, "rules"),
    ("tailor.ListRuleRevisions", {"id": "refunds"}, "revisions"),
    ("tailor.ListLanes", {}, "lanes"),
    ("tailor.ListPrayers", {}, "prayers"),
    ("recall.ListSpaces", {}, "spaces"),
    ("recall.ListNotes", IN_SPACE, "notes"),
    ("recall.ExportNotes", {}, "records"),
    ("recall.GetManifestation", {"space_id": "team"}, "manifestation"),
]


def read_back(api, services=tuple(WRITERS)):
    """All that the API shows of a tenant's records, as JSON values by RPC."""
    return {
        rpc: MessageToDict(api.call(rpc, fields), preserving_proto_field_name=True)[kept]
        for rpc, fields, kept in _READS
        if rpc.partition(".")[0] in services
    }
