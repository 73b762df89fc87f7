"""Takes what a reader needs from JSON whose shape is only known by convention."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

Json = Mapping[str, Any]

_TEXT_BLOCKS = ("text", "input_text", "output_text", "refusal")
_MEDIA_BLOCKS = ("image", "input_image", "image_url", "document", "input_file", "file", "audio")


def as_object(value: object) -> Json:
    return value if isinstance(value, Mapping) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def first(holder: Json, *names: str) -> Any:
    return next((holder[name] for name in names if holder.get(name) is not None), None)


def loose(value: object) -> Json:
    """An object's fields under one spelling: `traceId` and `trace_id` are both `traceid`."""
    fields = as_object(value).items()
    return {name.strip().lower().replace("_", ""): v for name, v in fields if v is not None}


def unpacked(value: object) -> Any:
    """What a text holds, if that is a JSON object or list. Log stores keep bodies as text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def content_text(content: object) -> str:
    """The text of content blocks. Anything else is a tool's own data, and is kept as JSON."""
    kinds = [as_object(block).get("type") for block in as_list(content)]
    if kinds and all(kinds):
        blocks = zip(kinds, as_list(content), strict=True)
        texts = [block.get("text") for kind, block in blocks if kind in _TEXT_BLOCKS]
        if texts and all(isinstance(text, str) for text in texts):
            return "\n".join(texts)
        if all(kind in _MEDIA_BLOCKS for kind in kinds) and len(as_text(content)) > 4096:
            return " ".join(f"[{kind}]" for kind in kinds)
    return as_text(content)


def mended(text: str) -> str:
    """Without half of an emoji, left where a logger cut the text, which cannot be sent."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def moment(value: object) -> datetime | None:
    """ISO 8601, taken as UTC if it names no zone, or a count since 1970 in any common unit."""
    with suppress(ValueError, OverflowError, OSError):
        if str(value).replace(".", "", 1).isdigit():
            count = float(str(value))
            thousands = sum(count > limit for limit in (1e11, 1e14, 1e17))
            return datetime.fromtimestamp(count / 1000**thousands, UTC)
        time = datetime.fromisoformat(str(value))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None
