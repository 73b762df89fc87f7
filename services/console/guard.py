"""Keeps other sites out: none may frame the console, post to it or point its own name at it."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_UNKNOWN_HOST = "The console does not answer to this name. Add it to TRUELOOM_CONSOLE_HOSTS."
_OTHER_SITE = "The console takes changes only from its own pages."


def guarded(app: ASGIApp, hosts: Collection[str]) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                sent.update(_HEADERS)
                # A page holds turn text, which must not outlive its erasure in a browser's cache.
                sent["cache-control"] = "no-cache" if "etag" in sent else "no-store"
            await send(message)

        headers, answer = Headers(scope=scope), app
        if not _is_ours(headers.get("host", ""), hosts):
            answer = PlainTextResponse(_UNKNOWN_HOST, 400)
        elif scope["method"] not in ("GET", "HEAD") and _from_another_site(headers):
            answer = PlainTextResponse(_OTHER_SITE, 403)
        await answer(scope, receive, send_with_headers)

    return guard


def _is_ours(host: str, hosts: Collection[str]) -> bool:
    """A stranger's page can have its own name resolve to us. It cannot do that with an address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in hosts or ipaddress.ip_address(name) is not None
    except ValueError:
        return False


def _from_another_site(headers: Headers) -> bool:
    """A browser says where a request began. One that says nothing is no browser's."""
    if site := headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers["host"]
