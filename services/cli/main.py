"""The entry point: finds the command, and turns failures into messages and exit statuses."""

import io
import os
import signal
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer
from pydantic import ValidationError

from trueloom.cli.failures import BadInput, Failure
from trueloom.cli.output import complain
from trueloom.runtime.errors import StartupError

# Only the command that was asked for is imported, so that a gate loads no driver and no model.
_COMMANDS = {
    "up": "trueloom.cli.run",
    "serve": "trueloom.cli.run",
    "migrate": "trueloom.cli.run",
    "erase": "trueloom.cli.erase",
    "demo": "trueloom.cli.demo",
    "sample": "trueloom.cli.sample",
    "chat": "trueloom.cli.chat",
    "mcp": "trueloom.cli.mcp",
}
_GROUPS = ("gate", "retry", "tailor", "recall")


def build_app(wanted: str = "") -> typer.Typer:
    """The command line, with only `wanted` in it if that names a command."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 100},
    )
    app.callback()(_root)
    everything = wanted not in (*_COMMANDS, *_GROUPS)
    for name, module in _COMMANDS.items():
        if everything or name == wanted:
            app.command(name)(getattr(import_module(module), name))
    for name in _GROUPS:
        if everything or name == wanted:
            app.add_typer(import_module(f"trueloom.cli.{name}").app, name=name)
    return app


def main() -> None:
    # gRPC reads these when imported. Its own log lines are not JSON, and we never fork it.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    if isinstance(sys.stdout, io.TextIOWrapper):  # It may lack some of a note's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else "")(prog_name="trueloom")
    except (Failure, StartupError) as failure:
        complain(str(failure))
        sys.exit(failure.status if isinstance(failure, Failure) else BadInput.status)
    except ValidationError as invalid:
        for problem in invalid.errors():
            setting = f"TRUELOOM_{problem['loc'][0]}: ".upper() if problem["loc"] else ""
            complain(setting + problem["msg"].removeprefix("Value error, "))
        sys.exit(BadInput.status)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("trueloom"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Keeps an LLM agent honest: gate, retry, tailor and recall."""
