"""The station as a whole: a desk, the doors in front of it, and HTTP for those who read."""

import re
import socket
import ssl
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol, Self

import sqlalchemy as sql

from moteseal.errors import InputError
from moteseal.mesh.site import Site
from moteseal.station.access import check_exposure
from moteseal.station.alerts.alarm import Alarm
from moteseal.station.alerts.settings import Alerting
from moteseal.station.alerts.targets import Target, Topic, Webhook
from moteseal.station.coap import CoapDoor
from moteseal.station.desk import Desk
from moteseal.station.http import build_app
from moteseal.station.ingest import Ingest
from moteseal.station.metrics import Metrics
from moteseal.station.mqtt import MqttDoor
from moteseal.station.notary import Notary
from moteseal.station.publisher import Publisher
from moteseal.station.review import Review
from moteseal.station.snapshots import yielding
from moteseal.station.trust import Trust
from moteseal.station.upkeep import Upkeep
from moteseal.support import defaults
from moteseal.support.serving.addresses import Addresses, listen
from moteseal.support.serving.asgi import serve
from moteseal.support.serving.quota import USUAL_LIMIT, RateLimit
from moteseal.wire.broker import Broker

_SUBSCRIBE_SECONDS = 2


@dataclass(frozen=True)
class Doors:
    """`host` is for CoAP, and port 0 is any free one. Each worker needs its own lasting name."""

    host: str = defaults.HOST
    coap_port: int = 0
    http_host: str = defaults.HOST
    http_port: int = 0
    limit: RateLimit = USUAL_LIMIT
    token: str | None = field(default=None, repr=False)
    broker: Broker | None = None
    worker: str = field(default_factory=socket.gethostname)
    republish: bool = False
    tls: ssl.SSLContext | None = None
    alerting: Alerting = field(default_factory=Alerting)

    def __post_init__(self) -> None:
        Addresses(self.host, coap_port=self.coap_port)
        Addresses(self.http_host, http_port=self.http_port)
        check_exposure(self.http_host, self.token)
        if self.republish and not self.broker:
            raise InputError("republishing needs a broker")
        if self.broker and not re.fullmatch(r"[\w.-]{1,64}", self.worker, re.ASCII):
            raise InputError("a worker's name has 1 to 64 letters, digits and . _ -")


class _Part(Protocol):
    @property
    def healthy(self) -> bool: ...


class Server:
    """Serves from threads of its own until it is closed. By default, on free loopback ports.

    The caller keeps `engine` and `trust` open meanwhile, and leaves `trust` to it.
    """

    def __init__(
        self,
        engine: sql.Engine,
        site: Site,
        trust: Trust,
        doors: Doors | None = None,
        *,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        doors = doors or Doors()
        self.metrics = metrics = Metrics()
        with ExitStack() as stack:
            udp = stack.enter_context(listen(socket.SOCK_DGRAM, doors.host, doors.coap_port))
            tcp = stack.enter_context(listen(socket.SOCK_STREAM, doors.http_host, doors.http_port))
            self.coap_port, self.http_port = udp.getsockname()[1], tcp.getsockname()[1]
            self._ingest = Ingest(engine, site, trust, clock=clock, outbox=doors.republish)
            self._upkeep = upkeep = Upkeep(self._ingest, Review(engine, self._ingest), metrics)
            self.desk = stack.enter_context(closing(Desk(self._ingest, upkeep, metrics)))
            self._parts: dict[str, _Part] = {"ingest": self.desk}
            self._notary = Notary(self.desk, site)
            self._parts["coap"] = stack.enter_context(
                closing(CoapDoor(udp, self._notary, doors.limit))
            )
            if doors.broker:
                self._join(doors.broker, doors, stack)
            alarm = Alarm(engine, site, trust, doors.alerting, _targets(doors), clock)
            self._parts["alerts"] = stack.enter_context(closing(alarm))
            readers = yielding(engine, self.desk.give_way)
            app = build_app(readers, doors.token, self.health, metrics.registry, upkeep.held)
            stack.enter_context(serve(app, tcp, doors.limit, tls=doors.tls))
            self._resources = stack.pop_all()
        self.coap_url = Addresses(doors.host, coap_port=self.coap_port).origin("coap")
        web = Addresses(doors.http_host, http_port=self.http_port)
        self.http_url = web.origin("https" if doors.tls else "http")

    def health(self) -> dict[str, bool]:
        parts = {name: part.healthy for name, part in self._parts.items()}
        return {**parts, "ledgers": not self._ingest.has_damage, **self._upkeep.health()}

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _join(self, broker: Broker, doors: Doors, stack: ExitStack) -> None:
        door = stack.enter_context(closing(MqttDoor(broker, doors.worker, self._notary)))
        self._parts["broker"] = door
        if doors.republish:
            publisher = Publisher(broker, doors.worker, self.desk, self.metrics)
            self._parts["publisher"] = stack.enter_context(closing(publisher))
        door.session.ready.wait(_SUBSCRIBE_SECONDS)


def _targets(doors: Doors) -> dict[str, Target]:
    targets: dict[str, Target] = {}
    if doors.alerting.webhook:
        targets["webhook"] = Webhook(doors.alerting.webhook)
    if doors.broker:
        targets["broker"] = Topic(doors.broker, doors.worker)
    return targets
