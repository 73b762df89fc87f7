"""Finds the snippets of a Markdown page, and the output that the page shows for them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_SNIPPET = re.compile(
    r"""
    (?: ^<!--\s* (?P<directive>not\ run|given) (?P<argument>(?:(?!-->).)*) -->\n+ )?
    ^```(?P<language>\w*)\n (?P<code>.*?) ^```$
    (?: \n+ ```(?:text|json)\n (?P<output>.*?) ^```$ )?
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_CALLS_THE_SUITE = re.compile(r"(^|[\s/(])(trueloom|grpcurl) ")
_SETS_UP = re.compile(
    r"^(make|git|pip|uv|docker|kubectl) |trueloom (up|serve|chat)\b", re.MULTILINE
)


@dataclass(frozen=True)
class Snippet:
    place: str
    language: str
    code: str
    output: str | None
    excused: bool

    @property
    def runnable(self):
        if self.language in ("sh", "bash"):
            wanted = _CALLS_THE_SUITE.search(self.code) and not _SETS_UP.search(self.code)
        else:
            wanted = self.language == "python"
        return bool(wanted) and not self.excused

    @property
    def needs_grpcurl(self):
        return "grpcurl " in self.code


def snippets(page):
    text = (ROOT / page).read_text()
    return [_snippet(page, text, found) for found in _SNIPPET.finditer(text)]


def _snippet(page, text, found):
    line = text.count("\n", 0, found.start("code"))
    given = found["argument"].lstrip() if found["directive"] == "given" else ""
    return Snippet(
        place=f"{page}:{line}",
        language=found["language"],
        code=given + found["code"],
        output=found["output"],
        excused=found["directive"] == "not run",
    )


def matches(shown, printed):
    """Whether `printed` is what a page shows, where `…` stands for any text."""
    parts = [re.escape(" ".join(part.split())) for part in shown.split("…")]
    return re.fullmatch(".*".join(parts), " ".join(printed.split())) is not None
