"""The terms in which the proxy sees any API: a reply is blocks, and its stream is frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar

Json = dict[str, Any]


class BlockKind(Enum):
    """What a block holds."""

    TEXT = auto()
    THOUGHT = auto()
    CALL = auto()
    """A call for the caller to run."""
    HOSTED_CALL = auto()
    """A call that the provider runs."""
    OTHER = auto()


class Timing(Enum):
    """When a frame may go, once the frames before it have and its own text is released."""

    TEXT = auto()
    """At once. It shows nothing but text, which may be rewritten."""
    AT_ONCE = auto()
    WITH_NEXT = auto()
    """With the next frame that shows something, so a withheld reply leaves no empty shell."""
    CLOSING = auto()
    """The same, and it closes a block of text."""
    LAST = auto()
    """After the verdict."""


@dataclass(slots=True)
class Frame:
    """One server-sent event. Its data stays as it came, so that a clean reply is unchanged."""

    timing: Timing
    block: int | None = None
    text: str = ""
    data: str | Json = ""
    name: str = ""
    divisible: bool = True
    """If its timing is TEXT, it may be cut in two: it has no field that must not come twice."""
    text_block: int | None = None
    """Where its text belongs, if not in `block`."""


@dataclass(slots=True)
class Block:
    """A content block of Anthropic's, an output item of Responses, or a part of a Chat message."""

    kind: BlockKind
    data: Json = field(default_factory=dict)
    text: str = ""
    edited: bool = False
    """Its text is no longer what its data and its events say."""
    begun: bool = False
    """The caller has had a frame of it."""
    closed: bool = False
    sent: int = 0
    """How many characters of its text the caller has had."""
    unsent: list[Json] = field(default_factory=list)


class ReplyFormat(ABC):
    """How one API writes a reply. An instance reads one response, event by event."""

    binds_thoughts: ClassVar[bool] = False
    """The provider takes thinking back only under the very prompt that it was written for."""
    splits_text: ClassVar[bool] = False
    """One sentence may run across several blocks."""
    numbers_events: ClassVar[bool] = False

    def __init__(self) -> None:
        self.body: Json = {}
        """All of the response but its blocks: the id, the usage, why it stopped."""
        self.blocks: dict[int, Block] = {}

    @abstractmethod
    def read(self, event: Json) -> Frame: ...

    @staticmethod
    @abstractmethod
    def events_of(body: Json) -> Iterator[Json]:
        """A response that came whole, as events for `read`."""

    @staticmethod
    @abstractmethod
    def with_text(event: Json, text: str) -> Json:
        """An event of text alone, with other text."""

    @staticmethod
    @abstractmethod
    def whole(body: Json, blocks: Sequence[Block]) -> Json: ...

    @staticmethod
    @abstractmethod
    def opening(body: Json) -> Iterator[Json]:
        """The events that come before any block."""

    @staticmethod
    @abstractmethod
    def rest(body: Json, blocks: Sequence[Block]) -> Iterator[Json | str]:
        """What the caller has not had of these blocks, and then the end of the stream."""

    @staticmethod
    def error(status: int, message: str) -> Json:
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    @classmethod
    def error_event(cls, status: int, message: str) -> Json:
        return cls.error(status, message)


def without(data: Json, *names: str) -> Json:
    return {name: value for name, value in data.items() if name not in names}
