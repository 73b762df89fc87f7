import json

import pytest

from tests.client.turns import Script, text_of
from tests.support.processes import free_port
from trueloom.client import Client, Conversation, ToolCall
from trueloom.client.memory import MemoryToolError, MemoryTools
from trueloom.recall.v1.note_requests_pb2 import BatchCreateNotesRequest, CreateNoteRequest
from trueloom.type.v1.context_pb2 import TurnContext

HELLO = ["[[SHAPE: chat]] Hello."]
REMEMBER = [ToolCall("remember", json.dumps({"text": "My card ends in 4242."}))]


@pytest.fixture
async def client(recall_server, tenant):
    alone = {"gate": False, "retry": False, "tailor": False}
    async with Client(recall_server.address, key=tenant.key("backend"), timeout=60, **alone) as c:
        yield c


def tools(client, actor="", space="team"):
    return MemoryTools(client.recall, space, TurnContext(actor_id=actor))


async def turn(client, model, message, actor="ann", private=False):
    chat = Conversation(
        client, model, models=["m"], space_id="team", actor_id=actor, memory_tools=True
    )
    await text_of(chat.turn(message, private=private))
    return model.steps


async def test_what_a_user_asks_to_have_remembered_reaches_their_next_prompt_alone(client):
    _, after = await turn(client, Script(REMEMBER, HELLO), "Remember that my card ends in 4242")
    assert after.messages[-1].calls[0].result.startswith("Recorded personal note #1")
    assert "4242" in (await turn(client, Script(HELLO), "Hi"))[0].system
    assert "4242" not in (await turn(client, Script(HELLO), "Hi", actor="bob"))[0].system


async def test_a_private_turn_stores_nothing_and_the_model_is_told(client):
    _, after = await turn(client, Script(REMEMBER, HELLO), "Remember my card", private=True)
    assert after.messages[-1].calls[0].outcome == "failed"
    assert await tools(client, "ann").call("recall", question="card") == "Nothing is recorded yet."


async def test_an_old_note_that_bears_on_the_message_is_in_the_prompt(client):
    texts = ["I am allergic to peanuts.", *(f"Invoice {n} was paid." for n in range(30))]
    notes = [{"text": text} for text in texts]
    await client.recall.BatchCreateNotes(
        BatchCreateNotesRequest(space_id="team", notes=notes, commit=True)
    )
    (step,) = await turn(client, Script(HELLO), "Would peanuts be OK with my allergy?")
    assert texts[0] in step.system


@pytest.mark.parametrize(
    "stored",
    [
        {"space_id": "other", "commit": True, "context": {"actor_id": "ann"}},
        {"space_id": "team", "commit": True, "context": {"actor_id": "bob"}},
        {"personal": True, "commit": True, "context": {"actor_id": "bob"}},
        {"space_id": "team", "commit": False, "context": {"actor_id": "ann"}},
    ],
    ids=["another space's", "another's shared", "another's personal", "unconfirmed"],
)
async def test_a_model_cannot_change_a_note_that_is_not_its_users_to_change(client, stored):
    created = await client.recall.CreateNote(CreateNoteRequest(note={"text": "Kept"}, **stored))
    note_id = created.receipt.note.id
    with pytest.raises(MemoryToolError):
        await tools(client, "ann").call("correct", note_id=note_id, text="Changed")
    with pytest.raises(MemoryToolError):
        await tools(client, "ann").call("forget", note_id=note_id)


async def test_a_write_that_got_no_answer_is_not_called_a_failure():
    async with Client(f"127.0.0.1:{free_port()}") as client:
        with pytest.raises(TimeoutError, match="may not have been made"):
            await tools(client).call("remember", text="A fact")


async def test_the_tools_need_a_space(client):
    with pytest.raises(ValueError, match="space_id"):
        Conversation(client, Script(), models=["m"], memory_tools=True)
