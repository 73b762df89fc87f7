import asyncio
from datetime import UTC, datetime

import pytest

from tests.recall.memory import Memory
from trueloom.recall.domain.search.index import Index
from trueloom.recall.operations.indexes import NotebookIndexes
from trueloom.recall.service import open_servicer
from trueloom.recall.v1 import search_pb2 as pb

OFFICE = [
    "The office wifi password changes every quarter",
    "Our dog is allergic to chicken",
    "Deploys are frozen in December",
    "下周三在上海开产品发布会",
    "我最喜欢的水果是芒果",
    "来月、京都で友達の結婚式があります",
    "パスポートは青い引き出しの中にある",
    "Ticket ERR-4012 is about slow uploads",
    "Ticket ERR-4021 is about lost sessions",
    "Call getUserById before anything else",
    "Zoë booked the café in São Paulo",
    "The build needs C++ and node.js 20",
]


def on(month, day):
    return datetime(2024, month, day, tzinfo=UTC)


async def test_notes_are_found_by_meaning_script_identifier_and_any_spelling(served):
    await served.fill(OFFICE)
    wanted = {
        "what food makes my pet sick?": 1,
        "when can't we release?": 2,
        "发布会": 3,
        "芒果": 4,
        "結婚式はどこ": 5,
        "パスポート": 6,
        "err-4021": 8,
        "ERR-4012": 7,
        "get_user_by_id": 9,
        "zoe cafe sao paulo": 10,
        "'node.js' && (C++) | !? :* \\ %_": 11,
    }
    assert {query: OFFICE.index((await served.find(query))[0]) for query in wanted} == wanted
    assert len(await served.find("?!")) == 10


async def test_a_fact_at_the_end_of_a_long_note_is_found(served):
    minutes = "".join(
        f"Item {n} of the agenda was postponed to a later meeting. " for n in range(200)
    )
    long = minutes + "\nThe spare key is under the blue flowerpot."
    await served.fill([*OFFICE, long])
    found = await served.find("how do I get in if I am locked out without my keys?")
    assert found[0] == long and found.count(long) == 1
    assert len(set(await served.find("agenda postponed"))) == 10


async def test_weak_matches_are_called_the_closest_and_never_nothing_recorded(served):
    await served.fill(OFFICE[:3])
    weak = await served.SearchNotes(query="who won the chess final?")
    assert weak.weak and "closest notes" in weak.readout and len(weak.hits) == 3
    assert not (await served.SearchNotes(query="What did I tell you about wifi?")).weak
    filtered = await served.SearchNotes(query="wifi", author="nobody")
    assert filtered.readout == "The filters leave none of the 3 recorded notes."


async def test_a_small_space_among_large_ones_returns_full_results(memory):
    for space in ("big", "bigger"):
        await memory.fill([f"invoice {n}" for n in range(400)], space_id=space)
    await memory.fill([f"recipe {n}" for n in range(10)])
    assert sorted(await memory.find("invoice")) == [f"recipe {n}" for n in range(10)]
    assert (await memory.SearchNotes(query="invoice", space_id="big")).total_size == 400


async def test_filters_apply_before_the_cut(memory):
    others = [{"text": f"budget {n}", "author": "Bob", "time": on(1, 1)} for n in range(30)]
    await memory.fill([*others, {"text": "lunch", "author": "Ann", "time": on(3, 1)}])
    assert await memory.find("budget", author="ann") == ["lunch"]
    assert await memory.find("budget", start_time=on(3, 1)) == ["lunch"]
    assert "lunch" not in await memory.find("lunch", end_time=on(3, 1))


async def test_a_reply_is_found_through_its_question_even_after_a_revision(memory):
    texts = ["Where did you hide the treasure?", "Behind a shed", "Nice weather", "Indeed so"]
    _, reply, *_ = await memory.fill([{"text": text, "thread": "t"} for text in texts])
    await memory.fill([f"other thing {n}" for n in range(8)])
    await memory.ReviseNote(note_id=reply.id, text="Behind the barn", commit=True)
    assert "Behind the barn" in await memory.find("treasure", max_hits=2)


async def test_unrelated_notes_in_one_thread_rank_as_if_they_stood_alone(memory):
    texts = [f"topic{n} detail{n}" for n in range(60)]
    await memory.fill(texts)
    await memory.fill([{"text": text, "thread": "all"} for text in texts], space_id="threaded")
    assert await memory.find("topic7", space_id="threaded") == await memory.find("topic7")


