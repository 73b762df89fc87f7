"""The HTTP app: it admits a request, and gates its reply or passes it through."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, replace

import grpc
import structlog
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from trueloom.formats.tools import Api
from trueloom.proxy import metrics
from trueloom.proxy.apis import FORMATS
from trueloom.proxy.apis.requests import ModelRequest
from trueloom.proxy.backends import Backends
from trueloom.proxy.caller import Caller, Rejected
from trueloom.proxy.exchange import GatedExchange
from trueloom.proxy.identity import Identity
from trueloom.proxy.outputs import relay
from trueloom.proxy.prompts import with_prompts
from trueloom.proxy.reply.draft import MISREAD
from trueloom.proxy.settings import ProxySettings
from trueloom.proxy.turns import ProxiedTurn, TurnDefaults, read_turn
from trueloom.proxy.upstreams import GATED, Forwarding, Upstreams, api_of, path_of
from trueloom.runtime.errors import KeyRefused
from trueloom.runtime.keys import Keyring

log = structlog.get_logger()

# Past this many bytes a request is read in a thread, so that other streams keep flowing.
_BULKY = 256 * 1024
_KEY_REFUSED = "send a key that it knows in the header Trueloom-Key."


@dataclass(frozen=True, slots=True)
class Proxy:
    settings: ProxySettings
    defaults: TurnDefaults
    keyring: Keyring
    upstreams: Upstreams
    backends: Backends

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = Caller(scope, receive, send)
        form = FORMATS[api_of(caller.request) or Api.CHAT]
        try:
            identity = Identity.of(caller.request.headers)
            self.keyring.identify(f"Bearer {identity.key}")
            body = await caller.body(self.settings.proxy_max_body_bytes)
            forwarding = Forwarding.of(caller.request, body, self.upstreams)
            await caller.attend(self._answer(caller, forwarding, identity))
        except ClientDisconnect:
            pass
        except Rejected as error:
            await caller.reject(error, form)
        except (KeyRefused, grpc.aio.AioRpcError):  # A service raises no other refusal this far.
            await caller.reject(Rejected(401, _KEY_REFUSED), form)
        except Exception:
            log.exception("request failed")
            await caller.reject(Rejected(500, "the proxy failed. Its log says where."), form)

    async def _answer(self, caller: Caller, forwarding: Forwarding, identity: Identity) -> None:
        api = GATED.get(path_of(caller.request)) if forwarding.method == "POST" else None
        if api and (exchange := await self._exchange(caller, forwarding, identity, api)):
            await exchange.run()
            return
        if api:
            metrics.REPLIES.labels(api, metrics.Delivery.UNREAD).inc()
        async with forwarding.send() as response:
            await relay(caller, response)

    async def _exchange(
        self, caller: Caller, forwarding: Forwarding, identity: Identity, api: Api
    ) -> GatedExchange | None:
        """It keeps the request's bytes and not its JSON, which takes five times the memory."""
        asked = (api, forwarding.body, identity)
        bulky = len(forwarding.body) > _BULKY
        if not (
            read := await asyncio.to_thread(self._read, *asked) if bulky else self._read(*asked)
        ):
            return None
        (request, turn), services = read, self.backends.reached_with(identity.key)
        wanted = self.settings.proxy_prompts
        prompted = await with_prompts(request, turn.start, services, wanted, identity.space)
        if prompted is not request:
            forwarding = replace(forwarding, body=json.dumps(prompted.body).encode())
        return GatedExchange(caller, forwarding, services, turn)

    def _read(
        self, api: Api, body: bytes, identity: Identity
    ) -> tuple[ModelRequest, ProxiedTurn] | None:
        """None for what the provider alone can judge, or answers later to another request."""
        with suppress(*MISREAD):
            request = ModelRequest(api, json.loads(body))
            if not request.body.get("background"):
                return request, read_turn(request, identity, self.defaults)
        return None
