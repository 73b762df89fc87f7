"""Finds every settings class, and writes the page that describes them."""

import inspect

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from scripts.surface.modules import all_modules
from trueloom.runtime.settings import Settings

# A class that is not named here comes last, under its own name.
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
    "ProxySettings": "The proxy",
    "CallerSettings": "Commands and the Python client",
    "ChatSettings": "`trueloom chat`",
    "JudgeSettings": "`trueloom gate label`",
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


def settings_classes() -> list[type[Settings]]:
    found = {
        value
        for module in all_modules()
        for value in vars(module).values()
        if type(value) is type(Settings) and issubclass(value, Settings) and value is not Settings
    }
    place = {name: index for index, name in enumerate(_SECTIONS)}
    return sorted(found, key=lambda kind: (place.get(kind.__name__, len(place)), kind.__name__))


def settings_page() -> str:
    page = _PAGE_HEAD
    for kind in settings_classes():
        heading = _SECTIONS.get(kind.__name__, kind.__name__.removesuffix("Settings"))
        page += f"\n## {heading}\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
        for name, field in kind.model_fields.items():
            if name in inspect.get_annotations(kind):
                meaning = " ".join(str(field.description).split())
                page += f"| `TRUELOOM_{name.upper()}` | {_default(name, field)} | {meaning} |\n"
    return page


def _default(name: str, field: FieldInfo) -> str:
    value = field.get_default(call_default_factory=True)
    if name in _MACHINE_DEFAULTS:
        return _MACHINE_DEFAULTS[name]
    if value is None or isinstance(value, SecretStr) or value in ("", (), [], {}):
        return "unset"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`".replace(".0`", "`")
