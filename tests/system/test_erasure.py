"""Two people use every service, and one of them is erased."""

import json
import re
import subprocess

import grpc
import pytest

from tests.retry.backend import Backend
from tests.support.processes import trueloom
from tests.system.api import Api
from tests.tailor.desk import RULES, Desk
from trueloom.client import Client, IncompleteErasure

PLACES = (
    "message", "reply", "arguments", "result", "coaching", "evidence", "fallback", "metadata",
    "retried", "complaint", "waiting", "asked", "example", "prayer", "ruling", "personal",
    "shared", "held", "question",
)  # fmt: skip


def words_of(person):
    """One word for each place that keeps text. Each is its own stem."""
    return {place: f"{person}{place}x" for place in PLACES}


def use_retry(backend, person):
    word, who = words_of(person), {"actor_id": person}
    call = {"name": "refund", "arguments": json.dumps(word["arguments"]), "result": word["result"]}
    finding = {"slug": "narration", "retries": True}
    finding |= {"evidence": word["evidence"], "coaching": word["coaching"]}
    ticket = backend.grant(
        f"{person}-1",
        conversation="together",
        context=who,
        user_message=word["message"],
        reply=word["reply"],
        metadata={"note": word["metadata"]},
        assessment={"findings": [finding]},
        activity={"calls": [call]},
    )
    backend.answer(backend.begin(ticket), f"{person}-retry", reply=word["retried"])
    backend.ReviewTurn(conversation_id="together", turn_id=f"{person}-1", review="REVIEW_RIGHT")
    backend.report("flagged", conversation=person, context=who, reply=word["waiting"])
    backend.flag("flagged", conversation=person, complaint=word["complaint"])
    blocked = {"blocked": True, "fallback": word["fallback"]}
    backend.report_fault("blocked", conversation=f"{person}-2", context=who, **blocked)


def use_tailor(desk, person):
    word = words_of(person)
    first, second = (
        {"conversation_id": "together", "turn_id": f"{person}-{n}", "actor_id": person}
        for n in (1, 2)
    )
    desk.play(word["asked"], context=first)
    assert desk.play(word["example"], "get_weather", context=second).example_added
    prayer = desk.CreatePrayer(context=first, rule_id="refunds", reason=word["prayer"]).prayer
    desk.DecidePrayer(id=prayer.id, state="PRAYER_STATE_GRANTED", ruling=word["ruling"])


def use_recall(recall, person):
    word, where = words_of(person), {"context": {"actor_id": person}, "space_id": "team"}
    recall.CreateNote(**where, note={"text": word["personal"]}, personal=True, commit=True)
    recall.CreateNote(**where, note={"text": word["shared"], "source_id": person}, commit=True)
    recall.CreateNote(**where, note={"text": word["held"]})
    recall.RecordAnswer(**where, question=word["question"], source_id=person)


@pytest.fixture
def dump(cluster, suite):
    def dump():
        command = [cluster.bin / "pg_dump", suite.settings["database_url"]]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return dump


def found(person, text):
    return {place for place, word in words_of(person).items() if word in text}


def test_a_dump_holds_no_word_of_the_erased_and_every_word_of_the_other(suite, tenant, dump):
    with (
        grpc.insecure_channel(suite.address) as channel,
        Api.at(suite.address, tenant.admin) as api,
    ):
        desk = Desk(channel, tenant)
        desk.stock()
        desk.ImportRules(rules=RULES)
        for person in ("ana", "ben"):
            use_retry(Backend(channel, tenant), person)
            use_tailor(desk, person)
            use_recall(api.recall, person)
    assert found("ana", dump()) == set(PLACES)

    command = ("erase", "--actor", "ana", "--server", suite.address, "--json")
    assert trueloom(*command, key=tenant.key()).returncode == 2
    erased = trueloom(*command, stdin="y\n", key=tenant.key())

    assert erased.rows() == [
        {"service": "retry", "erased_turns": 4, "cancelled_tickets": 2},
        {"service": "tailor", "erased_turns": 2, "erased_prayers": 1}
        | {"erased_examples": 1, "erased_lanes": 0},
        {"service": "recall", "erased_notes": 3},
    ]
    after = dump()
    assert (found("ana", after), found("ben", after)) == (set(), set(PLACES))


def test_the_command_names_a_service_that_did_not_confirm(suite, retry_server, tenant):
    command = ("erase", "--actor", "ana", "--yes", "--server", suite.address, "--recall", "off")
    result = trueloom(*command, "--tailor", retry_server.address, key=tenant.key())
    assert result.returncode == 3
    assert result.stdout == "retry: erased turns 0, cancelled tickets 0\n"
    assert "not erased from tailor." in result.stderr


async def test_the_client_erases_where_it_can_and_is_safe_to_repeat(suite, retry_server, tenant):
    with Api.at(suite.address, tenant.admin) as api:
        use_recall(api.recall, "cy")
    async with Client(suite.address, key=tenant.key(), tailor=retry_server.address) as loom:
        with pytest.raises(IncompleteErasure, match=re.escape("tailor (UNIMPLEMENTED")) as caught:
            await loom.erase_actor("cy")
    assert caught.value.erased["recall"] == {"erased_notes": 3}
    async with Client(suite.address, key=tenant.key(), retry=False) as loom:
        erased = await loom.erase_actor("cy")
    assert (list(erased), erased["recall"]) == (["tailor", "recall"], {"erased_notes": 0})
