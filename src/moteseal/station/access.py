"""Who may read over HTTP: whoever has the token or, if there is none, this machine alone.

A browser gives the token once, and gets a cookie that any worker with that token can check.
"""

import hashlib
import hmac
import ipaddress
import os
import re
import ssl
import time
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request

from moteseal.errors import InputError
from moteseal.support.files import read_file
from moteseal.support.text_files import without_mark

TOKEN_VARIABLE = "MOTESEAL_STATION_TOKEN"
LOGIN_SECONDS = 7 * 86_400

_TOKEN = re.compile(r"[!-~]{16,1024}")
_LARGEST_TOKEN_FILE = 4096
_LARGEST_PEM_FILE = 1 << 20
_LOGIN = re.compile(r"(?P<end>[0-9]{1,12})\.[0-9a-f]{64}")
_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]+))(?::[0-9]*)?")


def load_token(path: Path | None) -> str | None:
    """From the file, or else the environment. An empty one is refused, not taken for none."""
    if path is None:
        text = os.environ.get(TOKEN_VARIABLE)
        return None if text is None else check_token(text.strip(), TOKEN_VARIABLE)
    content = read_file(path, _LARGEST_TOKEN_FILE)
    return check_token(without_mark(content).decode(errors="replace").strip(), str(path))


def check_token(token: str, source: str = "the token") -> str:
    if not _TOKEN.fullmatch(token):
        raise InputError(f"{source}: use 16 to 1,024 printable ASCII characters without spaces")
    return token


def load_tls(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    """From PEM files. The certificate's file may have its chain after it."""
    if certificate is None and key is None:
        return None
    if certificate is None or key is None:
        raise InputError("TLS needs both a certificate and its key")
    for path in (certificate, key):
        read_file(path, _LARGEST_PEM_FILE)  # OpenSSL would not say which one is missing

    def refuse_passphrase() -> str:
        raise InputError(f"{key}: the station needs its TLS key without a passphrase")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise InputError(f"{key} is not the key of {certificate}") from None
        raise InputError(
            f"{certificate} and {key} must be a certificate and a key, in PEM"
        ) from None
    return context


def check_exposure(host: str, token: str | None) -> None:
    """Call it before listening on `host`."""
    if token is None and not _is_loopback(host):
        raise InputError(
            f"serving HTTP on {host} needs a token: give --token-file or set {TOKEN_VARIABLE}"
        )


def check_request(request: Request, token: str | None) -> None:
    if token is not None:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        is_bearer = is_token(offered, token) and scheme.lower() == "bearer"
        if not (is_bearer or is_logged_in(request, token)):
            raise HTTPException(401, "this needs the token\n", {"WWW-Authenticate": "Bearer"})
        return
    # A web page can point its own name at 127.0.0.1, but the browser still sends that name.
    if not is_local(request):
        raise HTTPException(403, "without a token, the station answers only as localhost\n")


def is_local(request: Request) -> bool:
    named = _HOST_HEADER.fullmatch(request.headers.get("host", ""))
    reached, _ = request.scope.get("server") or ("", 0)
    return bool(named and _is_loopback(named["ipv6"] or named["name"]) and _is_loopback(reached))


def is_token(offered: str, token: str) -> bool:
    return hmac.compare_digest(_digest(offered.strip()), _digest(token))


def cookie_name(request: Request) -> str:
    """A browser shares cookies among a host's ports, and each may have a station."""
    _, _, port = request.headers.get("host", "").rpartition(":")
    return f"moteseal-{port}" if port.isascii() and port.isdigit() else "moteseal"


def new_login(token: str) -> str:
    return _login(token, int(time.time()) + LOGIN_SECONDS)


def is_logged_in(request: Request, token: str) -> bool:
    login = _LOGIN.fullmatch(request.cookies.get(cookie_name(request), ""))
    if login is None or (end := int(login["end"])) < time.time():
        return False
    return hmac.compare_digest(login[0], _login(token, end))


def _login(token: str, end: int) -> str:
    return f"{end}.{hmac.digest(token.encode(), b'moteseal login %d' % end, 'sha256').hex()}"


def _digest(token: str) -> bytes:
    """Of one length, so that a comparison's time does not show the token's."""
    return hashlib.sha256(token.encode()).digest()


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() in ("localhost", "localhost.")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
