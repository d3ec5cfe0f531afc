"""The console's styles and scripts. Each URL names its version, so browsers keep them."""

import asyncio
import gzip
import hashlib
from functools import cache
from importlib import metadata, resources

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

_PLOTLY = "plotly.js"
_TYPES = {
    "console.css": "text/css",
    "icon.svg": "image/svg+xml",
    "live.js": "text/javascript",
    "charts.js": "text/javascript",
    _PLOTLY: "text/javascript",
}


@cache
def url_of(name: str) -> str:
    if name == _PLOTLY:
        version = metadata.version("plotly")
    else:
        version = hashlib.sha256(_read(name)).hexdigest()[:12]
    return f"/console/static/{name}?{version}"


async def answer(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _TYPES:
        raise HTTPException(404)
    headers = {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    content = await asyncio.to_thread(_packed if "Content-Encoding" in headers else _read, name)
    return Response(content, 200, headers, _TYPES[name])


@cache
def _read(name: str) -> bytes:
    if name == _PLOTLY:
        from plotly.offline import get_plotlyjs

        return str(get_plotlyjs()).encode()
    return (resources.files(__package__) / "static" / name).read_bytes()


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(_read(name), 4)
