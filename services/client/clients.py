"""The way in: one object that reaches all four services."""

import asyncio
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Self, cast

import grpc

from trueloom.client import erasure
from trueloom.client.answering import Again, Answering
from trueloom.client.connections import Connections
from trueloom.client.corrections import Correct, asking_with
from trueloom.client.gates import Gates
from trueloom.client.history import spoken
from trueloom.client.messages import Content, calls_in, from_user
from trueloom.client.reply import Reply
from trueloom.client.services import Services
from trueloom.client.sources import Source
from trueloom.client.starts import ModeName, Policies, new_start
from trueloom.client.transcripts import read_context
from trueloom.formats.tools import ToolCall
from trueloom.gate.v1.gate_pb2_grpc import GateServiceStub
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.channels import open_blocking_channel, open_channel
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub
from trueloom.type.v1.context_pb2 import TurnContext
from trueloom.type.v1.ticket_pb2 import Ticket


class Client:
    """Make one for the process, inside its event loop, and share it.

    `server` and `key` default to TRUELOOM_SERVER and TRUELOOM_KEY. Each service is at `server`,
    unless it is given an address of its own, or False to have turns go without it. `timeout` is
    how long a turn waits for a service before it goes on alone.

    `gate`, `retry`, `tailor` and `recall` are the generated stubs, with the key already attached.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        key: str | None = None,
        gate: str | bool = True,
        retry: str | bool = True,
        tailor: str | bool = True,
        recall: str | bool = True,
        timeout: float = 5,
    ) -> None:
        _require_running_loop()
        self._connections = reach = Connections(server, key, open_channel)
        self.gate = GateServiceStub(cast(grpc.aio.Channel, reach.keyed(gate)))
        self.retry = RetryServiceStub(cast(grpc.aio.Channel, reach.keyed(retry)))
        self.tailor = TailorServiceStub(cast(grpc.aio.Channel, reach.keyed(tailor)))
        self.recall = RecallServiceStub(cast(grpc.aio.Channel, reach.keyed(recall)))
        self._stores = _stores(self, retry=retry, tailor=tailor, recall=recall)
        self._services = Services(
            Gates(reach.channel(gate), reach.keyed(gate), timeout) if gate else None,
            self.retry if retry else None,
            self.tailor if tailor else None,
            self.recall if recall else None,
            timeout,
        )

    def stream_reply(
        self,
        source: Source | Ticket,
        *,
        user_message: Content = "",
        tools: Iterable[object] = (),
        again: Again | None = None,
        context: TurnContext | None = None,
        prior_tool_calls: Iterable[ToolCall] = (),
        model: str = "",
        task: str = "",
        mode: ModeName | None = None,
        policy: Policies | None = None,
        system: Content = "",
        history: Iterable[object] = (),
        prior_tool_calls_unknown: bool = False,
        correct: Correct | None = None,
    ) -> Reply:
        """Gates a model's stream.

        `again(instruction, model)` returns a new stream, for coaching or a retry. Without it, a
        withheld reply is shown after all. Give a leased ticket as `source` to answer that.

        `correct(instruction, model, tools)` does the same with just those tools, and so lets a turn
        that wrote be answered again: it then gets only the tools that read.
        """
        if isinstance(tools, str | Mapping):
            raise TypeError("`tools` must be a list of names or definitions")
        tools = list(tools)
        prompts, earlier = read_context(history)
        start = new_start(
            context,
            from_user(user_message).text,
            tools=tools,
            prior_tool_calls=[*prior_tool_calls, *calls_in(earlier)],
            model=model,
            task=task,
            mode=mode,
            policy=policy,
            system="\n\n".join(filter(None, (from_user(system).text, *prompts))),
            history=spoken(earlier),
            prior_tool_calls_unknown=prior_tool_calls_unknown,
            can_correct=correct is not None,
        )
        with_all, with_readers = asking_with(correct, tools) if correct else (None, None)
        answering = partial(Answering, self._services, again or with_all, with_readers)
        if not isinstance(source, Ticket):
            return Reply(lambda emit: answering(emit).answer(start, source))
        if not (correct or (again and not source.correction)):
            needed = "a correction needs `correct`" if again else "a ticket needs `again`"
            raise ValueError(f"answering {needed}")
        return Reply(lambda emit: answering(emit).retry(start, source))

    async def erase_actor(self, actor_id: str) -> erasure.Erased:
        """Erases a person from each service, and says what went. It needs an admin key.

        If any service does not confirm, the others still erase, and `IncompleteErasure` is raised.
        """
        return await erasure.erase_actor(self._stores, actor_id)

    async def close(self) -> None:
        for channel in self._connections.opened.values():
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class SyncClient:
    """The same four stubs for code that blocks. `gate.CheckReply` gates a whole reply."""

    def __init__(
        self,
        server: str | None = None,
        *,
        key: str | None = None,
        gate: str = "",
        retry: str | bool = "",
        tailor: str | bool = "",
        recall: str | bool = "",
    ) -> None:
        self._connections = reach = Connections(server, key, open_blocking_channel)
        self.gate = GateServiceStub(cast(grpc.Channel, reach.keyed(gate)))
        self.retry = RetryServiceStub(cast(grpc.Channel, reach.keyed(retry)))
        self.tailor = TailorServiceStub(cast(grpc.Channel, reach.keyed(tailor)))
        self.recall = RecallServiceStub(cast(grpc.Channel, reach.keyed(recall)))
        self._stores = _stores(self, retry=retry, tailor=tailor, recall=recall)

    def erase_actor(self, actor_id: str) -> erasure.Erased:
        """As `Client.erase_actor`. A service given as False is left out."""
        return erasure.erase_actor_blocking(self._stores, actor_id)

    def close(self) -> None:
        for channel in self._connections.opened.values():
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _stores(client: Client | SyncClient, **services: str | bool) -> dict[str, object]:
    return {name: getattr(client, name) for name, at in services.items() if at is not False}


def _require_running_loop() -> None:
    """A channel made before `asyncio.run` belongs to another loop, and fails at its first call."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        raise RuntimeError("make a Client inside a coroutine, or use SyncClient") from None
