"""Results go to stdout. Warnings, errors and progress go to stderr."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import DownloadColumn, MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

# What is printed is mostly other people's text, whose brackets are not rich's markup.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


def print_json(row: object) -> None:
    # Escaped to ASCII, so that no terminal encoding or line splitter can break a row.
    sys.stdout.write(json.dumps(row) + "\n")
    sys.stdout.flush()


def warn(message: str) -> None:
    stderr.print(Text.assemble(("warning: ", "yellow"), message))


def complain(message: str) -> None:
    stderr.print(Text.assemble(("error: ", "bold red"), message))


def table(*columns: str, title: str | None = None) -> Table:
    return Table(
        *columns, title=title, box=None, pad_edge=False, title_justify="left", title_style="bold"
    )


@contextmanager
def progress(
    description: str, total: int | None, *, of_bytes: bool = False
) -> Iterator[Callable[[float], None]]:
    """A bar, on a terminal only. Yields the function that advances it."""
    with Progress(
        *Progress.get_default_columns(),
        DownloadColumn() if of_bytes else MofNCompleteColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not stderr.is_terminal,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)
