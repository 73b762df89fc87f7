"""An OpenAI-compatible Chat Completions endpoint, over plain HTTP."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass

import httpx

from trueloom.cli.failures import BadInput, Unreachable
from trueloom.client import Step

_LONGEST_ERROR = 300


@dataclass(frozen=True, slots=True)
class Endpoint:
    http: httpx.AsyncClient
    max_tokens: int | None

    async def only_model(self) -> str:
        """The model of a server that has just one, as a local one does."""
        try:
            response = await self.http.get("models")
            await self._check(response)
            names = [str(model["id"]) for model in response.json()["data"]]
        except httpx.HTTPError as error:
            raise self._unreachable(error) from None
        except (ValueError, LookupError, TypeError):
            names = []
        if len(names) != 1:
            offered = ", ".join(names[:5]) or "none"
            raise BadInput(f"name a model with --model. {self.http.base_url} lists: {offered}")
        return names[0]

    async def stream(self, step: Step) -> AsyncIterator[object]:
        request = step.chat_completions()
        if self.max_tokens:
            request["max_tokens"] = self.max_tokens
        try:
            async with self.http.stream("POST", "chat/completions", json=request) as response:
                await self._check(response)
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    raise Unreachable(f"{response.url} did not answer with a stream of events")
                async for data in _event_data(response):
                    if data == b"[DONE]":
                        return
                    yield json.loads(data)
        except (httpx.HTTPError, ValueError) as error:
            raise self._unreachable(error) from None

    async def _check(self, response: httpx.Response) -> None:
        if not response.is_success:
            said = " ".join((await response.aread()).decode(errors="replace").split())
            hint = " Set TRUELOOM_CHAT_API_KEY." if response.status_code in (401, 403) else ""
            failure = BadInput if response.is_client_error else Unreachable
            status = response.status_code
            raise failure(f"{response.url} answered {status}: {said[:_LONGEST_ERROR]}{hint}")

    def _unreachable(self, error: Exception) -> Unreachable:
        cause = str(error) or type(error).__name__
        return Unreachable(
            f"no answer from the model at {self.http.base_url}. "
            f"Start it, or name another with --url. ({cause})"
        )


async def _event_data(response: httpx.Response) -> AsyncIterator[bytes]:
    # Split as bytes: httpx's own lines also end at U+2028, which JSON may hold unescaped.
    rest = b""
    async for block in response.aiter_bytes():
        *lines, rest = (rest + block).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line[5:].strip()):
                yield data
