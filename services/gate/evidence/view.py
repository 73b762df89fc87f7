"""The one view of a turn that every check shares."""

from trueloom.gate.turn import Turn


class Evidence:
    """A turn, read lazily."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
