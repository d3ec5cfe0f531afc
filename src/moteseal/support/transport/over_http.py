"""GET over HTTP, on connections that stay open."""

import asyncio
import re
from http import HTTPStatus

import httpx

from moteseal.support.transport.exchange import check_size, declined, exchange, wait_to_retry

UNPROXIED = {f"all://{host}": None for host in ("127.0.0.1", "[::1]", "localhost")}


class Http:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._client = httpx.AsyncClient(
            headers={"Accept-Encoding": "identity", "User-Agent": "moteseal"},
            timeout=None,
            limits=httpx.Limits(max_keepalive_connections=8),
            mounts=UNPROXIED,
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def get(self, url: str, limit: int) -> bytes:
        async with exchange(url, self._timeout, (httpx.HTTPError, httpx.InvalidURL)) as deadline:
            while True:
                async with self._client.stream("GET", url) as reply:
                    if reply.status_code == HTTPStatus.OK:
                        return await _read(url, reply, limit)
                    is_text = reply.headers.get("Content-Type", "").startswith("text/plain")
                    explanation = await anext(reply.aiter_raw(), b"") if is_text else b""
                if not await _waited_out(reply, deadline):
                    code = reply.status_code
                    status = f"{code} {httpx.codes.get_reason_phrase(code)}"
                    raise declined(url, code, status, explanation)


async def _read(url: str, reply: httpx.Response, limit: int) -> bytes:
    content = bytearray()
    async for chunk in reply.aiter_raw():  # raw, so that nothing is inflated
        content += chunk
        check_size(url, content, limit)
    return bytes(content)


async def _waited_out(reply: httpx.Response, deadline: asyncio.Timeout) -> bool:
    seconds = reply.headers.get("Retry-After", "")
    if reply.status_code != HTTPStatus.TOO_MANY_REQUESTS or not re.fullmatch("[0-9]{1,9}", seconds):
        return False
    return await wait_to_retry(int(seconds), deadline)
