import json
import subprocess
import sys

import grpc
import pytest

from tests.recall.memory import Memory
from tests.support.databases import new_database, psql
from tests.support.processes import Server, environment, trueloom
from tests.support.tenants import new_tenant
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub

NOTES = [
    {
        "space": "home",
        "id": 1,
        "text": "The boiler was serviced",
        "speaker": "Ann",
        "at": "3 May 2024",
    },
    {"space": "home", "id": "b", "text": "Call 555 0100", "thread": "t"},
    {"space": "home", "text": "Bins go out on Monday"},
    {"space": "home", "text": "Bins go out on Monday"},
]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def recall(recall_server, tenant):
    def run(*arguments, rows=(), tenant=tenant):
        where = {"server": recall_server.address, "key": tenant.key()}
        return trueloom("recall", *arguments, stdin=lines(rows), **where)

    return run


def test_import_twice_then_teach_and_ask(recall):
    assert recall("import", "-", rows=NOTES).stdout == "4 notes: 4 recorded.\n"
    assert recall("import", "-", rows=NOTES).stdout == "4 notes: 4 already there.\n"
    question = {"space": "home", "question": "Who fixes the boiler?"}
    taught = recall("teach", "-", rows=[question | {"answer": "zz"}, question | {"answer": "b"}])
    assert taught.returncode == 2 and 'line 1: "answer": no note' in taught.stderr
    (answer,) = recall("ask", "-", "--top", 2, "--json", rows=[question | {"id": 7}]).rows()
    assert answer["id"] == 7 and "2 of 4 notes" in answer["readout"]
    assert answer["sources"] == [
        {"id": "b", "text": "Call 555 0100", "via": "injected"},
        {"id": "1", "text": "The boiler was serviced", "via": "retrieved"},
    ]


def test_an_import_that_stops_midway_says_exactly_what_was_stored(recall):
    rows = [*NOTES[:2], {"space": "work", "text": "fine"}, {"space": "work", "text": "x" * 70_000}]
    result = recall("import", "-", rows=rows)
    assert result.returncode == 2 and "line 4: text: 70,000 bytes" in result.stderr
    assert "Before line 3, 2 notes: 2 recorded. Nothing from line 3 on" in result.stderr
    assert [row["id"] for row in recall("export").rows()] == ["1", "b"]


async def test_export_then_import_loses_nothing(recall, recall_server, tenant):
    async with grpc.aio.insecure_channel(recall_server.address) as channel:
        stub = RecallServiceStub(channel)
        memory = Memory(lambda name, request: getattr(stub, name)(request, metadata=tenant.admin))
        await memory.UpdateSpace(seed="Home", capabilities={"items": [{"name": "mail"}]})
        texts = [" one\r\n“two” 😀\u2028 ", "erased", "retracted"]
        kept, erased, retracted = await memory.fill(texts, actor="ann")
        await memory.EraseNote(note_id=erased.id)
        await memory.RetractNote(note_id=retracted.id, reason="wrong", actor="bob")
        await memory.ReviseNote(note_id=kept.id, text="newer", reason="why", commit=True)
        await memory.ReviseNote(note_id=kept.id, text="still held")
        await memory.RecordAnswer(question="Which?", note_id=kept.id, score=0.7, scope="s")
        await memory.write("mine", note={"source_id": "m"}, personal=True, actor="ann")
        grant = {"capability": "mail", "approval_mode": "APPROVAL_MODE_ASK"}
        await memory.GrantDelegation(delegation=grant, text="Send my mail", request_id="g")
        await memory.CreateManifestation(groups=[{"title": "All", "note_ids": [kept.id]}])
    exported, elsewhere = recall("export").rows(), new_tenant()
    assert [row.get("state") for row in exported] == [
        "committed",
        "retracted",
        "held",
        "committed",
        None,
    ]
    for _ in range(2):
        assert recall("import", "-", rows=exported, tenant=elsewhere).returncode == 0
    again = recall("export", tenant=elsewhere).rows()
    for rows in (exported, again):
        del rows[-1]["record"]["manifestation"]["create_time"]
    assert again == exported


def test_after_kill_9_in_mid_import_every_acknowledged_note_is_there(own_cluster, tmp_path):
    url, file = new_database(own_cluster, "recall"), tmp_path / "notes.jsonl"
    file.write_text(lines({"space": "s", "id": n, "text": f"note {n}"} for n in range(5000)))
    with Server("serve", "recall", database_url=url) as server:
        command = [sys.executable, "-m", "trueloom", "recall", "import", file, "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=environment({"server": server.address}), **pipes) as run:
            first = run.stdout.readline()
            server.kill()
            acknowledged = {json.loads(line)["note_id"] for line in [first, *run.stdout]}
            assert run.wait() == 3 and "may or may not be stored" in run.stderr.read()
    own_cluster.stop()
    own_cluster.start()
    whole = "SELECT DISTINCT id FROM recall.notes JOIN recall.passages USING (shelf_id, number)"
    assert acknowledged <= set(psql(own_cluster, url, whole).split())
    assert 100 <= len(acknowledged) < 5000
    assert "Embedded" in trueloom("recall", "reindex", database_url=url).stdout


def test_the_keys_of_each_json_row_never_change(recall):
    question = {"space": "home", "question": "Boiler?"}
    (imported,) = recall("import", "-", "--json", rows=NOTES[:1]).rows()
    (taught,) = recall("teach", "-", "--json", rows=[question | {"answer": 1}]).rows()
    (answer,) = recall("ask", "-", "--json", rows=[question]).rows()
    (exported,) = recall("export").rows()
    assert imported == {"id": 1, "note_id": taught["note_id"], "outcome": "committed"}
    assert list(taught) == ["id", "note_id"]
    assert list(answer) == ["id", "readout", "sources"]
    assert list(answer["sources"][0]) == ["id", "text", "via"]
    assert set(exported) == {"space", "id", "text", "speaker", "at", "state", "record"}


def test_a_row_that_is_stored_but_no_longer_recalled_is_not_passed_off_as_there(recall):
    first, second = ([{"space": "home", "id": "a", "text": text}] for text in ("Monday", "Friday"))
    for rows in (first, second):
        assert not recall("import", "-", "--revise", rows=rows).stderr
    again = recall("import", "-", "--revise", rows=first)
    assert "line 1: this text is stored but not recalled: the note was revised" in again.stderr
