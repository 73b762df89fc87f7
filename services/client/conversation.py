"""Runs whole turns around the caller's own model and tools."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from trueloom.client.briefing import Briefer, Briefing
from trueloom.client.clients import Client
from trueloom.client.events import Emit, Event, Skipped
from trueloom.client.functions import Function
from trueloom.client.history import Exchange, History
from trueloom.client.loop import Loop, Model
from trueloom.client.memory import MemoryTools
from trueloom.client.messages import Content, Json, Message, from_user
from trueloom.client.reply import Reply
from trueloom.client.starts import ModeName, Policies, new_start
from trueloom.client.step import Step
from trueloom.client.turn import AgentTurn
from trueloom.formats.tools import ToolCall
from trueloom.runtime.wire import read_tool
from trueloom.tailor.v1.turn_pb2 import AllowList, FitTurnRequest, RoutedTool
from trueloom.type.v1.context_pb2 import ORIGIN_RETRY, TurnContext

Catalogue = Callable[[str, str, dict[str, Any]], object]
"""Runs a tool that tailor routed, given its server, its name and the arguments."""


class Conversation:
    """One user's conversation with an agent. docs/client.md explains each argument."""

    def __init__(
        self,
        client: Client,
        model: Model,
        *,
        models: Sequence[str],
        system: str = "",
        tools: Iterable[Function] = (),
        catalogue: Catalogue | None = None,
        allow_list: AllowList | None = None,
        space_id: str = "",
        conversation_id: str = "",
        actor_id: str = "",
        history: Iterable[Mapping[str, Any]] = (),
        prior_tool_calls: Iterable[ToolCall] = (),
        mode: ModeName | None = None,
        policy: Policies | None = None,
        max_steps: int = 16,
        max_history: int = 20,
        prior_tool_calls_unknown: bool = False,
        corrections: bool = False,
        memory_tools: bool = False,
    ) -> None:
        if not models or isinstance(models, str):
            raise ValueError("`models` must be a list with at least one model's name")
        self._history = History(history, prior_tool_calls, max_history)
        self.conversation_id = conversation_id or self._history.conversation_id or uuid.uuid4().hex
        self._services = client._services
        self._model = model
        self._models = tuple(models)
        self._system = system
        self._tools = tuple(tools)
        if not all(isinstance(tool, Function) for tool in self._tools):
            raise TypeError("each of `tools` must be a Function(definition, run)")
        self._catalogue = catalogue
        # A tool that nobody can run must not be announced to the model.
        self._allow_list = allow_list if catalogue else AllowList()
        self._space_id = space_id
        self._actor_id = actor_id
        self._memory_tools = memory_tools
        if memory_tools and not (space_id and self._services.recall):
            raise ValueError("`memory_tools` needs a `space_id`, and a client with recall")
        self._prior_calls_unknown = prior_tool_calls_unknown
        self._corrections = corrections
        self._mode = mode
        self._policy = policy
        self._max_steps = max_steps
        self._last: AgentTurn | None = None

    @property
    def history(self) -> list[Json]:
        """The conversation as JSON. Give it back as `history` to go on in another process."""
        return self._history.as_json()

    def turn(self, message: Content, *, private: bool = False) -> Reply:
        """Answers a message: route, fit, recall, stream, gate, coach or retry, report."""
        said = from_user(message)
        if not (said.text.strip() or said.attachments):
            raise ValueError("the message is empty")
        return Reply(partial(self._answer, said, private))

    def flag(self, complaint: str = "") -> Reply:
        """Answers the last message again, because its user was not content."""
        if self._last:
            return Reply(partial(self._last.flag, complaint))
        notes = self._history.last_notes
        if "turn_id" not in notes or notes.get("conversation_id") != self.conversation_id:
            raise ValueError("there is no reply from a model to flag")
        return Reply(partial(self._flag_stored, complaint))

    async def _answer(self, said: Message, private: bool, emit: Emit) -> None:
        context = self._context(uuid.uuid4().hex, private)
        briefing = await self._briefer(context, said, emit).brief(self._models, self._space_id)
        self._history.private |= context.private
        if briefing.readout:
            self._last = None
            notes = {"conversation_id": self.conversation_id, "private": context.private}
            self._history.add(
                Exchange(said, [Message("assistant", briefing.readout)].copy, notes.copy)
            )
            await emit(briefing.readout)
            return
        self._last = turn = self._prepare(context, said, briefing)
        self._history.add(Exchange(said, lambda: turn.messages, lambda: turn.notes))
        await turn.answer(emit)
        if briefing.fit.tier:
            await turn.report_tool_use(emit)

    async def _flag_stored(self, complaint: str, emit: Emit) -> None:
        """Its rules, tools and notes are asked for anew, so that none has to be stored."""

        async def only_skips(event: Event) -> None:
            if isinstance(event, Skipped):
                await emit(event)

        stored = self._history.pop()
        try:
            notes = stored.notes()
            context = self._context(notes["turn_id"], private=False)
            if notes.get("retry"):
                context.origin = ORIGIN_RETRY
            model = (
                notes["answered_by"] if notes["answered_by"] in self._models else self._models[0]
            )
            briefer = self._briefer(context, stored.message, only_skips)
            briefing = await briefer.brief_again(model, notes.get("task", ""), self._space_id)
            self._last = turn = self._prepare(context, stored.message, briefing)
            turn.resume(stored.answer(), notes)
            stored = Exchange(stored.message, lambda: turn.messages, lambda: turn.notes)
        finally:
            self._history.add(stored)
        await turn.flag(complaint, emit)

    def _context(self, turn_id: str, private: bool) -> TurnContext:
        return TurnContext(
            conversation_id=self.conversation_id,
            turn_id=turn_id,
            actor_id=self._actor_id,
            private=private or self._history.private,
        )

    def _briefer(self, context: TurnContext, said: Message, emit: Emit) -> Briefer:
        request = FitTurnRequest(
            context=context,
            user_message=said.text,
            history=self._history.for_tailor(),
            offered_tools=[tool.definition.name for tool in self._functions(context)],
            allow_list=self._allow_list,
        )
        return Briefer(self._services, request, emit)

    def _prepare(self, context: TurnContext, said: Message, briefing: Briefing) -> AgentTurn:
        fit, route, memory = briefing.fit, briefing.route, briefing.memory
        functions = [*self._functions(context), *map(self._routed, fit.tools)]
        step = Step(
            route.model,
            _paragraphs(self._system, fit.stable_prompt, memory.prompt if memory else ""),
            # Many chat templates take one system message, so the turn's text joins the user's.
            # It goes first, because a small model answers whatever it read last.
            (
                *self._history.messages(),
                replace(said, text=_paragraphs(fit.turn_prompt, said.text)),
            ),
            tuple(function.definition for function in functions),
        )
        start = new_start(
            context,
            said.text,
            tools=step.tools,
            prior_tool_calls=self._history.calls(),
            model=route.model,
            task=route.task,
            mode=self._mode,
            policy=self._policy,
            system=_paragraphs(step.system, fit.turn_prompt),
            history=self._history.for_gate(),
            prior_tool_calls_unknown=self._prior_calls_unknown,
            can_correct=self._corrections,
        )
        loop = Loop(self._model, step, functions, self._max_steps)
        return AgentTurn(self._services, start, loop, memory)

    def _functions(self, context: TurnContext) -> list[Function]:
        """A tool of the caller's keeps its name, should one of memory's have it too."""
        if not (self._memory_tools and self._services.recall):
            return list(self._tools)
        taken = {tool.definition.name for tool in self._tools}
        memory = MemoryTools(self._services.recall, self._space_id, context).functions()
        return [*self._tools, *(tool for tool in memory if tool.definition.name not in taken)]

    def _routed(self, routed: RoutedTool) -> Function:
        def run(**arguments: Any) -> object:
            assert self._catalogue
            return self._catalogue(routed.server, routed.name, arguments)

        return Function(read_tool(routed.tool), run)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
