"""Drives a recall server, and the same work through mem0."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

import grpc

from benchmarks.harness import read_jsonl, run_peer, serving
from trueloom.recall.v1 import note_pb2, note_requests_pb2, search_pb2
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub
from trueloom.search.encoder import ModelFiles, files_named
from trueloom.search.lexical import STOP_WORDS
from trueloom.search.settings import EmbedderSettings

Rows: TypeAlias = Sequence[dict[str, Any]]


class Recall:
    def __init__(self, channel: grpc.Channel) -> None:
        self._stub = RecallServiceStub(channel)

    def store(self, notes: Rows) -> None:
        for space, run in itertools.groupby(notes, lambda note: note["space"]):
            while batch := [_new_note(note) for note in itertools.islice(run, 200)]:
                self._stub.BatchCreateNotes(
                    note_requests_pb2.BatchCreateNotesRequest(
                        space_id=space, notes=batch, commit=True
                    )
                )

    def search(self, space: str, question: str, top: int = 10) -> list[note_pb2.Note]:
        request = search_pb2.SearchNotesRequest(space_id=space, query=question, max_hits=top)
        return [hit.note for hit in self._stub.SearchNotes(request).hits]

    def ids(self, space: str, question: str, top: int = 10) -> list[str]:
        return [note.source_id for note in self.search(space, question, top)]

    def teach(self, space: str, question: str, answer: str) -> None:
        self._stub.RecordAnswer(
            search_pb2.RecordAnswerRequest(space_id=space, question=question, source_id=answer)
        )


@contextmanager
def fresh_recall() -> Iterator[Recall]:
    with serving("recall") as server, grpc.insecure_channel(server.address) as channel:
        yield Recall(channel)


def read_locomo(data: Path) -> tuple[Rows, Rows]:
    folder = data / "recall/locomo"
    return read_jsonl(folder / "notes.jsonl"), read_jsonl(folder / "questions.jsonl")


def model_files() -> ModelFiles:
    return files_named(EmbedderSettings.model_fields["embedder"].default)


def run_mem0(notes: Rows, questions: Rows) -> tuple[list[list[str]], list[float]]:
    """The ids that it found for each question, and the seconds each took."""
    files = model_files()
    model = {"tokenizer": str(files.tokenizer), "weights": str(files.weights)}
    request = {"notes": notes, "questions": questions, "stop_words": sorted(STOP_WORDS), **model}
    answer = run_peer("mem0", Path(__file__).with_name("mem0_peer.py"), request)
    return answer["found"], answer["seconds"]


def _new_note(row: dict[str, Any]) -> note_pb2.NewNote:
    note = note_pb2.NewNote(
        text=row["text"],
        source_id=str(row["id"]),
        author=row.get("speaker", ""),
        thread=row.get("thread", ""),
    )
    if "at" in row:
        note.time.FromDatetime(datetime.fromisoformat(row["at"]))
    return note
