"""Erases a person from every service that stores anything. The gate stores nothing."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import grpc

from trueloom.recall.v1 import note_requests_pb2
from trueloom.retry.v1 import ledger_pb2
from trueloom.tailor.v1 import turn_pb2

Erased: TypeAlias = dict[str, dict[str, int]]
"""What went, by service: `{"recall": {"erased_notes": 30}}`."""

# As long as a service lets its own erasure take.
_SECONDS = 600
_REQUESTS = {
    "retry": ledger_pb2.EraseActorRequest,
    "tailor": turn_pb2.EraseActorRequest,
    "recall": note_requests_pb2.EraseActorRequest,
}


class IncompleteErasure(Exception):
    """Some services did not confirm. The others have erased, and it is safe to call again."""

    def __init__(self, erased: Erased, failed: dict[str, grpc.RpcError]) -> None:
        causes = (f"{name} ({e.code().name}: {e.details()})" for name, e in failed.items())
        super().__init__(f"not erased from {', '.join(causes)}")
        self.erased, self.failed = erased, failed


async def erase_actor(stubs: Mapping[str, Any], actor_id: str) -> Erased:
    answers: dict[str, Any] = {}
    for name, stub in stubs.items():
        try:
            answers[name] = await _call(name, stub, actor_id)
        except grpc.RpcError as error:
            answers[name] = error
    return _summed_up(answers)


def erase_actor_blocking(stubs: Mapping[str, Any], actor_id: str) -> Erased:
    answers: dict[str, Any] = {}
    for name, stub in stubs.items():
        try:
            answers[name] = _call(name, stub, actor_id)
        except grpc.RpcError as error:
            answers[name] = error
    return _summed_up(answers)


def _call(name: str, stub: Any, actor_id: str) -> Any:
    return stub.EraseActor(_REQUESTS[name](actor_id=actor_id), timeout=_SECONDS)


def _summed_up(answers: Mapping[str, Any]) -> Erased:
    failed = {name: each for name, each in answers.items() if isinstance(each, grpc.RpcError)}
    erased = {name: _counts(each) for name, each in answers.items() if name not in failed}
    if failed:
        raise IncompleteErasure(erased, failed)
    return erased


def _counts(response: Any) -> dict[str, int]:
    values = {field.name: getattr(response, field.name) for field in response.DESCRIPTOR.fields}
    return {name: value for name, value in values.items() if isinstance(value, int)}
