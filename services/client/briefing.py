"""Asks retry, tailor and recall what a turn needs. Each may be absent or down."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.client.events import Emit
from trueloom.client.services import Services
from trueloom.recall.v1.context_pb2 import ComposeContextRequest, ComposeContextResponse
from trueloom.recall.v1.search_pb2 import SearchNotesRequest
from trueloom.retry.v1.router_pb2 import RouteTurnRequest, RouteTurnResponse
from trueloom.tailor.v1.turn_pb2 import FitTurnRequest, FitTurnResponse

# The gate holds nothing unless the model writes markers, so it is asked to even without tailor.
SENTINEL = (
    "Open every reply with one marker that says what it is: [[SHAPE: result]], [[SHAPE: report]], "
    "[[SHAPE: question]], [[SHAPE: blocked]], [[SHAPE: proposal]] or [[SHAPE: chat]]."
)


@dataclass(frozen=True, slots=True)
class Briefing:
    route: RouteTurnResponse
    fit: FitTurnResponse
    memory: ComposeContextResponse | None = None
    readout: str = ""
    """Recall's own answer. If there is one, no model is asked."""


@dataclass(frozen=True, slots=True)
class Briefer:
    services: Services
    request: FitTurnRequest
    emit: Emit

    async def brief(self, models: Sequence[str], space: str) -> Briefing:
        memory = asyncio.create_task(self._memory(space))
        try:
            route = await self._route(models)
            fit = await self._fit(route)
            readout = await self._readout(space) if fit.intent == "recall" else ""
            return Briefing(route, fit, await memory, readout)
        finally:
            memory.cancel()
            await asyncio.gather(memory, return_exceptions=True)

    async def brief_again(self, model: str, task: str, space: str) -> Briefing:
        """For a turn that has had its route and its first answer."""
        route = RouteTurnResponse(model=model, task=task)
        return Briefing(route, *await asyncio.gather(self._fit(route), self._memory(space)))

    async def _route(self, models: Sequence[str]) -> RouteTurnResponse:
        if retry := self.services.retry:
            request = RouteTurnRequest(
                context=self.request.context,
                user_message=self.request.user_message,
                candidates=models,
                sticky=True,
            )
            route: RouteTurnResponse | None
            if request.context.private and len(models) > 1:
                # Only the router knows which of them may see this turn, so its failure is raised.
                route = await retry.RouteTurn(request, timeout=self.services.timeout)
            else:
                route = await self.services.ask("route", retry.RouteTurn, request, self.emit)
            if route:
                await self.emit(route)
                return route
        return RouteTurnResponse(model=models[0])

    async def _fit(self, route: RouteTurnResponse) -> FitTurnResponse:
        if tailor := self.services.tailor:
            if route.HasField("sentinel_compliance"):
                self.request.sentinel_compliance = route.sentinel_compliance
            if fit := await self.services.ask("fit", tailor.FitTurn, self.request, self.emit):
                await self.emit(fit)
                return fit
        return FitTurnResponse(stable_prompt=SENTINEL)

    async def _memory(self, space: str) -> ComposeContextResponse | None:
        if space and (recall := self.services.recall):
            request = ComposeContextRequest(
                context=self.request.context, space_id=space, user_message=self.request.user_message
            )
            if known := await self.services.ask(
                "recall", recall.ComposeContext, request, self.emit
            ):
                await self.emit(known)
                return known
        return None

    async def _readout(self, space: str) -> str:
        if space and (recall := self.services.recall):
            request = SearchNotesRequest(
                context=self.request.context, space_id=space, query=self.request.user_message
            )
            if found := await self.services.ask("recall", recall.SearchNotes, request, self.emit):
                await self.emit(found)
                return found.readout
        return ""
