"""Lists the public surface, one line for each thing that a program may rely on."""

from collections.abc import Iterator
from typing import Any

import typer
from prometheus_client.metrics import MetricWrapperBase

from scripts.surface.exports import exports
from scripts.surface.modules import all_modules
from scripts.surface.settings import settings_classes
from trueloom.cli.main import build_app


def surface(*, every_path: bool = False) -> str:
    """With `every_path`, an exported class is also listed under each attribute that holds one."""
    settings = {name.upper() for kind in settings_classes() for name in kind.model_fields}
    lines = [
        *_commands(typer.main.get_command(build_app()), "trueloom"),
        *(f"setting TRUELOOM_{name}" for name in sorted(settings)),
        *sorted(_metrics()),
        *(f"python {path}" for path in exports(["trueloom.gate", "trueloom.client"], every_path)),
    ]
    return "\n".join(lines) + "\n"


def _commands(command: Any, path: str) -> Iterator[str]:
    if path in ("trueloom demo", "trueloom chat"):
        return
    for parameter in command.params:
        yield f"command {path} {' '.join([*parameter.opts, *parameter.secondary_opts])}"
    for name, child in getattr(command, "commands", {}).items():
        yield from _commands(child, f"{path} {name}")


def _metrics() -> set[str]:
    values = [value for module in all_modules() for value in vars(module).values()]
    families = [value for value in values if isinstance(value, MetricWrapperBase)]
    return {f"metric {f._type} {f._name} {','.join(f._labelnames)}".strip() for f in families}
