"""Decides, from one step's markers, whether its text flows or is held."""

from trueloom.gate.turn import Shape

HEAD_LENGTH = 200
"""A marker must start within this many characters of text, or the gate fails open."""

RISK_SHAPES = frozenset({Shape.QUESTION, Shape.BLOCKED, Shape.PROPOSAL})


class Sentinel:
    """Text waits until the shape is known. A risk shape holds the rest of the step for good."""

    def __init__(self, *, waits: bool) -> None:
        self.shape: Shape | None = None
        self.followed = False
        self.held = False
        self._open = not waits
        self._length = 0
        self._waiting: list[str] = []

    @property
    def awaiting_shape(self) -> bool:
        """Whether text waits that only a marker, more text or the head timeout will let go."""
        return bool(self._waiting) and not self.held

    @property
    def holds_text(self) -> bool:
        return bool(self._waiting) and self.held

    def steady_for(self, most: int) -> int:
        """`most`, or less if less text than that would end the wait for a marker."""
        return min(most, HEAD_LENGTH - self._length) if self.awaiting_shape else most

    def marker(self, shape: Shape | None) -> None:
        # Waiting text is not let go yet, because a risk marker may follow in the same sequence.
        self._open = True
        if shape:
            self.shape = shape
            # Judged by length alone, so that a timeout cannot change the assessment.
            self.followed = self.followed or self._length < HEAD_LENGTH
            self.held = self.held or shape in RISK_SHAPES

    def text(self, text: str) -> str:
        self._length += len(text)
        self._waiting.append(text)
        return self.fail_open() if self._open or self._length >= HEAD_LENGTH else ""

    def fail_open(self) -> str:
        """Stops waiting for a marker."""
        self._open = True
        return "" if self.held else self.flush()

    def flush(self) -> str:
        """Lets go of everything, held or not."""
        text = "".join(self._waiting)
        self._waiting.clear()
        return text
