"""Lists the public surface, and rewrites its snapshot and the settings page.

The protos are not listed: `buf breaking` holds them. Nor are the SQL views' columns and the keys
of `--json` rows, which take a running suite and are spelled out in their tests.
"""

import inspect
import pkgutil
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from prometheus_client.metrics import MetricWrapperBase
from pydantic import SecretStr
from pydantic.fields import FieldInfo

import trueloom
from trueloom.cli.main import build_app
from trueloom.runtime.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
SNAPSHOT = ROOT / "tests/surface.txt"
SETTINGS_PAGE = ROOT / "docs/settings.md"

_SECTIONS = {
    "ServerSettings": "Serving",
    "TlsSettings": "TLS",
    "DatabaseSettings": "Database",
    "ClusterSettings": "The private cluster",
    "GateSettings": "Gate",
    "RetrySettings": "Retry",
    "TailorSettings": "Tailor",
    "RecallSettings": "Recall",
    "EmbedderSettings": "The embedder, for tailor and recall",
    "CallerSettings": "Commands and the Python client",
    "ChatSettings": "`trueloom chat`",
}
_MACHINE_DEFAULTS = {
    "data_dir": "`~/.local/share/trueloom`; for root `/var/lib/trueloom`",
    "cache_dir": "`~/.cache/trueloom`; for root `/var/cache/trueloom`",
}
_PAGE_HEAD = """\
# Settings

Every setting is an environment variable, and a flag of the same name outranks it. A bad value stops
the process with a message that names it. Traces use the standard `OTEL_*` variables.

<!-- Written by `make snapshots` from the settings classes. Change them, not this page. -->
"""


def surface() -> str:
    lines = [
        *_commands(typer.main.get_command(build_app()), "trueloom"),
        *sorted({f"setting TRUELOOM_{name.upper()}" for g in _groups() for name in g.model_fields}),
        *sorted(_metrics()),
        *_exports("trueloom.gate"),
        *_exports("trueloom.client"),
    ]
    return "\n".join(lines) + "\n"


def settings_page() -> str:
    page = _PAGE_HEAD
    for group in _groups():
        page += (
            f"\n## {_SECTIONS[group.__name__]}\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
        )
        for name, field in group.model_fields.items():
            meaning = " ".join(str(field.description).split())
            page += f"| `TRUELOOM_{name.upper()}` | {_default(name, field)} | {meaning} |\n"
    return page


def _modules() -> list[Any]:
    found = pkgutil.walk_packages(trueloom.__path__, "trueloom.")
    return [import_module(each.name) for each in found if not each.name.endswith("__main__")]


def _groups() -> list[type[Settings]]:
    _modules()
    return sorted(Settings.__subclasses__(), key=lambda g: list(_SECTIONS).index(g.__name__))


def _default(name: str, field: FieldInfo) -> str:
    value = field.get_default(call_default_factory=True)
    if name in _MACHINE_DEFAULTS:
        return _MACHINE_DEFAULTS[name]
    if value is None or isinstance(value, SecretStr) or value in ("", (), [], {}):
        return "unset"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`".replace(".0`", "`")


def _commands(command: Any, path: str) -> Iterator[str]:
    if path in ("trueloom demo", "trueloom chat"):
        return
    for parameter in command.params:
        yield f"command {path} {' '.join([*parameter.opts, *parameter.secondary_opts])}"
    for name, child in getattr(command, "commands", {}).items():
        yield from _commands(child, f"{path} {name}")


def _metrics() -> set[str]:
    families = [v for m in _modules() for v in vars(m).values() if isinstance(v, MetricWrapperBase)]
    return {f"metric {f._type} {f._name} {','.join(f._labelnames)}".strip() for f in families}


def _exports(package: str) -> Iterator[str]:
    module = import_module(package)
    for name in module.__all__:
        value, path = getattr(module, name), f"python {package}.{name}"
        if inspect.isclass(value):
            yield from _members(value, path)
        else:
            yield path + (_signature(value) if callable(value) else "")


def _members(kind: type, path: str) -> Iterator[str]:
    if issubclass(kind, Enum):
        yield from (f"{path}.{member.name}" for member in kind)
        return
    yield path + _signature(kind)
    fields = getattr(kind, "__dataclass_fields__", ())
    for name, member in vars(kind).items():
        if not name.startswith("_") and name not in fields:
            yield f"{path}.{name}{_signature(member) if inspect.isfunction(member) else ''}"


def _signature(function: Any) -> str:
    """Names, order and which are optional. Annotations print differently in each Python."""
    parameters = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=…")


if __name__ == "__main__":
    SNAPSHOT.write_text(surface(), "utf-8")
    SETTINGS_PAGE.write_text(settings_page(), "utf-8")
