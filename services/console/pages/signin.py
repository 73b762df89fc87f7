"""Signing in with an admin key, and out again."""

import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from trueloom.console.pages.visit import page, see_other, session_of
from trueloom.console.sessions import COOKIE, LIFETIME_SECONDS
from trueloom.runtime.errors import KeyRefused

_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")


async def _form(request: Request) -> Response:
    if session_of(request):
        return see_other(_next_page(request))
    return page(request, "signin.html", refusal="")


async def _sign_in(request: Request) -> Response:
    key = str((await request.form(max_files=0)).get("key", "")).strip()
    try:
        cookie = request.app.state.sessions.begin(key)
    except KeyRefused as refusal:
        return page(request, "signin.html", 401, refusal=str(refusal))
    response = see_other(_next_page(request))
    # Behind a balancer that ends TLS, only the browser's word tells that the page was https.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    # Lax, so that a link to a turn works from a chat. No GET changes anything.
    response.set_cookie(
        COOKIE, cookie, LIFETIME_SECONDS, secure=secure, httponly=True, samesite="lax"
    )
    return response


async def _sign_out(_: Request) -> Response:
    response = see_other("/signin")
    response.delete_cookie(COOKIE)
    return response


def _next_page(request: Request) -> str:
    wanted = request.query_params.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "/"


ROUTES = [
    Route("/signin", _form),
    Route("/signin", _sign_in, methods=["POST"]),
    Route("/signout", _sign_out, methods=["POST"]),
]
