"""A conversation's recent turns, as the model, the gate and tailor each need them."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from trueloom.client.step import Message
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.characters import whole_characters
from trueloom.tailor.v1 import turn_pb2

_MARKER = re.compile(r"\A\[\[SHAPE: \w+\]\] ")
_MESSAGES_FOR_TAILOR = 6
# Calls outlast their turns, since a reply may restate work that the model no longer sees.
_OLDER_CALLS = 200


@dataclass(frozen=True, slots=True)
class _Exchange:
    message: str
    answer: Callable[[], list[Message]]
    """Read when needed, because a flag can still replace the answer."""

    def calls(self) -> list[ToolCall]:
        return [call for message in self.answer() for call in message.calls]


class History:
    def __init__(
        self, earlier: Iterable[Mapping[str, str]], calls: Iterable[ToolCall], turns: int
    ) -> None:
        self._turns = turns
        self._exchanges: deque[_Exchange] = deque()
        self._older_calls = deque(calls, maxlen=_OLDER_CALLS)
        answer: list[Message] = []
        for item in earlier:
            role, text = item.get("role"), item.get("content")
            if role not in ("user", "assistant") or not isinstance(text, str):
                raise ValueError('history takes {"role": "user" or "assistant", "content": text}')
            if role == "user" or not self._exchanges:
                answer = []
                self.add(whole_characters(text) if role == "user" else "", answer.copy)
            if role == "assistant":
                answer.append(Message("assistant", whole_characters(text)))

    def add(self, message: str, answer: Callable[[], list[Message]]) -> None:
        self._exchanges.append(_Exchange(message, answer))
        if len(self._exchanges) > max(self._turns, 1):  # The newest has yet to make its calls.
            self._older_calls += self._exchanges.popleft().calls()

    def messages(self) -> list[Message]:
        return [
            message
            for exchange in (self._exchanges if self._turns else ())
            for message in (Message("user", exchange.message), *exchange.answer())
            if message.text or message.calls
        ]

    def calls(self) -> list[ToolCall]:
        recent = (call for exchange in self._exchanges for call in exchange.calls())
        return [*self._older_calls, *recent]

    def for_tailor(self) -> list[turn_pb2.HistoryMessage]:
        said = [message for message in self.messages() if not message.calls]
        return [
            turn_pb2.HistoryMessage(
                author=turn_pb2.AUTHOR_USER if each.role == "user" else turn_pb2.AUTHOR_ASSISTANT,
                text=_MARKER.sub("", each.text),
            )
            for each in said[-_MESSAGES_FOR_TAILOR:]
        ]
