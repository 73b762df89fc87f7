"""Reads a logged conversation into turns.

It takes OpenAI chat messages, OpenAI Responses items and Anthropic messages, in any mix. A turn is
what the agent did between one message from the user and the next.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from trueloom.formats.entries import Called, Entry, Returned, Said, Wrote, read_entries
from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome

_API_FIELDS = frozenset({"messages", "model", "choices", "stop_reason"})


@dataclass(frozen=True, slots=True)
class Step:
    """Some text, and the calls that followed it."""

    deltas: tuple[str, ...] = ()
    calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True, slots=True)
class LoggedTurn:
    user_message: str
    steps: tuple[Step, ...]
    prior_calls: tuple[ToolCall, ...] = ()
    refused: bool = False
    """The provider marked the reply as a refusal, or filtered it."""
    system: str = ""
    history: tuple[tuple[str, str], ...] = ()
    prior_calls_unknown: bool = False

    @property
    def unfinished(self) -> bool:
        """Whether it ends on a call, as each request of a tool loop does but the last."""
        return bool(self.steps[-1].calls)


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and ("role" in value or "call_id" in value)


def logged_request(log: Mapping[str, Any]) -> Mapping[str, Any]:
    """The part of a log's row that was sent to the model, which may be all of it."""
    request = _body(log.get("request", log))
    return request if isinstance(request, Mapping) else log


def logged_messages(log: Mapping[str, Any]) -> list[object] | None:
    """The messages of a logged request, then its response's. None if `log` is no such thing."""
    request = logged_request(log)
    asked = request.get("messages", request.get("input"))
    if asked is None:
        return None
    if isinstance(asked, str) and "messages" not in request:
        asked = [{"role": "user", "content": asked}]
    if not isinstance(asked, list):
        raise FormatError('"messages" must be a list')
    return [*asked, *_response_messages(_body(log.get("response", log.get("reply", log))))]


def read_turns(messages: Sequence[object]) -> list[LoggedTurn]:
    """The turns in which the agent wrote or called a tool, oldest first."""
    conversation = _Conversation()
    for number, message in enumerate(messages, 1):
        try:
            for entry in read_entries(message):
                conversation.add(entry)
        except FormatError as error:
            raise FormatError(f"message {number}: {error}") from None
    return list(conversation.turns())


def _body(logged: object) -> object:
    """A request or response as the API has it. Batch files wrap it, and proxies keep it as text."""
    if isinstance(logged, Mapping) and isinstance(body := _body(logged.get("body")), Mapping):
        return body
    if isinstance(logged, str) and logged.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            # A reply may itself be JSON.
            if _API_FIELDS & (parsed := json.loads(logged)).keys():
                return parsed
    return logged


def _response_messages(response: object) -> list[object]:
    if isinstance(response, list):
        return response
    if not isinstance(response, Mapping):
        return [] if response is None else [{"role": "assistant", "content": response}]
    match response:
        case {"choices": [{"message": {**message}} as choice, *_]}:
            return [{"role": "assistant", **message, "finish_reason": choice.get("finish_reason")}]
        case {"output": output}:
            return _response_messages(output)
        case {"role": _} | {"content": _}:
            return [{"role": "assistant", **response}]
        case {"messages": _} | {"input": _} | {"request": _} if "choices" not in response:
            return []  # The row is the request alone.
    raise FormatError('the response holds no message: it needs "choices", "output" or "content"')


@dataclass(slots=True)
class _OpenStep:
    deltas: tuple[str, ...] = ()
    calls: list[ToolCall] = field(default_factory=list)


@dataclass(slots=True)
class _OpenTurn:
    said: list[str] = field(default_factory=list)
    steps: list[_OpenStep] = field(default_factory=list)
    refused: bool = False


class _Conversation:
    def __init__(self) -> None:
        self._turns = [_OpenTurn()]
        self._unanswered: list[tuple[list[ToolCall], int]] = []

    def add(self, entry: Entry) -> None:
        turn = self._turns[-1]
        match entry:
            case Said(text) if turn.steps:
                self._turns.append(_OpenTurn([text]))
            case Said(text):
                turn.said.append(text)
            case Wrote(text, refusal):
                turn.steps.append(_OpenStep((text,)))
                turn.refused = refusal
            case Called(call):
                self._add_call(turn, call)
            case Returned():
                self._add_result(entry)

    def turns(self) -> Iterator[LoggedTurn]:
        prior: tuple[ToolCall, ...] = ()
        history: tuple[tuple[str, str], ...] = ()
        for turn in self._turns:
            steps = tuple(Step(step.deltas, tuple(step.calls)) for step in turn.steps)
            if steps:
                said = "\n\n".join(turn.said)
                yield LoggedTurn(said, steps, prior, turn.refused, history=history)
                wrote = "\n\n".join(text for step in steps for text in step.deltas)
                history += (("user", said), ("assistant", wrote))
            prior += tuple(call for step in steps for call in step.calls)

    def _add_call(self, turn: _OpenTurn, call: ToolCall) -> None:
        if not turn.steps:
            turn.steps.append(_OpenStep())
        calls = turn.steps[-1].calls
        if call.outcome is ToolOutcome.UNKNOWN:
            self._unanswered.append((calls, len(calls)))
        calls.append(call)

    def _add_result(self, returned: Returned) -> None:
        """Matches by id, latest first. A result without one goes to the oldest call that fits."""
        waiting = reversed(self._unanswered) if returned.call_id else self._unanswered
        for calls, index in waiting:
            if returned.answers(calls[index]):
                result, outcome = returned.result, returned.outcome
                calls[index] = replace(calls[index], result=result, outcome=outcome)
                self._unanswered = [
                    w for w in self._unanswered if w[0] is not calls or w[1] != index
                ]
                return
        # No call: the log was trimmed to fit a context window, and the result proves nothing alone.
