"""`trueloom recall ask` and `teach`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import grpc
import typer

from trueloom.cli.failures import BadInput
from trueloom.cli.output import JsonOption, complain, print_json, progress, stdout
from trueloom.cli.recall.notes import space_of
from trueloom.cli.recall.session import Session, SpaceOption, session
from trueloom.cli.recall.sheets import Columns, read_sheet
from trueloom.cli.remote import ServerOption, is_about_input
from trueloom.cli.rows import Row
from trueloom.recall.domain.wording import counted, inline
from trueloom.recall.v1 import search_pb2 as pb
from trueloom.runtime.statuses import error_info
from trueloom.type.v1.context_pb2 import TurnContext

In = TypeVar("In")
Out = TypeVar("Out")

FileArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="JSON Lines or CSV; - is stdin.")
]
QuestionOption = Annotated[str, typer.Option(help="One question, in place of a file.")]
ActorOption = Annotated[str, typer.Option(help="Whose personal notes are in reach too.")]

_QUESTIONS = Columns("question", ("id", "space"), {"query": "question"})
_LESSONS = Columns("question", ("id", "space", "answer", "score"), {"query": "question"})


def ask(
    file: FileArgument = None,
    question: QuestionOption = "",
    space: SpaceOption = "",
    actor: ActorOption = "",
    top: Annotated[int, typer.Option(min=1, max=100, help="The most notes in an answer.")] = 10,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the notes that answer each question."""
    rows = _rows(file, _QUESTIONS, question=question, space=space)
    requests = [
        pb.SearchNotesRequest(
            context=TurnContext(actor_id=actor),
            space_id=space_of(row, space),
            query=row.text("question", required=True),
            max_hits=top,
        )
        for row in rows
    ]
    answered = 0
    with session(server) as recall:
        for row, found in _each(rows, requests, lambda r: recall.call(recall.stub.SearchNotes, r)):
            answered += 1
            if as_json:
                print_json(_answer_row(row, found))
            else:
                stdout.print(inline(row.text("question")), style="bold")
                stdout.print(found.readout, end="\n\n", soft_wrap=True)
    if answered < len(rows):
        raise typer.Exit(BadInput.status)


def teach(
    file: FileArgument = None,
    question: QuestionOption = "",
    answer: Annotated[str, typer.Option(help="The id of the note that answers it.")] = "",
    space: SpaceOption = "",
    actor: ActorOption = "",
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record which note answered each question, so that it comes first the next time."""
    rows = _rows(file, _LESSONS, question=question, answer=answer, space=space)
    requests = [
        pb.RecordAnswerRequest(
            context=TurnContext(actor_id=actor),
            space_id=space_of(row, space),
            question=row.text("question", required=True),
            source_id=row.text("answer", required=True).strip(),
            score=_score(row),
        )
        for row in rows
    ]
    taught = 0
    with session(server) as recall:
        for row, recorded in _each(rows, requests, lambda request: _record(recall, request)):
            taught += 1
            if as_json:
                print_json({"id": row.fields.get("id", row.line), "note_id": recorded.note.id})
    if not as_json:
        stdout.print(f"Recorded {taught} of {counted(len(rows), 'answer')}.")
    if taught < len(rows):
        raise typer.Exit(BadInput.status)


def _rows(file: Path | None, columns: Columns, **options: str) -> list[Row]:
    if bool(file) == bool(options["question"]):
        raise BadInput("give either a file or --question")
    if not (file or options["space"]):
        raise BadInput("--question needs --space")
    return read_sheet(file, columns) if file else [Row("the command line", 1, options)]


def _each(
    rows: Sequence[Row], requests: Sequence[In], send: Callable[[In], Out]
) -> Iterator[tuple[Row, Out]]:
    """A row that the server refuses is named, and the others go on."""
    with progress("Working", len(rows)) as advance:
        for row, request in zip(rows, requests, strict=True):
            try:
                yield row, send(request)
            except grpc.RpcError as error:
                if not is_about_input(error):
                    raise
                cause = str(error.details()).replace("source_id:", '"answer":', 1)
                complain(str(row.bad(cause.replace("query:", '"question":', 1))))
            advance(1)


def _answer_row(row: Row, found: pb.SearchNotesResponse) -> dict[str, Any]:
    sources = [
        {
            "id": hit.note.source_id or hit.note.id,
            "text": hit.note.text,
            "via": pb.Via.Name(hit.via).removeprefix("VIA_").lower(),
        }
        for hit in found.hits
    ]
    return {"id": row.fields.get("id", row.line), "readout": found.readout, "sources": sources}


def _score(row: Row) -> float:
    text = row.text("score").strip().replace(",", ".") or "1"
    try:
        score = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        score = -1
    if not 0 <= score <= 1:
        raise row.bad(f'"score" must be from 0 to 1, not "{row.text("score")}"')
    return score


def _record(recall: Session, request: pb.RecordAnswerRequest) -> pb.RecordAnswerResponse:
    """A note that was imported without an id goes by its own, as `ask` prints it."""
    try:
        return recall.call(recall.stub.RecordAnswer, request)
    except grpc.RpcError as unknown:
        if error_info(unknown).reason != "NOT_FOUND":
            raise
        request.note_id = request.source_id
        try:
            return recall.call(recall.stub.RecordAnswer, request)
        except grpc.RpcError as error:
            raise (unknown if error_info(error).reason == "NOT_FOUND" else error) from None
