"""Runs whole turns around the caller's own model and tools."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from trueloom.client.briefing import Briefer, Briefing
from trueloom.client.clients import Client
from trueloom.client.events import Emit
from trueloom.client.functions import Function
from trueloom.client.history import History
from trueloom.client.loop import Loop, Model
from trueloom.client.reply import Reply
from trueloom.client.starts import ModeName, Policies, new_start
from trueloom.client.step import Message, Step
from trueloom.client.turn import Turn
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.characters import whole_characters
from trueloom.runtime.wire import read_tool
from trueloom.tailor.v1.turn_pb2 import AllowList, FitTurnRequest, RoutedTool
from trueloom.type.v1.context_pb2 import TurnContext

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
        history: Iterable[Mapping[str, str]] = (),
        prior_tool_calls: Iterable[ToolCall] = (),
        mode: ModeName | None = None,
        policy: Policies | None = None,
        max_steps: int = 16,
        max_history: int = 20,
    ) -> None:
        if not models or isinstance(models, str):
            raise ValueError("`models` must be a list with at least one model's name")
        self.conversation_id = conversation_id or uuid.uuid4().hex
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
        self._history = History(history, prior_tool_calls, max_history)
        self._mode = mode
        self._policy = policy
        self._max_steps = max_steps
        self._last: Turn | None = None
        self._private = False

    def turn(self, message: str, *, private: bool = False) -> Reply:
        """Answers a message: route, fit, recall, stream, gate, coach or retry, report."""
        if not message.strip():
            raise ValueError("the message is empty")
        return Reply(partial(self._answer, whole_characters(message), private))

    def flag(self, complaint: str = "") -> Reply:
        """Answers the last message again, because its user was not content."""
        if self._last is None:
            raise ValueError("there is no reply from a model to flag")
        return Reply(partial(self._last.flag, complaint))

    async def _answer(self, message: str, private: bool, emit: Emit) -> None:
        context = TurnContext(
            conversation_id=self.conversation_id,
            turn_id=uuid.uuid4().hex,
            actor_id=self._actor_id,
            # The model is shown earlier turns and may quote them, so privacy lasts.
            private=private or self._private,
        )
        request = FitTurnRequest(
            context=context,
            user_message=message,
            history=self._history.for_tailor(),
            offered_tools=[tool.definition.name for tool in self._tools],
            allow_list=self._allow_list,
        )
        briefing = await Briefer(self._services, request, emit).brief(self._models, self._space_id)
        self._private |= context.private
        if briefing.readout:
            self._last = None
            self._history.add(message, lambda: [Message("assistant", briefing.readout)])
            await emit(briefing.readout)
            return
        self._last = turn = self._prepare(context, message, briefing)
        self._history.add(message, lambda: turn.messages)
        await turn.answer(emit)
        if briefing.fit.tier:
            await turn.report_tool_use(emit)

    def _prepare(self, context: TurnContext, message: str, briefing: Briefing) -> Turn:
        fit, route, memory = briefing.fit, briefing.route, briefing.memory
        functions = [*self._tools, *map(self._routed, fit.tools)]
        step = Step(
            route.model,
            _paragraphs(self._system, fit.stable_prompt, memory.prompt if memory else ""),
            # Many chat templates take one system message, so the turn's text joins the user's.
            # It goes first, because a small model answers whatever it read last.
            (*self._history.messages(), Message("user", _paragraphs(fit.turn_prompt, message))),
            tuple(function.definition for function in functions),
        )
        start = new_start(
            context,
            message,
            tools=step.tools,
            prior_tool_calls=self._history.calls(),
            model=route.model,
            task=route.task,
            mode=self._mode,
            policy=self._policy,
        )
        loop = Loop(self._model, step, functions, self._max_steps)
        return Turn(self._services, start, loop, memory)

    def _routed(self, routed: RoutedTool) -> Function:
        def run(**arguments: Any) -> object:
            assert self._catalogue
            return self._catalogue(routed.server, routed.name, arguments)

        return Function(read_tool(routed.tool), run)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
