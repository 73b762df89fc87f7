import re

import pytest

from trueloom.recall.v1 import context_pb2 as pb
from trueloom.runtime import errors

LONG = "word " * 40 + "ending"


def cited(context):
    assert re.findall(r"\[\w+:[^\]]*\]", context.prompt) == [s.citation for s in context.sources]
    return [source.WhichOneof("item") for source in context.sources]


@pytest.fixture
async def notes(memory):
    await memory.UpdateSpace(seed="Plan the launch")
    return await memory.fill([f"item{n} {LONG}" for n in range(60)])


@pytest.mark.parametrize("recall_turn", [False, True])
async def test_an_empty_space_keeps_its_seed_on_any_turn(memory, recall_turn):
    await memory.UpdateSpace(seed="Plan the launch")
    await memory.write("only held", commit=False)
    context = await memory.ComposeContext(recall_turn=recall_turn, query="held")
    assert (context.tier, cited(context)) == (pb.TIER_SEED, ["seed"])
    assert "Plan the launch" in context.prompt


async def test_an_ordinary_turn_has_the_newest_twenty_notes_clipped(memory, notes):
    context = await memory.ComposeContext()
    assert (context.tier, cited(context)) == (pb.TIER_NOTES, ["seed"] + ["note"] * 20)
    assert [s.note.number for s in context.sources[1:]] == list(range(60, 40, -1))
    assert "20 of 60 notes, newest first, clipped" in context.prompt
    assert {len(text) for text in re.findall(r">(item.*)</note>", context.prompt)} == {150}


@pytest.mark.parametrize(("query", "first"), [("", 60), ("item3", 4)])
async def test_a_recall_turn_has_fifty_whole_notes_and_no_clipped_ones(memory, notes, query, first):
    context = await memory.ComposeContext(recall_turn=True, query=query)
    assert cited(context) == ["seed"] + ["note"] * 50
    assert context.sources[1].note.number == first
    assert "clipped" not in context.prompt and context.prompt.count("ending") == 50


@pytest.mark.parametrize(("recall_turn", "whole"), [(False, 0), (True, 50)])
async def test_the_organised_view_stays_and_is_cited_by_version(memory, notes, recall_turn, whole):
    for title in ("Draft", "Venue"):
        group = {"title": title, "rationale": "Where", "note_ids": [n.id for n in notes[:3]]}
        view = (await memory.CreateManifestation(groups=[group])).manifestation
    await memory.RetractNote(note_id=notes[0].id)
    context = await memory.ComposeContext(recall_turn=recall_turn)
    assert context.tier == pb.TIER_MANIFESTATION
    assert cited(context) == ["seed", "manifestation"] + ["note"] * whole
    assert context.sources[1].citation == f"[manifestation:{view.id}@2]"
    assert 'title="Venue" notes="2"' in context.prompt
    assert context.prompt.count("word word") // 20 == whole
    assert (await memory.GetManifestation(version=1)).manifestation.groups[0].title == "Draft"


async def test_a_view_holds_only_this_spaces_committed_shared_notes(memory):
    for note in (
        await memory.write("held", commit=False),
        await memory.write("mine", personal=True, actor="ann"),
        await memory.write("far", space_id="other"),
    ):
        with pytest.raises(errors.InvalidField, match="committed notes"):
            await memory.CreateManifestation(
                groups=[{"title": "T", "note_ids": [note.id]}], actor="ann"
            )


async def test_storing_the_same_view_again_says_that_nothing_changed(memory, notes):
    groups = [{"title": "All", "note_ids": [notes[0].id]}]
    first, again = [await memory.CreateManifestation(groups=groups) for _ in range(2)]
    assert first.acknowledgement.startswith("Stored version 1")
    assert again.acknowledgement.startswith("Nothing changed")


async def test_the_orientation_comes_from_the_capabilities_and_the_callers_counts(memory):
    await memory.UpdateSpace(capabilities={"items": [{"name": "mail", "description": "Sends it"}]})
    await memory.UpdateSpace(seed="Support")
    await memory.write("shared")
    await memory.write("not yours", personal=True, actor="bob")
    readout = (await memory.ComposeOrientation(actor="ann")).readout
    assert "> Support" in readout and "- mail: Sends it" in readout
    assert "1 shared note and 0 personal notes" in readout


async def test_the_users_message_brings_an_old_note_that_the_newest_twenty_leave_out(served):
    await served.write("I am allergic to peanuts")
    await served.fill([f"Parcel {n} was delivered" for n in range(30)])
    assert "peanuts" not in (await served.ComposeContext()).prompt
    for message in ("Would peanuts be OK with my allergy?", "Can I eat this nut bar?"):
        context = await served.ComposeContext(user_message=message)
        assert cited(context) == ["note"] * 21
        assert context.sources[-1].note.text == "I am allergic to peanuts"
    assert await served.ComposeContext(user_message="Hello") == await served.ComposeContext()


async def test_a_relevant_note_is_shown_once_and_whole_and_also_beside_a_view(memory, notes):
    context = await memory.ComposeContext(user_message="item59")
    assert [s.note.id for s in context.sources].count(notes[59].id) == 1
    assert notes[59].text in context.prompt
    await memory.CreateManifestation(groups=[{"title": "All", "note_ids": [notes[0].id]}])
    context = await memory.ComposeContext(user_message="item3")
    assert cited(context)[:3] == ["seed", "manifestation", "note"]
    assert context.sources[2].note.id == notes[3].id


async def test_a_long_note_is_shown_by_its_matching_part_for_a_message_of_any_size(memory):
    await memory.write("Nothing happened today. " * 500 + "The spare key is in the shed.")
    context = await memory.ComposeContext(user_message="log\0line " * 20_000 + "spare key?")
    assert "The spare key is in the shed." in context.prompt and len(context.prompt) < 2000
