"""Follows just enough Markdown to know where code is, since brackets in code are text."""


class CodeTracker:
    """Told of a step's text in order, it knows whether a fence or a backtick span is open."""

    def __init__(self) -> None:
        self.line_start = True
        self.fence = ""
        self.span = ""
        self._on_opening_line = False

    def text(self, text: str) -> None:
        """Text with no run of backticks or tildes that matters."""
        _, newline, last_line = text.rpartition("\n")
        if newline:
            self.line_start, self.span, self._on_opening_line = True, "", False
        if last_line and not last_line.isspace():
            self.line_start = False

    def run(self, run: str) -> None:
        """A run of backticks or of tildes."""
        if self.fence:
            if run.startswith(self.fence) and (self.line_start or self._on_opening_line):
                self.fence = ""
        elif self.line_start and len(run) >= 3:
            self.fence, self._on_opening_line = run, True
        elif run == self.span:
            self.span = ""
        elif not self.span and run[0] == "`":
            self.span = run
        self.line_start = False
