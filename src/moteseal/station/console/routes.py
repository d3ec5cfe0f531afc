"""The console's routes, and the login in front of them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from urllib.parse import parse_qs, quote

import sqlalchemy as sql
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from moteseal.station import access
from moteseal.station.console import assets
from moteseal.station.console.pages import PAGES, Page, count_alerts
from moteseal.station.console.rendering import render
from moteseal.station.readers import Readers
from moteseal.support.serving.patience import CLIENT_SECONDS

# Plotly fills an empty style by script. It also adds one for its maps, which stays blocked.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY_STYLE}; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_LARGEST_FORM = 4096


class Console:
    """`parts` tells which parts of the station work."""

    def __init__(
        self,
        token: str | None,
        readers: Readers,
        parts: Callable[[], Awaitable[Mapping[str, bool]]],
    ) -> None:
        self._token, self._readers, self._parts = token, readers, parts

    def routes(self) -> list[Route]:
        """A login is posted to the page that asked for it, so it can lead to no other site."""
        routes = [Route("/console/static/{name}", self._asset)]
        routes += [Route(path, partial(self._show, page)) for path, page in PAGES.items()]
        if self._token is not None:
            routes += [Route(path, self._log_in, methods=["POST"]) for path in PAGES]
            routes.append(Route("/console/logout", _log_out, methods=["POST"]))
        return routes

    async def _asset(self, request: Request) -> Response:
        if self._token is None:
            access.check_request(request, None)
        return await assets.answer(request)

    async def _show(self, page: Page, request: Request) -> Response:
        try:
            access.check_request(request, self._token)
        except HTTPException:
            if self._token is None:
                raise
            return _login_page(request, is_wrong=False)
        failing = [part for part, works in (await self._parts()).items() if not works]
        frame = {"has_login": self._token is not None, "failing": failing}

        def fill(engine: sql.Engine) -> str:
            template, values = page(engine, request)
            return render(template, request, **frame, open_alerts=count_alerts(engine), **values)

        try:
            if "database" in failing:
                raise HTTPException(503, "the database cannot be read now")
            return _html(await self._readers.run(request, fill))
        except HTTPException as error:
            text = render("error", request, **frame, open_alerts={}, error=error)
            return _html(text, error.status_code)

    async def _log_in(self, request: Request) -> Response:
        assert self._token is not None
        _check_own_form(request)
        if not access.is_token((await _read_form(request)).get("token", [""])[0], self._token):
            return _login_page(request, is_wrong=True)
        query = request.url.query
        response = RedirectResponse(quote(request.scope["path"]) + (query and f"?{query}"), 303)
        response.set_cookie(
            access.cookie_name(request),
            access.new_login(self._token),
            max_age=access.LOGIN_SECONDS,
            httponly=True,
            samesite="lax",
            secure=_is_secure(request),
        )
        return response


async def _log_out(request: Request) -> Response:
    _check_own_form(request)
    response = RedirectResponse("/", 303)
    response.delete_cookie(access.cookie_name(request), secure=_is_secure(request))
    return response


def _login_page(request: Request, *, is_wrong: bool) -> Response:
    is_exposed = not (_is_secure(request) or access.is_local(request))
    response = _html(render("login", request, is_wrong=is_wrong, is_exposed=is_exposed), 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _html(text: str, status: int = 200) -> Response:
    return HTMLResponse(text, status, {"Content-Security-Policy": _POLICY})


def _is_secure(request: Request) -> bool:
    """Behind a proxy, only the browser's word tells. Nothing is granted for it."""
    headers = request.headers
    return request.scope["scheme"] == "https" or any(
        headers.get(name, "").startswith("https") for name in ("origin", "x-forwarded-proto")
    )


def _check_own_form(request: Request) -> None:
    """Browsers send `Sec-Fetch-Site` only over TLS or to loopback, and `Origin` always."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_own = site == "same-origin"
    else:
        is_own = headers.get("origin", "").partition("://")[2] == headers.get("host")
    if not is_own:
        raise HTTPException(403, "the console takes only its own forms\n")


async def _read_form(request: Request) -> dict[str, list[str]]:
    content = b""
    try:
        async with asyncio.timeout(CLIENT_SECONDS):
            async for piece in request.stream():
                if len(content := content + piece) > _LARGEST_FORM:
                    raise HTTPException(413, "no token is that long\n")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the form did not arrive\n") from None
    return parse_qs(content.decode(errors="replace"))
