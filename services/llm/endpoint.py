"""A model's HTTP endpoint. It tries once: whether to try again is the caller's decision."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http.cookiejar import DefaultCookiePolicy
from typing import Any, Self

import httpx
from httpx_sse import EventSource, ServerSentEvent

_LONGEST_ERROR = 300


class EndpointError(Exception):
    """The endpoint gave no usable answer."""


class NoAnswer(EndpointError):
    """It cannot be reached, or it fell silent."""


class Malformed(EndpointError):
    """What it sent is not in the API's form."""


class ErrorStatus(EndpointError):
    def __init__(self, response: httpx.Response) -> None:
        said = " ".join(response.text.split())[:_LONGEST_ERROR]
        super().__init__(f"{_named(response.url)} answered {response.status_code}: {said}")
        self.status = response.status_code
        pause = response.headers.get("Retry-After", "")
        self.retry_after = float(pause) if pause.isdecimal() else 0.0


class Endpoint:
    """`url` is what an OpenAI SDK takes as `base_url`. `timeout` bounds each wait for bytes."""

    def __init__(self, url: str, key: str = "", *, timeout: float | None = None) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"must start with http:// or https://, and {url} does not")
        # httpx's own pool walks every connection for each request, and reuses none when busy.
        from httpx_aiohttp import HttpxAiohttpClient  # Slow to load, and most commands need none.

        key = key.strip()
        try:
            base = httpx.URL(url.rstrip("/").removesuffix("/chat/completions"))
            self._http = HttpxAiohttpClient(
                base_url=base.copy_with(userinfo=b""),
                auth=(base.username, base.password) if base.userinfo else None,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(timeout, connect=10),
                # A stream holds its connection for a whole reply, so a cap would queue turns.
                limits=httpx.Limits(max_connections=None),
            )
        except httpx.InvalidURL as error:
            raise ValueError(str(error)) from None
        # A cookie that one caller's request earned must not go out with another's.
        self._http.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=()))
        self.url = _named(self._http.base_url)

    async def models(self) -> list[str]:
        listed = await self._json("GET", "models")
        try:
            return [str(model["id"]) for model in listed["data"]]
        except (LookupError, TypeError):
            raise Malformed(f"{self.url} did not list its models") from None

    async def complete(self, request: Mapping[str, object]) -> str:
        """The text of a whole Chat Completions answer."""
        match await self._json("POST", "chat/completions", json=request):
            case {"choices": [{"message": {"content": str(text)}}, *_]}:
                return text
        raise Malformed(f"the answer of {self.url} holds no message")

    async def stream(self, request: Mapping[str, object]) -> AsyncIterator[object]:
        """The chunks of a streamed Chat Completions answer."""
        async with self.request("POST", "chat/completions", json=request) as response:
            await _require_success(response)
            async for event in events(response):
                if event.data.strip() == "[DONE]":
                    return
                if event.data.strip():
                    yield self._parsed(event.data)

    @asynccontextmanager
    async def request(self, method: str, path: str, **parts: Any) -> AsyncIterator[httpx.Response]:
        """The response, whatever its status, with its body unread. `parts` are httpx's."""
        from aiohttp import ClientError

        try:
            async with self._http.stream(method, path, **parts) as response:
                yield response
        except (httpx.HTTPError, ClientError) as error:
            # The text of aiohttp's own error has the whole URL in it.
            cause = (isinstance(error, httpx.HTTPError) and str(error)) or type(error).__name__
            raise NoAnswer(f"no answer from the model at {self.url} ({cause})") from None

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _json(self, method: str, path: str, **parts: Any) -> Any:
        async with self.request(method, path, **parts) as response:
            await _require_success(response)
            return self._parsed(await response.aread())

    def _parsed(self, text: str | bytes) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise Malformed(f"the answer of {self.url} is not JSON") from None


def events(response: httpx.Response) -> AsyncIterator[ServerSentEvent]:
    if "text/event-stream" not in response.headers.get("content-type", ""):
        raise Malformed(f"{_named(response.url)} did not answer with a stream of events")
    return EventSource(response).aiter_sse()


async def _require_success(response: httpx.Response) -> None:
    if not response.is_success:
        await response.aread()
        raise ErrorStatus(response)


def _named(url: httpx.URL) -> str:
    """Without the parts that may hold a secret."""
    return str(url.copy_with(userinfo=b"", query=None))
