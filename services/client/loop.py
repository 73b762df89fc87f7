"""The agent's loop for one turn: ask the model, run its calls, ask again."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace

from trueloom.client.corrections import WriteRefused, refusal
from trueloom.client.events import Emit, Skipped
from trueloom.client.functions import Function, failed, settle, unknown
from trueloom.client.messages import Message, calls_in, for_model, lasting
from trueloom.client.response import Response
from trueloom.client.sources import Source, opened
from trueloom.client.step import Step
from trueloom.formats.streams.pieces import Ending, Piece
from trueloom.formats.tools import ToolCall, parsed_arguments
from trueloom.gate.checks import only_reads

Model = Callable[[Step], Source]


class Loop:
    """Outlives an attempt, so that a second one sees what the first did."""

    def __init__(
        self, model: Model, first: Step, functions: Iterable[Function], steps: int
    ) -> None:
        self.messages: list[Message] = []
        """What the turn has added to `first`."""
        self.attempt_began = 0
        """Where in `messages` the latest attempt starts."""
        self.writes: set[str] = set()
        """The ids of earlier attempts' calls that must not be made again."""
        self._model = model
        self._first = first
        self._functions = {function.definition.name: function for function in functions}
        self._steps = steps

    @property
    def calls(self) -> list[ToolCall]:
        return calls_in(self.messages)

    async def attempt(
        self, model: str, emit: Emit, instruction: str = "", *, correction: bool = False
    ) -> AsyncIterator[Piece]:
        first = self._correcting() if correction else self._first
        if instruction:
            self.messages = [*lasting(self.messages), Message("user", instruction)]
        self.attempt_began = len(self.messages)
        hosted: dict[str, ToolCall] = {}
        for _ in range(self._steps):
            messages = for_model((*first.messages, *self.messages), model)
            response = Response(replace(first, model=model, messages=messages), hosted)
            try:
                async with opened(self._model(response.step)) as chunks:
                    async for chunk in chunks:
                        # An empty piece tells the gate that the model is at work.
                        for piece in response.read(chunk) or [""]:
                            yield piece
                        if response.forbidden:
                            raise refusal(response.forbidden)
                response.reader.end()
                await self._run_calls(response)
            finally:
                self._keep(response)
            for call in response.calls:
                yield call
            if response.ending is Ending.FAILED:
                await emit(Skipped("steps", "the model's response did not end normally"))
            if not response.goes_on:
                return
        await emit(Skipped("steps", f"the model was still calling tools after {self._steps} steps"))
        yield Ending.LENGTH

    def _correcting(self) -> Step:
        for message in self.messages:
            for call in message._hosted:
                if call.id in self.writes:
                    raise WriteRefused(f"the provider runs {call.name}, so it cannot be taken away")
        tools = tuple(filter(only_reads, self._first.tools))
        return replace(self._first, tools=tools, correction=True)

    async def _run_calls(self, response: Response) -> None:
        asked = list(response.to_run.values())
        response.whole = True
        if response.ending is not Ending.STOP:  # Its last call may have been cut short.
            response.calls = tuple(failed(c, "not run, since the reply was cut off") for c in asked)
            return
        # If the turn is abandoned while they run, later turns must still know of these calls.
        response.calls = tuple(unknown(call, "was interrupted") for call in asked)
        running = (self._settle(call, response.step) for call in asked)
        response.calls = tuple(await asyncio.gather(*running))

    async def _settle(self, call: ToolCall, step: Step) -> ToolCall:
        for made in self.calls:
            same = made.name == call.name and parsed_arguments(made) == parsed_arguments(call)
            if same and made.id in self.writes:
                return replace(made, id=call.id)
        offered = {tool.name: self._functions[tool.name] for tool in step.tools}
        if call.name in self._functions and call.name not in offered:
            return failed(call, "not run, since nothing may be changed now. Say what was done")
        return await settle(call, offered)

    def _keep(self, response: Response) -> None:
        hosted = response.reader.hosted
        # The result of a provider's call can come a response later, as it does after a pause.
        for at in range(self.attempt_began, len(self.messages)):
            made = tuple(hosted.get(call.id, call) for call in self.messages[at]._hosted)
            self.messages[at] = replace(self.messages[at], _hosted=made)
        message = Message("assistant", "", _hosted=tuple(response.hosted.values()))
        if response.whole:
            message = replace(message, text=response.text, calls=response.calls)
            message = replace(message, _echo=response.reader.echo, _model=response.step.model)
        if response.whole or message._hosted:
            self.messages.append(message)
