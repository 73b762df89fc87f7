"""Says in plain words why a page cannot be shown."""

from typing import Any

import grpc
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from trueloom.console.pages import tailor
from trueloom.console.pages.visit import page
from trueloom.runtime.statuses import OUTAGES, error_info

_KEY_REFUSED = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)


async def _failed_call(request: Request, error: grpc.aio.AioRpcError) -> Response:
    of_tailor = any(request.url.path == route.path for route in tailor.ROUTES)
    service, code = "tailor" if of_tailor else "retry", error.code()
    if code in OUTAGES:
        # gRPC's own account of an outage names sockets and addresses. Ours is fit to show.
        cause = error.details() if error_info(error).reason else ""
        advice = cause or "it may be stopped, or still starting"
        if request.method == "POST":
            advice += ". Your change may not have been saved, and it is safe to repeat"
        return _problem(request, 503, f"The {service} service is not answering", advice)
    if code is grpc.StatusCode.NOT_FOUND:
        return _problem(request, 404, "Not found", f"{error.details()}. It may have been erased")
    if code in _KEY_REFUSED:
        advice = "give the console the same keys as the services"
        return _problem(request, 403, f"The {service} service refused the key", advice)
    return _problem(request, 400, "That cannot be done", str(error.details()))


async def _bad_address(request: Request, error: ValidationError) -> Response:
    causes = (f'"{".".join(map(str, each["loc"]))}": {each["msg"]}' for each in error.errors())
    return _problem(request, 400, "That request cannot be read", "; ".join(causes))


async def _no_such_page(request: Request, error: HTTPException) -> Response:
    advice = "choose a page from the menu"
    return _problem(request, error.status_code, error.detail.capitalize(), advice)


def _problem(request: Request, status: int, title: str, advice: str) -> Response:
    sentence = f"{advice[:1].upper()}{advice[1:].removesuffix('.')}."
    return page(request, "problem.html", status, title=title, advice=sentence)


HANDLERS: dict[Any, Any] = {
    grpc.aio.AioRpcError: _failed_call,
    ValidationError: _bad_address,
    HTTPException: _no_such_page,
}
