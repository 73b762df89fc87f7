"""A conversation's recent turns, as the model, the gate, tailor and a store each need them."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

from trueloom.client.messages import Json, Message, calls_in
from trueloom.client.transcripts import read_messages, read_stored_call, write_message
from trueloom.formats.tools import ToolCall
from trueloom.tailor.v1 import turn_pb2

_MARKER = re.compile(r"\A\[\[SHAPE: \w+\]\] ")
_MESSAGES_FOR_TAILOR = 6
# Calls outlast their turns, since a reply may restate work that the model no longer sees.
_OLDER_CALLS = 200


@dataclass(frozen=True, slots=True)
class PastTurn:
    """The answer and the notes are read when needed, because a flag can still change them."""

    message: Message
    answer: Callable[[], list[Message]]
    notes: Callable[[], Json]
    """What another process needs to know of the turn: its ids, its privacy and its writes."""


class History:
    def __init__(self, earlier: Iterable[object], calls: Iterable[ToolCall], turns: int) -> None:
        self._most_turns = turns
        self._turns: deque[PastTurn] = deque()
        self._older_calls = deque(calls, maxlen=_OLDER_CALLS)
        self.private = False
        """The model is shown earlier turns and may quote them, so privacy lasts."""
        answer: list[Message] = []
        for message, noted in read_messages(earlier):
            notes = dict(noted)
            self._older_calls += map(read_stored_call, notes.pop("older_calls", ()))
            self.private |= bool(notes.get("private"))
            if message.role == "user":
                self.add(PastTurn(message, (answer := []).copy, notes.copy))
                continue
            if not self._turns:
                self.add(PastTurn(Message("user", ""), answer.copy, dict))
            answer.append(message)

    @property
    def last_notes(self) -> Json:
        return self._turns[-1].notes() if self._turns else {}

    @property
    def conversation_id(self) -> str:
        ids = (turn.notes().get("conversation_id") for turn in reversed(self._turns))
        return str(next(filter(None, ids), ""))

    def add(self, turn: PastTurn) -> None:
        self._turns.append(turn)
        if len(self._turns) > max(self._most_turns, 1):  # The newest has yet to make its calls.
            self._older_calls += calls_in(self._turns.popleft().answer())

    def pop(self) -> PastTurn:
        return self._turns.pop()

    def messages(self) -> list[Message]:
        return [
            message
            for turn in (self._turns if self._most_turns else ())
            for message in (turn.message, *turn.answer())
        ]

    def calls(self) -> list[ToolCall]:
        recent = (message for turn in self._turns for message in turn.answer())
        return [*self._older_calls, *calls_in(recent)]

    def for_gate(self) -> list[tuple[str, str]]:
        return spoken(self.messages())

    def for_tailor(self) -> list[turn_pb2.HistoryMessage]:
        said = spoken(message for message in self.messages() if not message.calls)
        return [
            turn_pb2.HistoryMessage(
                author=turn_pb2.AUTHOR_USER if role == "user" else turn_pb2.AUTHOR_ASSISTANT,
                text=text,
            )
            for role, text in said[-_MESSAGES_FOR_TAILOR:]
        ]

    def as_json(self) -> list[Json]:
        written: list[Json] = []
        for turn in self._turns:
            older = [] if written else list(map(asdict, self._older_calls))
            written += write_message(turn.message, **turn.notes(), older_calls=older)
            written += (item for message in turn.answer() for item in write_message(message))
        return written


def spoken(messages: Iterable[Message]) -> list[tuple[str, str]]:
    return [(each.role, _MARKER.sub("", each.text)) for each in messages if each.text]
