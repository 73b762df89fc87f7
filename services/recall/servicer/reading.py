"""The RPCs that get, list and search notes, and the one that teaches the search."""

from datetime import datetime
from functools import partial
from typing import Any

from trueloom.recall import wire
from trueloom.recall.domain import acknowledgements, readout
from trueloom.recall.domain.notes import NoteRecord, Reach, State
from trueloom.recall.domain.search.hits import Distances, Filters, SearchQuery
from trueloom.recall.domain.search.playbook import LONGEST_QUESTION_BYTES
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.v1 import note_requests_pb2 as pb
from trueloom.recall.v1 import search_pb2
from trueloom.runtime.calls import Call
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_text
from trueloom.runtime.offloading import off_loop
from trueloom.runtime.wire import read_time

_DEFAULT_HITS, _MOST_HITS = 10, 100


class ReadingRpcs(Dependencies):
    async def GetNote(self, request: pb.GetNoteRequest, call: Call) -> pb.GetNoteResponse:
        return pb.GetNoteResponse(note=wire.write_note((await self._record(request, call)).note))

    async def ListNoteRevisions(
        self, request: pb.ListNoteRevisionsRequest, call: Call
    ) -> pb.ListNoteRevisionsResponse:
        page, record = wire.read_page(request, request.note_id), await self._record(request, call)
        later = [r for r in record.revisions if r.revision > (page.after or 0)]
        shown, token = page.cut(later, lambda revision: revision.revision)
        revisions = map(wire.write_revision, shown)
        return pb.ListNoteRevisionsResponse(revisions=revisions, next_page_token=token)

    async def ListNotes(self, request: pb.ListNotesRequest, call: Call) -> pb.ListNotesResponse:
        turn = wire.read_turn(request)
        notebook = wire.read_notebook(call.tenant, turn, request.space_id, request.personal)
        reach = Reach(call.tenant, "" if notebook.personal else notebook.name, turn.actor_id)
        state = wire.STATES.read(request.state, "state") or State.COMMITTED
        if state is State.SUPERSEDED:
            raise InvalidField("state", "only a revision is superseded; use ListNoteRevisions")
        page = wire.read_page(request, reach, state)
        after = page.after and (datetime.fromisoformat(page.after[0]), *page.after[1:])
        rows, total = await self.reader.newest(reach, state, page.limit, after)
        shown, token = page.cut(
            rows, lambda n: (str(n.heading.time), n.number, n.notebook.personal)
        )
        read_out = partial(readout.of_list, shown, total, state)
        if notebook.personal and state is State.COMMITTED:
            read_out = partial(readout.of_personal, shown, total)
        return pb.ListNotesResponse(
            notes=map(wire.write_note, shown),
            next_page_token=token,
            total_size=total,
            readout=await off_loop(sum(len(note.text) for note in shown), read_out),
        )

    async def SearchNotes(
        self, request: search_pb2.SearchNotesRequest, call: Call
    ) -> search_pb2.SearchNotesResponse:
        turn = wire.read_turn(request)
        space_id = checked_id("space_id", request.space_id, required=not turn.actor_id)
        author = checked_id("author", request.author, required=False)
        query = SearchQuery(
            self.text("query", request.query),
            int(wire.read_number("max_hits", request.max_hits, _MOST_HITS)) or _DEFAULT_HITS,
            Distances(*(self._distance(request, f"{act}_distance") for act in ("boost", "inject"))),
            Filters(author, read_time(request, "start_time"), read_time(request, "end_time")),
            checked_id("scope", request.scope, required=False),
            turn.private,
        )
        found = await self.searcher.search(Reach(call.tenant, space_id, turn.actor_id), query)
        characters = sum(len(hit.note.text) for hit in found.hits)
        return search_pb2.SearchNotesResponse(
            hits=[
                search_pb2.Hit(
                    note=wire.write_note(h.note), score=h.score, via=wire.VIAS.write(h.via)
                )
                for h in found.hits
            ],
            readout=await off_loop(characters, partial(readout.of_search, found)),
            total_size=found.searched,
            weak=found.weak,
            skipped=[wire.SKIPPED.write(found.skipped)] if found.skipped else [],
        )

    async def RecordAnswer(
        self, request: search_pb2.RecordAnswerRequest, call: Call
    ) -> search_pb2.RecordAnswerResponse:
        turn = wire.read_turn(request)
        question = checked_text("question", request.question, LONGEST_QUESTION_BYTES)
        score = wire.read_number("score", request.score, 1) if request.HasField("score") else 1.0
        scope = checked_id("scope", request.scope, required=False)
        if request.HasField("source_id"):
            space_id = checked_id("space_id", request.space_id, required=not turn.actor_id)
            reach = Reach(call.tenant, space_id, turn.actor_id)
            source_id = checked_id("source_id", request.source_id)
            note_id = await self.reader.id_of_source(reach, source_id)
        else:
            note_id = checked_id("note_id", request.note_id)
        note = await self.writer.teach(call.tenant, turn, note_id, question, score, scope)
        return search_pb2.RecordAnswerResponse(
            note=wire.write_note(note), acknowledgement=acknowledgements.for_answer(note, score)
        )

    def _distance(self, request: Any, field: str) -> float:
        chosen = request if request.HasField(field) else self.settings
        return wire.read_number(field, getattr(chosen, field), 2)

    async def _record(self, request: Any, call: Call) -> NoteRecord:
        turn, note_id = wire.read_turn(request), checked_id("note_id", request.note_id)
        return await self.reader.record(call.tenant, turn.actor_id, note_id)
