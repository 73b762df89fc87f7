"""How a process opens the console."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from trueloom.console.guard import guarded
from trueloom.console.pages import errors, overview, review, signin, tailor, training
from trueloom.console.sessions import Sessions
from trueloom.console.settings import ConsoleSettings
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.channels import CallerSettings, open_channel
from trueloom.runtime.keys import Keyring
from trueloom.runtime.tls import TlsSettings
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub

PREFIX = "/"
_LARGEST_FORM_BYTES = 64 * 1024


@asynccontextmanager
async def open_app(
    inside: str | None, keyring: Keyring, grpc_address: str
) -> AsyncIterator[ASGIApp]:
    """`grpc_address` is where commands reach the suite, if that is known."""
    settings, caller = ConsoleSettings(), CallerSettings()
    tls = None if inside else TlsSettings()
    app = Starlette(
        routes=[
            *(r for page in (overview, review, training, tailor, signin) for r in page.ROUTES),
            Mount("/static", StaticFiles(packages=[("trueloom.console", "static")])),
        ],
        exception_handlers=errors.HANDLERS,
        max_body_size=_LARGEST_FORM_BYTES,
    )
    async with (
        open_channel(inside or settings.retry_address or caller.server, tls) as to_retry,
        open_channel(inside or settings.tailor_address or caller.server, tls) as to_tailor,
    ):
        app.state.retry = RetryServiceStub(to_retry)
        app.state.tailor = TailorServiceStub(to_tailor)
        app.state.grpc_address = grpc_address or "HOST:PORT"
        app.state.sessions = Sessions(keyring, caller.key.get_secret_value().strip())
        yield guarded(app, settings.hosts())
