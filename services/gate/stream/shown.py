"""Counts the bytes that the user has seen, so that a replay shows none of them twice."""

from trueloom.gate.stream.characters import byte_length


class ShownBytes:
    __slots__ = ("released", "replayed")

    def __init__(self, replayed: int) -> None:
        self.released = 0
        self.replayed = replayed
        """What an earlier gate had shown of this reply."""

    @property
    def shown(self) -> int:
        return max(self.released, self.replayed)

    @property
    def caught_up(self) -> bool:
        return self.released >= self.replayed

    def show(self, text: str) -> str:
        """Counts `text` as released, and returns the part of it that is new to the user."""
        seen = self.replayed - self.released
        self.released += byte_length(text)
        return text.encode()[seen:].decode(errors="ignore") if seen > 0 else text
