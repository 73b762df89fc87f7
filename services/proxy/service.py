"""How a process opens the proxy."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from trueloom.gate import Mode
from trueloom.gate.server.settings import GateSettings
from trueloom.proxy.app import Proxy
from trueloom.proxy.backends import Backends
from trueloom.proxy.settings import ProxySettings
from trueloom.proxy.turns import TurnDefaults
from trueloom.proxy.upstreams import open_upstreams
from trueloom.runtime.errors import StartupError
from trueloom.runtime.keys import Keyring

PREFIX = "/v1/"


@asynccontextmanager
async def open_app(
    inside: str | None, keyring: Keyring, upstream: str | None = None
) -> AsyncIterator[Proxy]:
    settings = ProxySettings(upstream=upstream) if upstream else ProxySettings()
    # An agent that was not written for Trueloom writes no markers, and live mode needs them.
    gate = GateSettings()
    mode, preview = (
        getattr(gate, name) if name in gate.model_fields_set else Mode.GUARDED
        for name in ("gate_mode", "gate_preview")
    )
    defaults = TurnDefaults(mode, preview, "sentinel" in settings.proxy_prompts)
    async with open_upstreams(settings) as upstreams:
        if not (upstreams or inside):
            raise StartupError("The proxy needs a provider: --upstream https://api.openai.com/v1.")
        backends = Backends(settings, inside)
        try:
            backends.reached_with("")  # A bad address is refused now, and not at the first request.
        except ValueError as error:
            raise StartupError(f"For each service, {error}.") from None
        try:
            yield Proxy(settings, defaults, keyring, upstreams, backends)
        finally:
            await backends.close()
