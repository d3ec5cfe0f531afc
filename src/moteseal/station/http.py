"""The station's HTTP interface, which only reads. See docs/operating/station.md."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import sqlalchemy as sql
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moteseal.station import access, evidence, queries, schema
from moteseal.station.console.routes import Console
from moteseal.station.listing import Listing
from moteseal.station.parameters import parameters_of
from moteseal.station.readers import UNREADABLE, Readers
from moteseal.station.selection import parse_grouping
from moteseal.station.state.gauges import Gauges
from moteseal.station.state.lists import LISTS
from moteseal.station.state.series import only_node
from moteseal.station.summary import summarize
from moteseal.support.database import reading

Health = Callable[[], Mapping[str, bool]]
"""Whether each part other than the database works, by name. It must not block."""
Held = Callable[[], Mapping[str, int]]
"""How many messages are in the hold, by reason. It must not block."""

PROBE_SECONDS = 3.0

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
"""For every answer that does not have its own."""
_FORMATS = {"json": ("application/json", Listing.as_json), "csv": ("text/csv", Listing.as_csv)}
_SELECTING = ("node", "cluster", "since", "until")
_OWN_PARAMETERS = {
    "readings": ("name", "details"),
    "summary": ("name", "by", "every"),
    "series": ("name",),
    "hours": ("name",),
    "outcomes": ("command",),
}

_log = logging.getLogger(__name__)


def build_app(
    engine: sql.Engine,
    token: str | None,
    health: Health,
    registry: CollectorRegistry,
    held: Held = dict,
) -> Starlette:
    if token is not None:
        access.check_token(token)
    answers = _Answers(engine, token, health, registry, held)
    routes = [
        Route(f"/{name}", getattr(answers, name)) for name in ("health", "metrics", "evidence")
    ]
    routes += [Route(f"/{name}", partial(answers.listing, name)) for name in ("summary", *LISTS)]
    routes += Console(token, answers.quick, answers.parts).routes()
    app = Starlette(routes=routes, middleware=[Middleware(_guarding), Middleware(_cutting_quietly)])
    app.router.redirect_slashes = False
    return app


def _guarding(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_guarded)

    return answer


def _cutting_quietly(app: ASGIApp) -> ASGIApp:
    """The server cuts the connection of an unfinished answer. That needs no traceback."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except asyncio.CancelledError:
            _log.warning("an answer was cut short, because the station is stopping")
        except UNREADABLE as error:
            _log.warning("an answer was cut short: %s", error)

    return answer


class _Answers:
    def __init__(
        self,
        engine: sql.Engine,
        token: str | None,
        health: Health,
        registry: CollectorRegistry,
        held: Held,
    ) -> None:
        self._engine = engine
        self._token = token
        self._health = health
        self._registry = registry
        self._held = held
        self._readers = Readers(engine)
        self.quick = Readers(engine)
        """For what is never long, so that no export holds up the console or the metrics."""
        self._prober = ThreadPoolExecutor(1, "station-probe")  # so that no query delays it
        self._probe: Future[bool] | None = None

    async def health(self, request: Request) -> Response:
        if self._token is None:
            access.check_request(request, None)
        parts = await self.parts()
        healthy = all(parts.values())
        found: dict[str, object] = {"healthy": healthy, **parts}
        if held := self._held():
            found["held"] = held
        return JSONResponse(found, 200 if healthy else 503)

    async def metrics(self, request: Request) -> Response:
        access.check_request(request, self._token)
        parts = await self.parts()
        text = generate_latest(self._registry) + generate_latest(_Parts(parts))
        if parts["database"]:
            with suppress(HTTPException):  # the worker's own then matter most
                text += await self.quick.run(request, lambda each: generate_latest(Gauges(each)))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    async def listing(self, path: str, request: Request) -> Response:
        access.check_request(request, self._token)
        with parameters_of(request, *_SELECTING, "format", *_OWN_PARAMETERS.get(path, ())) as given:
            selection, form = given.selection(), given.choice("format", *_FORMATS)
            details = given.choice("details", "false", "true") == "true"
            if path == "summary":
                grouping = parse_grouping(given.all("by"), given.single("every"))
                make = partial(summarize, grouping=grouping)
            elif path == "readings" and form == "csv" and not details:
                make = partial(queries.list_values)
            else:
                make = partial(LISTS[path])
            if path == "series":
                only_node(selection)
        readers = self.quick if path == "series" else self._readers
        media_type, write = _FORMATS[form]
        pieces = await readers.stream(request, lambda engine: write(make(engine, selection)))
        return StreamingResponse(pieces, media_type=media_type)

    async def evidence(self, request: Request) -> Response:
        access.check_request(request, self._token)
        with parameters_of(request, *_SELECTING, "report") as given:
            selection = given.selection()
        count = await self._readers.run(
            request, partial(queries.count_reports, selection=selection)
        )
        if not count:
            raise HTTPException(404, "the station has no such signed report\n")
        if count > evidence.MOST_ZIPPED:
            advice = "choose a shorter period, or run `moteseal station reports`"
            raise HTTPException(
                400, f"{count:,} reports are over {evidence.MOST_ZIPPED:,}: {advice}\n"
            )
        content = await self._readers.run(request, partial(evidence.zipped, selection=selection))
        saved = {"Content-Disposition": 'attachment; filename="evidence.zip"'}
        return Response(content, headers=saved, media_type="application/zip")

    async def parts(self) -> dict[str, bool]:
        """Requests share a probe, so that they do not pile up behind a database that hangs."""
        if self._probe is None or self._probe.done():
            self._probe = self._prober.submit(_is_readable, self._engine)
        done, _ = await asyncio.wait([asyncio.wrap_future(self._probe)], timeout=PROBE_SECONDS)
        return {"database": any(probe.result() for probe in done), **self._health()}


class _Parts:
    """The findings of /health, as a Prometheus collector."""

    def __init__(self, parts: Mapping[str, bool]) -> None:
        self._parts = parts

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily("moteseal_healthy", "Whether a part works.", labels=["part"])
        for part, works in self._parts.items():
            family.add_metric([part], works)
        yield family


def _is_readable(engine: sql.Engine) -> bool:
    try:
        with reading(engine) as connection:
            connection.execute(sql.select(schema.readings.c.id).limit(1)).all()
    except UNREADABLE:
        return False
    return True
