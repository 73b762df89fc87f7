"""Follows just enough Markdown to know where code is, since brackets in code are text."""

import re

# Before a fence on its line there may be only the marks of quotes and of list items.
_past_margin = re.compile(r"[^\s\d>+*.)-]").search


class CodeTracker:
    """Told of a step's text in order, it knows whether a fence or a backtick span is open."""

    def __init__(self) -> None:
        self.line_start = True
        self.in_margin = True
        self.fence = ""
        self.span = ""
        self._on_opening_line = False
        self._nested = False

    def text(self, text: str) -> None:
        """Text with no run of backticks or tildes that matters."""
        _, newline, last_line = text.rpartition("\n")
        if newline:
            self.line_start = self.in_margin = True
            self.span, self._on_opening_line = "", False
        if last_line and not last_line.isspace():
            self.line_start = False
            self.in_margin = self.in_margin and not _past_margin(last_line)

    def run(self, run: str) -> None:
        """A run of backticks or of tildes."""
        if self.fence:
            opens_line = self.in_margin if self._nested else self.line_start
            if run.startswith(self.fence) and (opens_line or self._on_opening_line):
                self.fence = ""
        elif self.in_margin and len(run) >= 3:
            self.fence, self._on_opening_line, self._nested = run, True, not self.line_start
        elif run == self.span:
            self.span = ""
        elif not self.span and run[0] == "`":
            self.span = run
        self.line_start = self.in_margin = False
