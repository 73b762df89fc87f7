"""One request from someone who is signed in: calls go out with their key, and a page goes back."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from trueloom.console.rendering import link, render
from trueloom.console.sessions import COOKIE, SignedIn
from trueloom.runtime.calls import Call

if TYPE_CHECKING:
    from trueloom.retry.v1.retry_pb2_grpc import RetryServiceAsyncStub
    from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceAsyncStub

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_DEADLINE_SECONDS = 15


class Visit:
    def __init__(self, request: Request, session: SignedIn) -> None:
        self.request = request
        self.retry: RetryServiceAsyncStub = request.app.state.retry
        self.tailor: TailorServiceAsyncStub = request.app.state.tailor
        self._call = Call(session.tenant, session.key and f"Bearer {session.key}")

    async def ask(self, rpc: Callable[..., Awaitable[T]], request: object) -> T:
        return await rpc(request, metadata=self._call.onward_metadata(), timeout=_DEADLINE_SECONDS)

    async def each_page(self, rpc: Callable[..., Awaitable[T]], request: Any) -> AsyncGenerator[T]:
        while True:
            response: Any = await self.ask(rpc, request)
            yield response
            if not response.next_page_token:
                return
            request.page_token = response.next_page_token

    def query(self, model: type[M]) -> M:
        """A form sends the fields that were left empty too. They mean the default."""
        return model.model_validate({k: v for k, v in self.request.query_params.items() if v})

    async def form(self, model: type[M]) -> M:
        return model.model_validate(dict(await self.request.form(max_files=0)))


def route(path: str, handler: Callable[[Visit], Awaitable[Response]], method: str = "GET") -> Route:
    """A page that needs a session."""

    async def endpoint(request: Request) -> Response:
        if session := session_of(request):
            return await handler(Visit(request, session))
        wanted = f"{path}?{request.url.query}".removesuffix("?")
        return see_other(link("/signin", next="" if wanted == "/" else wanted))

    return Route(path, endpoint, methods=[method])


def session_of(request: Request) -> SignedIn | None:
    session: SignedIn | None = request.app.state.sessions.find(request.cookies.get(COOKIE, ""))
    return session


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    values |= {"session": session_of(request), "server": request.app.state.grpc_address}
    return HTMLResponse(render(template, path=request.url.path, **values), status)


def see_other(address: str) -> RedirectResponse:
    return RedirectResponse(address, 303)
