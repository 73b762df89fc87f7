"""Reads a logged conversation into turns.

It takes OpenAI chat messages, OpenAI Responses items and Anthropic messages, in any mix. A turn is
what the agent did between one message from the user and the next.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trueloom.formats.entries import Called, Entry, Returned, Said, Wrote, read_entries
from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome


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
    """The provider marked the reply as a refusal."""


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and ("role" in value or "call_id" in value)


def logged_messages(log: Mapping[str, Any]) -> list[object] | None:
    """The messages of a logged request, then its response's. None if `log` is no such thing."""
    request = log["request"] if isinstance(log.get("request"), Mapping) else log
    asked = request.get("messages", request.get("input"))
    if asked is None:
        return None
    if isinstance(asked, str) and "messages" not in request:
        asked = [{"role": "user", "content": asked}]
    if not isinstance(asked, list):
        raise FormatError('"messages" must be a list')
    return [*asked, *_response_messages(log.get("response", log))]


def read_turns(messages: Sequence[object]) -> list[LoggedTurn]:
    """The turns in which the agent replied, oldest first."""
    conversation = _Conversation()
    for number, message in enumerate(messages, 1):
        try:
            for entry in read_entries(message):
                conversation.add(entry)
        except FormatError as error:
            raise FormatError(f"message {number}: {error}") from None
    return list(conversation.turns())


def _response_messages(response: object) -> list[object]:
    if isinstance(response, str):
        return [{"role": "assistant", "content": response}]
    if not isinstance(response, Mapping):
        return []
    choices, output = response.get("choices"), response.get("output")
    if isinstance(choices, list) and choices and isinstance(choices[0], Mapping):
        return [choices[0].get("message")]
    if output is not None:
        return output if isinstance(output, list) else _response_messages(output)
    return [response] if "role" in response else []


@dataclass(slots=True)
class _OpenStep:
    texts: list[str] = field(default_factory=list)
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
                turn.steps.append(_OpenStep([text]))
                turn.refused = refusal
            case Called(call):
                self._add_call(turn, call)
            case Returned():
                self._add_result(entry)

    def turns(self) -> Iterator[LoggedTurn]:
        prior: tuple[ToolCall, ...] = ()
        for turn in self._turns:
            steps = tuple(Step(tuple(step.texts), tuple(step.calls)) for step in turn.steps)
            if any(any(step.deltas) or not step.calls for step in steps):
                yield LoggedTurn("\n\n".join(turn.said), steps, prior, turn.refused)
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
                outcome = ToolOutcome.FAILED if returned.failed else None
                calls[index] = replace(calls[index], result=returned.result, outcome=outcome)
                self._unanswered = [
                    w for w in self._unanswered if w[0] is not calls or w[1] != index
                ]
                return
        # No call: the log was trimmed to fit a context window, and the result proves nothing alone.
