"""The providers. Which one gets a request depends on the settings and the API, and nothing else."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import httpx
from opentelemetry.trace import SpanKind
from starlette.requests import Request

from trueloom.formats.tools import Api
from trueloom.llm.endpoint import Endpoint, NoAnswer
from trueloom.proxy.caller import Headers, Rejected
from trueloom.proxy.settings import ProxySettings
from trueloom.runtime.errors import StartupError
from trueloom.runtime.tracing import child_span

GATED = {"chat/completions": Api.CHAT, "responses": Api.RESPONSES, "messages": Api.ANTHROPIC}

_OWNERS = {
    "chat": Api.CHAT,
    "responses": Api.RESPONSES,
    "conversations": Api.RESPONSES,
    "messages": Api.ANTHROPIC,
}
_OF_ONE_HOP = (
    *(b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"proxy-authorization", b"proxy-authenticate", b"content-length"),
)
_NOT_SENT_UP = frozenset((*_OF_ONE_HOP, b"host", b"expect", b"accept-encoding"))
_NOT_SENT_DOWN = frozenset((*_OF_ONE_HOP, b"content-encoding", b"date", b"server", b"alt-svc"))

Upstreams = dict[Api | None, Endpoint]
"""None stands for the paths of no one API, such as /v1/models."""


@asynccontextmanager
async def open_upstreams(settings: ProxySettings) -> AsyncIterator[Upstreams]:
    urls = {api: getattr(settings, f"upstream_{api}") or settings.upstream for api in Api}
    others = settings.upstream or urls[Api.CHAT] or urls[Api.RESPONSES]
    async with AsyncExitStack() as stack:
        opened = {
            url: await stack.enter_async_context(_endpoint(url))
            for url in {others, *urls.values()}
            if url
        }
        yield {api: opened[url] for api, url in [*urls.items(), (None, others)] if url}


def _endpoint(url: str) -> Endpoint:
    try:
        if urlsplit(url).query:
            raise ValueError("must have no query; the caller's own is passed on")
        return Endpoint(url.strip())
    except ValueError as error:
        raise StartupError(f"The upstream {error}.") from None


def path_of(request: Request) -> str:
    """What follows /v1/, without the empty segments that a provider may overlook."""
    return "/".join(filter(None, request.scope["path"].split("/")[2:]))


def api_of(request: Request) -> Api | None:
    if api := _OWNERS.get(path_of(request).partition("/")[0]):
        return api
    return Api.ANTHROPIC if "anthropic-version" in request.headers else None


@dataclass(frozen=True, slots=True, repr=False)
class Forwarding:
    """A caller's request on its way up. Its headers hold the provider's key."""

    endpoint: Endpoint
    method: str
    target: str
    headers: Headers
    body: bytes

    @classmethod
    def of(cls, request: Request, body: bytes, upstreams: Upstreams) -> "Forwarding":
        if {".", ".."} & set(path_of(request).replace("\\", "/").split("/")):
            raise Rejected(400, "the path must have no . or .. in it.")
        if not (endpoint := upstreams.get(api_of(request))):
            raise Rejected(404, "this API has no provider. Start the proxy with --upstream URL.")
        path = b"/".join(filter(None, request.scope["raw_path"].split(b"/")[2:]))
        query = request.scope["query_string"]
        target = b"/" + path + (b"?" + query if query else b"")
        passed = _passed(request.headers.raw, _NOT_SENT_UP)
        # A compressed stream is held up in the compressor.
        headers = [*passed, (b"accept-encoding", b"identity")]
        return cls(endpoint, request.method, target.decode("latin-1"), headers, body)

    def again(self, body: bytes) -> "Forwarding":
        """Under the same idempotency key, the provider would give its first answer once more."""
        headers = [header for header in self.headers if not header[0].endswith(b"idempotency-key")]
        return replace(self, headers=headers, body=body)

    @asynccontextmanager
    async def send(self) -> AsyncIterator[httpx.Response]:
        parts = {"headers": self.headers, "content": self.body}
        asking = self.endpoint.request(self.method, self.target, **parts)
        try:
            async with AsyncExitStack() as stack:
                with child_span("ask provider", kind=SpanKind.CLIENT):
                    response = await stack.enter_async_context(asking)
                yield response
        except NoAnswer as error:
            raise Rejected(502, f"{error}.") from None


def headers_of(response: httpx.Response) -> Headers:
    return _passed(response.headers.raw, _NOT_SENT_DOWN)


def _passed(headers: Sequence[tuple[bytes, bytes]], dropped: frozenset[bytes]) -> Headers:
    named = [(name.lower(), value) for name, value in headers]
    of_this_hop = b",".join(value for name, value in named if name == b"connection")
    dropped |= set(of_this_hop.lower().replace(b" ", b"").split(b","))
    return [h for h in named if h[0] not in dropped and not h[0].startswith(b"trueloom-")]
