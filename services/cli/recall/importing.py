"""`trueloom recall import`."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import grpc
import typer

from trueloom.cli.failures import BadInput
from trueloom.cli.output import JsonOption, complain, print_json, progress, stderr, stdout, warn
from trueloom.cli.recall import records
from trueloom.cli.recall.notes import COLUMNS, Incoming, read_notes, space_of
from trueloom.cli.recall.session import Session, SpaceOption, session
from trueloom.cli.recall.sheets import read_sheet
from trueloom.cli.recall.times import DateOrder
from trueloom.cli.remote import ServerOption, is_about_input
from trueloom.cli.rows import Row
from trueloom.recall.domain.acknowledgements import for_batch
from trueloom.recall.domain.notes import WriteOutcome
from trueloom.recall.v1 import context_pb2, note_pb2, note_requests_pb2, space_pb2, transfer_pb2
from trueloom.runtime.statuses import error_info

_BATCH = 100
_BATCH_SECONDS = 900


def import_notes(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="JSON Lines, CSV, or text with one note a line.")
    ],
    space: SpaceOption = "",
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read a date like 01/02/2024.")
    ] = None,
    revise: Annotated[
        bool, typer.Option("--revise", help="A known id with a new text revises that note.")
    ] = False,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Commit a file's notes. Running it again makes no duplicates."""
    rows = read_sheet(file, COLUMNS)
    notes = read_notes([row for row in rows if not records.is_space_row(row)], space, date_order)
    with session(server) as recall, progress("Importing", len(notes)) as advance:
        run = _Import(recall, revise, as_json)
        for batch in _batches(notes):
            run.send(batch)
            advance(len(batch))
        for row in filter(records.is_space_row, rows):
            run.restore_space(row, space_of(row, space))
    (stderr if as_json else stdout).print(for_batch(run.tally))
    if run.tally[WriteOutcome.CONFLICT]:
        raise typer.Exit(BadInput.status)


def _batches(notes: Sequence[Incoming]) -> Iterator[list[Incoming]]:
    """In the file's order, so that what was stored is always a prefix of it."""
    for _, run in itertools.groupby(notes, lambda item: item.destination):
        while batch := list(itertools.islice(run, _BATCH)):
            yield batch


def _unrecalled(receipt: note_pb2.Receipt) -> str:
    """Why a search will not return the text that the receipt is about, if it will not."""
    if receipt.note.state != note_pb2.NOTE_STATE_COMMITTED:
        state = note_pb2.NoteState.Name(receipt.note.state)
        return f"is {state.removeprefix('NOTE_STATE_').lower()}"
    return "was revised" if receipt.revision != receipt.note.revision else ""


@dataclass
class _Import:
    recall: Session
    revise: bool
    as_json: bool
    tally: Counter[WriteOutcome] = field(default_factory=Counter)
    new_ids: dict[str, str] = field(default_factory=dict)
    """What each exported note that is committed here is now called."""

    def send(self, batch: Sequence[Incoming]) -> None:
        try:
            receipts = self._write(batch)
        except grpc.RpcError as error:
            self._say_what_is_stored(batch, error)
            info = error_info(error)
            if is_about_input(error):
                position = re.search(r"\[(\d+)\]", info.metadata.get("field", ""))
                cause = re.sub(r"^\w+\[\d+\]\.", "", str(error.details()))
                raise batch[int(position[1]) if position else 0].row.bad(cause) from None
            raise
        for item, receipt in zip(batch, receipts, strict=True):
            self._report(item, receipt)

    def restore_space(self, row: Row, space_id: str) -> None:
        (space, view), stub = records.read_space_row(row), self.recall.stub
        listed = space_pb2.UpdateSpaceRequest.Capabilities(items=space.capabilities)
        update = space_pb2.UpdateSpaceRequest(
            space_id=space_id, seed=space.seed, capabilities=listed
        )
        self.recall.call(stub.UpdateSpace, update)
        for group in view.groups:
            group.note_ids[:] = [self.new_ids[i] for i in group.note_ids if i in self.new_ids]
        if view.groups:
            request = context_pb2.CreateManifestationRequest(
                space_id=space_id, groups=view.groups, request_id=f"import:{view.id}@{view.version}"
            )
            self.recall.call(stub.CreateManifestation, request)

    def _write(self, batch: Sequence[Incoming]) -> Sequence[note_pb2.Receipt]:
        stub, call = self.recall.stub, self.recall.call
        if exported := [item.record for item in batch if item.record]:
            restore = transfer_pb2.ImportNotesRequest(records=exported)
            return call(stub.ImportNotes, restore, _BATCH_SECONDS).receipts
        create = note_requests_pb2.BatchCreateNotesRequest(
            space_id=batch[0].space_id,
            notes=[item.note for item in batch],
            commit=True,
            revise=self.revise,
        )
        return call(stub.BatchCreateNotes, create, _BATCH_SECONDS).receipts

    def _report(self, item: Incoming, receipt: note_pb2.Receipt) -> None:
        outcome = WriteOutcome[note_pb2.Outcome.Name(receipt.outcome).removeprefix("OUTCOME_")]
        self.tally[outcome] += 1
        if item.record and receipt.note.state == note_pb2.NOTE_STATE_COMMITTED:
            self.new_ids[item.record.note.id] = receipt.note.id
        if outcome is WriteOutcome.CONFLICT:
            fix = "change the id" if item.record else "change the id, or pass --revise"
            complain(str(item.row.bad(f"that id is stored with another text; {fix}")))
        elif outcome is WriteOutcome.ERASED:
            warn(str(item.row.bad("skipped, because that note was erased")))
        elif (
            outcome is WriteOutcome.UNCHANGED and not item.record and (why := _unrecalled(receipt))
        ):
            warn(str(item.row.bad(f"this text is stored but not recalled: the note {why}")))
        if self.as_json:
            row_id = item.row.fields.get("id", item.row.line)
            print_json({"id": row_id, "note_id": receipt.note.id or None, "outcome": outcome})

    def _say_what_is_stored(self, batch: Sequence[Incoming], error: grpc.RpcError) -> None:
        first, last = batch[0].row.line, batch[-1].row.line
        in_doubt = error_info(error).reason in ("", "OUTCOME_UNKNOWN", "INTERNAL")
        rest = (
            f"Lines {first} to {last} may or may not be stored, and no later line is."
            if in_doubt
            else f"Nothing from line {first} on was stored."
        )
        done = f"Before line {first}, {for_batch(self.tally)} " if self.tally else ""
        stderr.print(f"{done}{rest} It is safe to run the import again.")
