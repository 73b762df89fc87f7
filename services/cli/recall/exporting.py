"""`trueloom recall export`."""

from collections.abc import Iterator
from typing import Annotated

import grpc
import typer

from trueloom.cli.output import JsonOption, print_json
from trueloom.cli.recall import records
from trueloom.cli.recall.session import Session, session
from trueloom.cli.remote import ServerOption
from trueloom.recall.v1 import context_pb2, space_pb2, transfer_pb2
from trueloom.runtime.statuses import error_info

_PAGE = 200


def export(
    space: Annotated[str, typer.Option(help="Only this space's shared notes.")] = "",
    actor: Annotated[str, typer.Option(help="Only this actor's personal notes.")] = "",
    server: ServerOption = None,
    as_json: JsonOption = True,
) -> None:
    """Print notes in every state, with history and playbook, as JSON Lines that `import` reads."""
    with session(server) as recall:
        spaces = [] if actor and not space else list(_spaces(recall, space))
        request = transfer_pb2.ExportNotesRequest(space_id=space, actor_id=actor, page_size=_PAGE)
        while True:
            page = recall.call(recall.stub.ExportNotes, request)
            for record in page.records:
                print_json(records.note_row(record))
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
        for found in spaces:
            view = _manifestation(recall, found.id)
            if found.seed or found.capabilities or view:
                print_json(records.space_row(found, view))


def _spaces(recall: Session, only: str) -> Iterator[space_pb2.Space]:
    if only:
        yield recall.call(recall.stub.GetSpace, space_pb2.GetSpaceRequest(space_id=only)).space
        return
    request = space_pb2.ListSpacesRequest(page_size=_PAGE)
    while True:
        page = recall.call(recall.stub.ListSpaces, request)
        yield from page.spaces
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def _manifestation(recall: Session, space_id: str) -> context_pb2.Manifestation | None:
    request = context_pb2.GetManifestationRequest(space_id=space_id)
    try:
        return recall.call(recall.stub.GetManifestation, request).manifestation
    except grpc.RpcError as error:
        if error_info(error).reason == "NOT_FOUND":
            return None
        raise
