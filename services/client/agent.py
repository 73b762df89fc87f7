"""What stays the same over a conversation, and how one turn is set up from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from trueloom.client.briefing import Briefer, Briefing
from trueloom.client.events import Emit
from trueloom.client.functions import Function
from trueloom.client.history import History
from trueloom.client.loop import Loop, Model
from trueloom.client.memory import MemoryTools
from trueloom.client.messages import Message
from trueloom.client.services import Services
from trueloom.client.starts import ModeName, Policies, new_start
from trueloom.client.step import Step
from trueloom.client.turn import AgentTurn
from trueloom.runtime.wire import read_tool
from trueloom.tailor.v1.turn_pb2 import AllowList, FitTurnRequest, RoutedTool
from trueloom.type.v1.context_pb2 import TurnContext

Catalogue = Callable[[str, str, dict[str, Any]], object]
"""Runs a tool that tailor routed, given its server, its name and the arguments."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Agent:
    services: Services
    model: Model
    system: str
    tools: tuple[Function, ...]
    catalogue: Catalogue | None
    allow_list: AllowList | None
    space_id: str
    memory_tools: bool
    mode: ModeName | None
    policy: Policies | None
    max_steps: int
    prior_calls_unknown: bool
    corrections: bool

    def __post_init__(self) -> None:
        if not all(isinstance(tool, Function) for tool in self.tools):
            raise TypeError("each of `tools` must be a Function(definition, run)")
        if self.memory_tools and not (self.space_id and self.services.recall):
            raise ValueError("`memory_tools` needs a `space_id`, and a client with recall")

    def briefer(self, context: TurnContext, said: Message, history: History, emit: Emit) -> Briefer:
        request = FitTurnRequest(
            context=context,
            user_message=said.text,
            history=history.for_tailor(),
            offered_tools=[tool.definition.name for tool in self._functions(context)],
            # A tool that nobody can run must not be announced to the model.
            allow_list=self.allow_list if self.catalogue else AllowList(),
        )
        return Briefer(self.services, request, emit)

    def prepare(
        self, context: TurnContext, said: Message, history: History, briefing: Briefing
    ) -> AgentTurn:
        fit, route, memory = briefing.fit, briefing.route, briefing.memory
        functions = [*self._functions(context), *map(self._routed, fit.tools)]
        step = Step(
            route.model,
            _paragraphs(self.system, fit.stable_prompt, memory.prompt if memory else ""),
            # Many chat templates take one system message, so the turn's text joins the user's.
            # It goes first, because a small model answers whatever it read last.
            (
                *history.messages(),
                replace(said, text=_paragraphs(fit.turn_prompt, said.text)),
            ),
            tuple(function.definition for function in functions),
        )
        start = new_start(
            context,
            said.text,
            tools=step.tools,
            prior_tool_calls=history.calls(),
            model=route.model,
            task=route.task,
            mode=self.mode,
            policy=self.policy,
            system=_paragraphs(step.system, fit.turn_prompt),
            history=history.for_gate(),
            prior_tool_calls_unknown=self.prior_calls_unknown,
            can_correct=self.corrections,
        )
        loop = Loop(self.model, step, functions, self.max_steps)
        return AgentTurn(self.services, start, loop, memory)

    def _functions(self, context: TurnContext) -> list[Function]:
        """A tool of the caller's keeps its name, should one of memory's have it too."""
        if not (self.memory_tools and self.services.recall):
            return list(self.tools)
        taken = {tool.definition.name for tool in self.tools}
        memory = MemoryTools(self.services.recall, self.space_id, context).functions()
        return [*self.tools, *(tool for tool in memory if tool.definition.name not in taken)]

    def _routed(self, routed: RoutedTool) -> Function:
        def run(**arguments: Any) -> object:
            assert self.catalogue
            return self.catalogue(routed.server, routed.name, arguments)

        return Function(read_tool(routed.tool), run)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
