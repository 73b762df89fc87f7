"""Fills the templates. Every value is escaped, and no template may mark one as safe."""

import json
from datetime import UTC
from typing import Any
from urllib.parse import urlencode

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, PackageLoader, StrictUndefined

SUSPICIOUS = 0.2
"""The suspicion from which the ledger puts a turn in the queue."""


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def link(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in ("", None)}
    return f"{path}?{urlencode(given, safe=':')}" if given else path


def named(message: Message, field: str) -> str:
    """An enum field in lower case and without its prefix. Empty if unset or from a newer server."""
    values, number = message.DESCRIPTOR.fields_by_name[field].enum_type, getattr(message, field)
    if not (values and number and number in values.values_by_number):
        return ""
    prefix = values.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return str(values.values_by_number[number].name.removeprefix(prefix).lower())


def percent(part: float, whole: float = 1) -> str:
    if not whole:
        return "–"
    share = part / whole
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _moment(time: Timestamp) -> str:
    moment = time.ToDatetime(UTC)
    return f"{moment.day} {moment:%b %H:%M}"


def _indented(text: str) -> str:
    """Long JSON on several lines, unless that would change more than its spacing."""
    try:
        value = json.loads(text)
        exact = json.dumps(value, ensure_ascii=False).replace(" ", "") == text.replace(" ", "")
    except (ValueError, RecursionError):
        return text
    return json.dumps(value, indent=2, ensure_ascii=False) if exact and len(text) > 80 else text


_TEMPLATES = Environment(
    loader=PackageLoader("trueloom.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"link": link, "percent": percent, "zip": zip, "SUSPICIOUS": SUSPICIOUS}
_TEMPLATES.filters |= {
    "named": named,
    "counted": counted,
    "number": "{:,}".format,
    "moment": _moment,
    "indented": _indented,
}
