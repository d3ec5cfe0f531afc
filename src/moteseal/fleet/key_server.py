"""Serves a fleet's certificates, CRL and channels over HTTP. Nobody need trust it."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from moteseal.certificates import to_pem
from moteseal.certificates.source import MESH_MARK, MESH_MARK_TEXT
from moteseal.errors import InputError
from moteseal.fleet.fleet import Fleet
from moteseal.fleet.renewal import Renewal
from moteseal.mesh.membership import describe_channels
from moteseal.support import defaults
from moteseal.support.serving.addresses import Addresses, listen
from moteseal.support.serving.asgi import serve
from moteseal.support.serving.quota import USUAL_LIMIT, RateLimit

_PEM = "application/x-pem-file"
_HEADERS = {"Cache-Control": "no-cache"}  # a proxy must not hide a revocation


def _mesh_mark(fleet: Fleet, _: Request) -> Response:
    if not fleet.aggregation.has_mesh:
        return PlainTextResponse("the fleet has no mesh\n", 404, _HEADERS)
    return PlainTextResponse(MESH_MARK_TEXT, headers=_HEADERS)


def _application(fleet: Fleet, renewal: Renewal | None) -> Starlette:
    def certificate(request: Request) -> Response:
        node = fleet.find(request.path_params["name"])
        if node is None:
            return PlainTextResponse("no such node\n", 404, _HEADERS)
        return Response(to_pem(node.certificate), headers=_HEADERS, media_type=_PEM)

    def layout(request: Request) -> Response:
        digits = request.path_params["number"]
        number = int(digits) if re.fullmatch("[0-9]{1,8}", digits) else 0
        found = fleet.certificate_of_layout(number)
        if found is None:
            return PlainTextResponse("no such layout\n", 404, _HEADERS)
        return Response(to_pem(found), headers=_HEADERS, media_type=_PEM)

    def channels(request: Request) -> Response:
        digits = request.path_params["digest"]
        digest = bytes.fromhex(digits) if re.fullmatch("[0-9a-f]{32}", digits) else b""
        found = fleet.aggregation.exported_channels(digest)
        if found is None:
            return PlainTextResponse("no such channels\n", 404, _HEADERS)
        return Response(describe_channels(found), headers=_HEADERS, media_type="application/json")

    def crl(_: Request) -> Response:
        return Response(to_pem(fleet.crl()), headers=_HEADERS, media_type=_PEM)

    def health(_: Request) -> Response:
        fleet.crl()  # an unreadable registry gets the usual 503
        fault = renewal.fault if renewal else None
        fields = {"healthy": not fault, "fault": fault}
        return JSONResponse(fields, 503 if fault else 200, _HEADERS)

    def unavailable(_: Request, __: Exception) -> Response:
        return PlainTextResponse("the registry cannot be read\n", 503, _HEADERS)

    return Starlette(
        routes=[
            Route("/certs/{name}.pem", certificate),
            Route("/layouts/{number}.pem", layout),
            Route("/channels/{digest}.json", channels),
            Route(f"/{MESH_MARK}", partial(_mesh_mark, fleet)),
            Route("/crl.pem", crl),
            Route("/health", health),
        ],
        exception_handlers={InputError: unavailable},
    )


@contextmanager
def serve_keys(
    fleet: Fleet,
    host: str = defaults.HOST,
    port: int = 0,
    limit: RateLimit = USUAL_LIMIT,
    renewal: Renewal | None = None,
) -> Iterator[str]:
    """Serves from a background thread, and gives the URL. Port 0 takes any free port."""
    Addresses(host, http_port=port)  # checks both
    with listen(socket.SOCK_STREAM, host, port) as listener:
        bound = Addresses(host, http_port=listener.getsockname()[1])
        with (
            renewal.running() if renewal else nullcontext(),
            serve(_application(fleet, renewal), listener, limit),
        ):
            yield bound.origin("http")
