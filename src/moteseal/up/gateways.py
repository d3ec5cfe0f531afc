"""The gateways of `moteseal up`. One whose mote is unplugged must not stop the station."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec

from moteseal.gateway import Addresses, Gateway
from moteseal.gateway.folding import Folding
from moteseal.gateway.spools import Spooling
from moteseal.gateway.uplink import Uplink
from moteseal.support import defaults
from moteseal.support.serving.quota import RateLimit
from moteseal.support.trouble import Trouble
from moteseal.up.settings import GatewaySettings
from moteseal.wire.shipments import check_name

FIRST_COAP_PORT = 5693

_RETRY_SECONDS = 1.0
_RESTART_SECONDS = 60.0  # as for a mote that speaks another version


class KeptGateway:
    """Between `start` and `close`, it starts its gateway again whenever that fails.

    `place` counts the gateways of the file from 0, and gives each ports of its own.
    """

    def __init__(
        self, settings: GatewaySettings, place: int, spool: Path, limit: RateLimit
    ) -> None:
        self.port = str(settings.serial_port.absolute())
        coap_port = FIRST_COAP_PORT + place if settings.coap_port is None else settings.coap_port
        http_port = defaults.HTTP_PORT + place if settings.http_port is None else settings.http_port
        addresses = Addresses(settings.host, coap_port, http_port)
        self._open = partial(Gateway, self.port, addresses, baud=settings.baud, limit=limit)
        self._uplink = partial(
            Uplink,
            spooling=Spooling(self.port, spool, settings.spool_size << 20),
            folding=None if settings.fold is None else Folding(settings.fold, settings.fold_delay),
            name=settings.name and check_name(settings.name),
        )
        self._gateway: Gateway | None = None
        self._changing, self._stopping = threading.Lock(), threading.Event()

    def start(
        self, station: str, key: ec.EllipticCurvePublicKey, on_open: Callable[[Gateway], object]
    ) -> None:
        self._open = partial(self._open, uplink=partial(self._uplink, station, trusted=key))
        threading.Thread(target=self._run, args=[on_open], name="keeper", daemon=True).start()

    def close(self) -> None:
        """What has no receipt stays in the spool."""
        self._stopping.set()
        self._close_gateway()

    def _run(self, on_open: Callable[[Gateway], object]) -> None:
        trouble = Trouble("running a gateway")
        while True:
            pause = _RETRY_SECONDS
            try:
                with self._changing:
                    if self._stopping.is_set():
                        return
                    self._gateway = gateway = self._open()
                trouble.clear()
                on_open(gateway)
                pause = _RESTART_SECONDS
                gateway.wait()
            except Exception as error:
                trouble.note(error)
            self._close_gateway()
            self._stopping.wait(pause)

    def _close_gateway(self) -> None:
        with self._changing:
            if self._gateway:
                self._gateway.close()
