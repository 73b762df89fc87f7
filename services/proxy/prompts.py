"""What a team may choose to have added to its prompts. By default that is nothing."""

import asyncio
from collections.abc import Collection

from trueloom.client.briefing import SENTINEL
from trueloom.client.services import Services
from trueloom.gate.v1.events_pb2 import Start
from trueloom.proxy.apis.requests import ModelRequest
from trueloom.proxy.backends import note_skipped
from trueloom.recall.v1.context_pb2 import ComposeContextRequest, ComposeContextResponse
from trueloom.tailor.v1 import turn_pb2

_PREFACE = "This is the platform, not the user. Use what follows to answer the user, above."
_RECENT_MESSAGES = 6


async def with_prompts(
    request: ModelRequest, start: Start, services: Services, wanted: Collection[str], space: str
) -> ModelRequest:
    if not (wanted or space):
        return request
    fit, notes = await asyncio.gather(
        _sermon(services, start, wanted), _notes(services, start, space)
    )
    stable = _joined("" if start.unmarked else SENTINEL, fit.stable_prompt)
    for_this_turn = _joined(notes.prompt, fit.turn_prompt)
    return request.with_prompts(stable, for_this_turn and _joined(_PREFACE, for_this_turn))


async def _sermon(
    services: Services, start: Start, wanted: Collection[str]
) -> turn_pb2.FitTurnResponse:
    if "sermon" not in wanted or not services.tailor:
        return turn_pb2.FitTurnResponse()
    authors = {"user": turn_pb2.AUTHOR_USER, "assistant": turn_pb2.AUTHOR_ASSISTANT}
    request = turn_pb2.FitTurnRequest(
        context=start.context,
        user_message=start.user_message,
        history=[
            turn_pb2.HistoryMessage(author=authors[said.role], text=said.text)
            for said in start.history[-_RECENT_MESSAGES:]
        ],
        allow_list=turn_pb2.AllowList(),  # The caller could not run a tool of the catalogue.
        omit_sentinel=True,
    )
    if start.context.shared:  # An exception granted to one person must not be shown to another.
        request.context.conversation_id = start.context.turn_id
    fit = await services.ask("fit", services.tailor.FitTurn, request, note_skipped)
    return fit or turn_pb2.FitTurnResponse()


async def _notes(services: Services, start: Start, space: str) -> ComposeContextResponse:
    if not (space and services.recall):
        return ComposeContextResponse()
    request = ComposeContextRequest(
        context=start.context, space_id=space, user_message=start.user_message
    )
    notes = await services.ask("recall", services.recall.ComposeContext, request, note_skipped)
    return notes or ComposeContextResponse()


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
