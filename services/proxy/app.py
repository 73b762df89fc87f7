"""The HTTP app: it admits a request, and gates its reply or passes it through."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass

import grpc
import httpx
import structlog
from opentelemetry import trace
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from trueloom.client.services import Services
from trueloom.formats.tools import Api
from trueloom.gate import Mode
from trueloom.gate.server.wire import MODES
from trueloom.proxy import metrics
from trueloom.proxy.apis import FORMATS
from trueloom.proxy.apis.requests import ModelRequest
from trueloom.proxy.backends import Backends
from trueloom.proxy.caller import Caller, Rejected
from trueloom.proxy.exchange import GatedExchange
from trueloom.proxy.identity import Identity
from trueloom.proxy.metrics import Delivery
from trueloom.proxy.outputs import StreamedOutput, WholeOutput, events_in, is_stream
from trueloom.proxy.prompts import with_prompts
from trueloom.proxy.reply.draft import MISREAD
from trueloom.proxy.retries import follows_a_retry
from trueloom.proxy.settings import ProxySettings
from trueloom.proxy.turns import ProxiedTurn, read_turn
from trueloom.proxy.upstreams import GATED, Forwarding, Upstreams, api_of, headers_of, path_of
from trueloom.runtime.errors import KeyRefused
from trueloom.runtime.keys import Keyring
from trueloom.type.v1.context_pb2 import ORIGIN_CONTINUATION

log = structlog.get_logger()

# Past this many bytes a request is read in a thread, so that other streams keep flowing.
_BULKY = 256 * 1024
_KEY_REFUSED = "send a key that it knows in the header Trueloom-Key."


@dataclass(frozen=True, slots=True)
class Proxy:
    settings: ProxySettings
    mode: Mode
    preview: Mode
    keyring: Keyring
    upstreams: Upstreams
    backends: Backends

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = Caller(scope, receive, send)
        form = FORMATS[api_of(caller.request) or Api.CHAT]
        try:
            identity = self._admitted(caller)
            forwarding = Forwarding.of(caller.request, self.upstreams)
            body = await caller.body(self.settings.proxy_max_body_bytes)
            api = GATED.get(path_of(caller.request)) if scope["method"] == "POST" else None
            if api:
                await caller.attend(self._gate(caller, forwarding, identity, api, body))
            else:
                await caller.attend(_pass_through(caller, forwarding, body))
        except ClientDisconnect:
            pass
        except Rejected as error:
            await caller.reject(error, form)
        except grpc.aio.AioRpcError:  # Of a service's refusals, only that of a key is raised.
            await caller.reject(Rejected(401, _KEY_REFUSED), form)
        except Exception:
            log.exception("request failed")
            await caller.reject(Rejected(500, "the proxy failed. Its log says where."), form)

    def _admitted(self, caller: Caller) -> Identity:
        identity = Identity.of(caller.request.headers)
        try:
            self.keyring.identify(f"Bearer {identity.key}")
        except KeyRefused:
            raise Rejected(401, _KEY_REFUSED) from None
        return identity

    async def _gate(
        self, caller: Caller, forwarding: Forwarding, identity: Identity, api: Api, body: bytes
    ) -> None:
        if len(body) > _BULKY:
            read = await asyncio.to_thread(self._read, api, body, identity)
        else:
            read = self._read(api, body, identity)
        if read is None:
            metrics.REPLIES.labels(api, Delivery.UNREAD).inc()
            return await _pass_through(caller, forwarding, body)
        request, turn = read
        services = self.backends.reached_with(identity.key)
        wanted = self.settings.proxy_prompts
        prompted = await with_prompts(request, turn.start, services, wanted, identity.space)
        if prompted is not request:
            body = json.dumps(prompted.body).encode()
        # The ledger is asked while the model starts, so nobody waits for it.
        looking = asyncio.create_task(_end_any_chain(services, turn))
        try:
            async with forwarding.send(body) as response:
                if response.status_code != 200:
                    return await _relay(caller, response)
                await looking
                got = await _answer(caller, response, services, forwarding, prompted, turn)
                metrics.REPLIES.labels(api, got).inc()
        finally:
            looking.cancel()

    def _read(
        self, api: Api, body: bytes, identity: Identity
    ) -> tuple[ModelRequest, ProxiedTurn] | None:
        """None for what the provider alone can judge, or answers later to another request."""
        with suppress(*MISREAD):
            request = ModelRequest(api, json.loads(body))
            if not request.body.get("background"):
                turn = read_turn(request, identity, self.mode)
                turn.start.preview = MODES.write(self.preview)
                marked = "sentinel" in self.settings.proxy_prompts and request.wants_prose
                turn.start.unmarked = not marked
                return request, turn
        return None


async def _end_any_chain(services: Services, turn: ProxiedTurn) -> None:
    if await follows_a_retry(services, turn):
        turn.start.context.origin = ORIGIN_CONTINUATION


async def _answer(
    caller: Caller,
    response: httpx.Response,
    services: Services,
    forwarding: Forwarding,
    request: ModelRequest,
    turn: ProxiedTurn,
) -> Delivery:
    form, context = FORMATS[request.api], turn.start.context
    ids = {"conversation": context.conversation_id, "turn": context.turn_id}
    trace.get_current_span().set_attributes({f"trueloom.{k}_id": v for k, v in ids.items()})
    headers = headers_of(response) + [
        (f"trueloom-{k}".encode(), v.encode()) for k, v in ids.items()
    ]
    output: StreamedOutput | WholeOutput
    if is_stream(response):
        await caller.begin(200, headers, pings=True)
        output = StreamedOutput(caller, form, buffered=turn.buffered)
    else:
        output = WholeOutput(caller, headers, await response.aread())
        try:
            list(form.events_of(response.json()))
        except MISREAD:
            await caller.respond(200, headers_of(response), response.content)
            return Delivery.UNREAD
    return await GatedExchange(services, forwarding, request, turn, output).run(
        events_in(response, form)
    )


async def _pass_through(caller: Caller, forwarding: Forwarding, body: bytes) -> None:
    async with forwarding.send(body) as response:
        await _relay(caller, response)


async def _relay(caller: Caller, response: httpx.Response) -> None:
    await caller.begin(response.status_code, headers_of(response))
    async for chunk in response.aiter_bytes():
        await caller.write(chunk)
