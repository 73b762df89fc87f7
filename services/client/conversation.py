"""Runs whole turns around the caller's own model and tools."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from trueloom.client.agent import Agent, Catalogue
from trueloom.client.clients import Client
from trueloom.client.events import Emit, Event, Skipped
from trueloom.client.functions import Function
from trueloom.client.history import History, PastTurn
from trueloom.client.loop import Model
from trueloom.client.messages import Content, Json, Message, from_user
from trueloom.client.reply import Reply
from trueloom.client.starts import ModeName, Policies
from trueloom.client.turn import AgentTurn
from trueloom.formats.tools import ToolCall
from trueloom.tailor.v1.turn_pb2 import AllowList
from trueloom.type.v1.context_pb2 import ORIGIN_RETRY, TurnContext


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
        self._agent = Agent(
            services=client._services,
            model=model,
            system=system,
            tools=tuple(tools),
            catalogue=catalogue,
            allow_list=allow_list,
            space_id=space_id,
            memory_tools=memory_tools,
            mode=mode,
            policy=policy,
            max_steps=max_steps,
            prior_calls_unknown=prior_tool_calls_unknown,
            corrections=corrections,
        )
        self._models = tuple(models)
        self._actor_id = actor_id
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
        briefer = self._agent.briefer(context, said, self._history, emit)
        briefing = await briefer.brief(self._models, self._agent.space_id)
        self._history.private |= context.private
        if briefing.readout:
            self._last = None
            notes = {"conversation_id": self.conversation_id, "private": context.private}
            self._history.add(
                PastTurn(said, [Message("assistant", briefing.readout)].copy, notes.copy)
            )
            await emit(briefing.readout)
            return
        self._last = turn = self._agent.prepare(context, said, self._history, briefing)
        self._history.add(PastTurn(said, lambda: turn.messages, lambda: turn.notes))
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
            briefer = self._agent.briefer(context, stored.message, self._history, only_skips)
            briefing = await briefer.brief_again(model, notes.get("task", ""), self._agent.space_id)
            self._last = turn = self._agent.prepare(
                context, stored.message, self._history, briefing
            )
            turn.resume(stored.answer(), notes)
            stored = PastTurn(stored.message, lambda: turn.messages, lambda: turn.notes)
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
