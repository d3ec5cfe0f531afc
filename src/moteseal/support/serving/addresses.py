"""Where a server listens."""

import socket
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from moteseal.errors import InputError
from moteseal.support import defaults
from moteseal.support.serving.datagrams import note_destinations

_PORTS = range(2**16)


@dataclass(frozen=True, slots=True)
class Addresses:
    """A port of 0 stands for any that is free."""

    host: str = defaults.HOST
    coap_port: int = 0
    http_port: int = 0

    def __post_init__(self) -> None:
        if not (self.host and self.host.isascii() and self.host.isprintable()):
            raise InputError(f"{self.host!r} is not a host name or address")
        for port in (self.coap_port, self.http_port):
            if port not in _PORTS:
                raise InputError(f"{port} is not a port: use 0 to {_PORTS[-1]}")

    @property
    def coap_url(self) -> str:
        return f"{self.origin('coap')}/report"

    @property
    def http_url(self) -> str:
        return f"{self.origin('http')}/report"

    def origin(self, scheme: Literal["coap", "http", "https"]) -> str:
        port = self.coap_port if scheme == "coap" else self.http_port
        host = f"[{self.host.replace('%', '%25')}]" if ":" in self.host else self.host
        return f"{scheme}://{host}:{port}"


def listen(kind: socket.SocketKind, host: str, port: int) -> socket.socket:
    protocol = "HTTP" if kind == socket.SOCK_STREAM else "CoAP"
    try:
        family, *_, address = socket.getaddrinfo(host.encode(), port, type=kind)[0]
        with ExitStack() as stack:
            listener = stack.enter_context(socket.socket(family, kind))
            if kind == socket.SOCK_STREAM:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            else:
                note_destinations(listener)
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen(socket.SOMAXCONN)
            listener.setblocking(False)
            stack.pop_all()
    except OSError as error:
        raise InputError(f"cannot serve {protocol} on {host}: {error.strerror}") from None
    return listener
