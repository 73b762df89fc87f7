"""An image in a user's message, which each API wraps in its own way."""

import re
from typing import Any

from trueloom.formats.tools import Api

_OWN_TYPE = {Api.CHAT: "image_url", Api.RESPONSES: "input_image", Api.ANTHROPIC: "image"}
_DATA_URL = re.compile(r"data:([^;,]+);base64,(.*)", re.DOTALL)


def attachment_for(part: dict[str, Any], api: Api) -> dict[str, Any]:
    """`part` in that API's form if it is another's image, and otherwise untouched."""
    url = _url_of(part)
    if url is None or part["type"] == _OWN_TYPE[api]:
        return part
    if api is Api.CHAT:
        return {"type": "image_url", "image_url": {"url": url}}
    if api is Api.RESPONSES:
        return {"type": "input_image", "image_url": url, "detail": "auto"}
    if data := _DATA_URL.fullmatch(url):
        source = {"type": "base64", "media_type": data[1], "data": data[2]}
        return {"type": "image", "source": source}
    return {"type": "image", "source": {"type": "url", "url": url}}


def _url_of(part: dict[str, Any]) -> str | None:
    match part:
        case {"image_url": {"url": str(url)} | str(url)}:
            return url
        case {"type": "image", "source": {"url": str(url)}}:
            return url
        case {"type": "image", "source": {"media_type": str(kind), "data": str(data)}}:
            return f"data:{kind};base64,{data}"
    return None