async def test_the_named_speaker_and_the_named_day_choose_between_like_notes(memory):
    await memory.fill(
        [
            {"text": "I painted a lake", "author": "Melanie Ray", "time": on(5, 8)},
            {"text": "I painted a barn yesterday", "author": "Tom", "time": on(7, 1)},
            {"text": "I painted a boat", "author": "Tom", "time": on(9, 9)},
            {"text": "Melanie is learning chess", "author": "Tom", "time": on(1, 9)},
        ]
    )
    for question, word in {
        "What did Mel paint?": "lake",
        "What did Tom paint in June 2024?": "barn",
        "What was painted on 9 September?": "boat",
        "What is Melanie learning?": "chess",
    }.items():
        assert word in (await memory.find(question))[0]


async def test_with_the_embedder_down_words_still_match_and_the_reply_says_so(memory, embedder):
    await memory.fill(OFFICE)
    embedder.fails_on = ""
    found = await memory.SearchNotes(query="wifi")
    assert [hit.note.text for hit in found.hits] == OFFICE[:1]
    assert found.skipped == [pb.SKIP_EMBEDDER_UNAVAILABLE]
    assert "Nothing is recorded" not in (await memory.SearchNotes(query="zebra")).readout


async def test_a_search_indexes_only_what_changed(memory, monkeypatch):
    await memory.fill(OFFICE)
    await memory.find("wifi")
    added, put = [], Index.put
    monkeypatch.setattr(Index, "put", lambda i, entry: (added.append(entry.number), put(i, entry)))
    note = await memory.write("one more")
    for _ in range(2):
        await memory.find("wifi")
    assert added == [note.number]


async def test_a_stale_index_still_cannot_return_a_retracted_note(memory, monkeypatch):
    gone, _ = await memory.fill(OFFICE[:2])
    await memory.find("wifi")
    await memory.RetractNote(note_id=gone.id)

    async def never_catches_up(_, follower, version):
        follower.clock = version.clock

    monkeypatch.setattr(NotebookIndexes, "_catch_up", never_catches_up)
    assert await memory.find("wifi") == OFFICE[1:2]


async def test_results_are_the_same_after_an_index_is_evicted(database, embedder, monkeypatch):
    monkeypatch.setenv("TRUELOOM_RECALL_INDEX_BYTES", "0")
    async with open_servicer(database, embedder) as servicer:
        memory = Memory.of(servicer)
        for space in "abcd":
            await memory.fill(OFFICE, space_id=space)
        answers = [await memory.find("ticket", space_id=space) for space in "abcda"]
    assert answers == [answers[0]] * 5


async def test_searches_and_hits_are_counted(served, recall_server):
    await served.fill(OFFICE[:3])
    before = recall_server.metric("trueloom_recall_hits_total", via="retrieved")
    await served.find("wifi")
    assert recall_server.metric("trueloom_recall_hits_total", via="retrieved") == before + 3
    assert recall_server.metric("trueloom_recall_search_seconds_count") > 0


@pytest.fixture
async def answer(served):
    """A note that search alone would not put first for any question below."""
    notes = await served.fill([*OFFICE, "Revenue is discussed each year", "See sheet 7, cell B4"])
    return notes[-1]


async def first_hit(served, question, **fields):
    return (await served.SearchNotes(query=question, max_hits=3, **fields)).hits[0]


async def test_a_taught_question_and_its_paraphrase_come_first_and_another_year_does_not(
    served, answer
):
    await served.RecordAnswer(question="What was our revenue in 2024?", note_id=answer.id)
    for question in ("What was our revenue in 2024?", "In 2024, how much revenue did we have?"):
        hit = await first_hit(served, question)
        assert (hit.note.id, hit.via) == (answer.id, pb.VIA_INJECTED)
    near = await served.SearchNotes(query="What was our revenue in 2023?", max_hits=100)
    assert {hit.via for hit in near.hits} == {pb.VIA_RETRIEVED}


async def test_a_taught_question_is_known_with_or_without_what_surrounds_it(memory):
    _, sheet, page = await memory.fill(["Revenue and costs were discussed", "Sheet", "Page"])
    long = "We spoke of the audit and the ledger.\nWhat were our costs?"
    await memory.RecordAnswer(question="What was our revenue?", note_id=sheet.id)
    await memory.RecordAnswer(question=long, note_id=page.id)
    assert (await memory.find("Channel: finance\nWhat was our revenue?"))[0] == "Sheet"
    assert (await memory.find(long))[0] == "Page"


async def test_the_last_score_wins_and_scope_and_limits_are_obeyed(served, answer):
    question = "What was our revenue?"
    await served.RecordAnswer(question=question, note_id=answer.id, scope="finance")
    assert (await first_hit(served, question)).note.id != answer.id
    assert (await first_hit(served, question, scope="finance")).note.id == answer.id
    assert (
        await first_hit(served, question, scope="finance", inject_distance=0)
    ).note.id != answer.id
    assert not await served.find(question, scope="finance", author="nobody")
    await served.RecordAnswer(
        question=question.lower(), note_id=answer.id, scope="finance", score=0
    )
    assert (await first_hit(served, question, scope="finance")).note.id != answer.id


async def test_a_boost_is_the_best_entrys_factor_and_no_more(served, answer):
    async def hit():
        found = await served.SearchNotes(query="Which sheet?", max_hits=100, inject_distance=0)
        return next(hit for hit in found.hits if hit.note.id == answer.id)

    cold = await hit()
    await served.RecordAnswer(question="Which sheet?", note_id=answer.id, score=0.8)
    await served.RecordAnswer(question="Which sheet is it?", note_id=answer.id, score=0.6)
    warm = await hit()
    assert warm.via == pb.VIA_BOOSTED
    assert warm.score == pytest.approx(cold.score / (1 - 0.5 * 0.8), rel=1e-3)


async def test_an_author_with_no_notes_left_is_no_longer_taken_out_of_questions(memory):
    notes = [{"text": "Hello", "author": "Paris"}, "The paris office", "The rome office"]
    gone, *_ = await memory.fill(notes)
    await memory.find("office")
    await memory.EraseNote(note_id=gone.id)
    await memory.fill(notes[1:], space_id="fresh")
    warm, fresh = [
        await memory.SearchNotes(query="paris office", space_id=space)
        for space in ("team", "fresh")
    ]
    assert [hit.score for hit in warm.hits] == pytest.approx([hit.score for hit in fresh.hits])


async def test_a_load_outlives_the_caller_who_began_it_and_blocks_no_other_space(
    memory, monkeypatch
):
    await memory.fill(OFFICE)
    await memory.fill(OFFICE[:1], space_id="small")
    begun, go_on, loaded = asyncio.Event(), asyncio.Event(), asyncio.Event()
    catch_up = NotebookIndexes._catch_up

    async def slow_the_first(*arguments):
        if not begun.is_set():
            begun.set()
            await go_on.wait()
        await catch_up(*arguments)
        if go_on.is_set():
            loaded.set()

    monkeypatch.setattr(NotebookIndexes, "_catch_up", slow_the_first)
    first = asyncio.create_task(memory.find("wifi"))
    await begun.wait()
    assert await memory.find("wifi", space_id="small") == OFFICE[:1]
    first.cancel()
    await asyncio.wait([first])
    go_on.set()
    await asyncio.wait_for(loaded.wait(), 10)


async def test_entries_of_retracted_notes_do_not_crowd_out_a_live_one(memory, monkeypatch):
    monkeypatch.setattr("trueloom.recall.store.playbook._MOST_MATCHES", 1)
    live, gone, _ = await memory.fill(["See sheet 7", "See sheet 6", "Revenue is discussed"])
    for note in (live, gone):
        await memory.RecordAnswer(question="What was our revenue?", note_id=note.id)
    await memory.RetractNote(note_id=gone.id)
    assert (await memory.find("What was our revenue?"))[0] == live.text


@pytest.mark.parametrize(
    ("taught", "asked"),
    [
        ("where does alice live", "where does alicia live"),
        ("Alice home address", "Alicia home address"),
        ("WHERE DOES ALICE LIVE", "WHERE DOES ALICIA LIVE"),
        ("what did melanie order", "what did melissa order"),
    ],
)
async def test_a_name_without_a_telling_capital_is_known_from_the_notes(memory, taught, asked):
    note, _ = await memory.fill([{"text": "See sheet 7", "author": "Melanie"}, "Alice called"])
    await memory.RecordAnswer(question=taught, note_id=note.id)
    for question, lifted in ((taught, True), (asked, False)):
        found = await memory.SearchNotes(query=question, inject_distance=2)
        assert any(hit.via != pb.VIA_RETRIEVED for hit in found.hits) is lifted
