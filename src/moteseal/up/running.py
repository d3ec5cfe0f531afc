"""Starts the key server, the station and the gateways, and keeps them in step with the fleet."""

import ipaddress
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from moteseal.errors import InputError, naming
from moteseal.fleet import Fleet
from moteseal.fleet.key_server import serve_keys
from moteseal.fleet.renewal import Renewal
from moteseal.station.access import check_exposure, load_tls, load_token
from moteseal.station.alerts.settings import Alerting
from moteseal.station.server import Doors
from moteseal.station.service import WATCH_SECONDS, Service
from moteseal.support.serving.addresses import Addresses
from moteseal.support.serving.quota import RateLimit
from moteseal.up.folder import SITE, SPOOL, SiteExport, ensure_fleet
from moteseal.up.gateways import KeptGateway
from moteseal.up.settings import Settings
from moteseal.wire.broker import Broker


def run(
    path: Path, settings: Settings, passphrase: bytes | None, announce: Callable[[str, str], object]
) -> None:
    """`path` is where the settings are from. `announce` gets each part's name and URL.

    It ends only by an exception, and makes nothing before the settings have proved usable.
    """
    with naming(path):
        limit = RateLimit(settings.rate_limit)
        doors, gateways = _doors(settings, limit), _gateways(settings, path.parent / SPOOL, limit)
        Addresses(settings.keys.host)
    site, folder = path.parent / SITE, settings.fleet.folder
    ensure_fleet(settings, site, passphrase)

    def unlock() -> bytes:
        if passphrase is None:
            raise InputError("the fleet is encrypted; give passphrase_file in [fleet]")
        return passphrase

    with ExitStack() as stack:
        # Two, so that the export takes a renewal for a change.
        served, exported = (stack.enter_context(Fleet(folder, unlock)) for _ in range(2))
        keys = serve_keys(served, settings.keys.host, settings.keys.port, limit, Renewal(served))
        keys_url = stack.enter_context(keys)
        export, wanted = SiteExport(exported, site), settings.station
        service = Service(
            site,
            wanted.database,
            str(folder),
            doors,
            insecure=wanted.insecure,
            keep_days=wanted.keep_days,
        )
        stack.enter_context(closing(service))
        announce("console", service.server.http_url)
        announce("station", service.server.coap_url)
        announce("keys", keys_url)
        station = Addresses(_reachable(wanted.host), service.server.coap_port).origin("coap")
        for kept in gateways:
            stack.enter_context(closing(kept)).start(
                station,
                service.site.receipt_key().public_key(),
                lambda gateway: announce("gateway", gateway.coap_url),
            )
        while True:
            time.sleep(WATCH_SECONDS)
            export.follow_fleet()
            service.follow_site()


def _doors(settings: Settings, limit: RateLimit) -> Doors:
    console, mqtt = settings.console, settings.mqtt
    token = load_token(console.token_file)
    try:
        check_exposure(console.host, token)
    except InputError:
        raise InputError(f"a console on {console.host} needs token_file, for its login") from None
    return Doors(
        host=settings.station.host,
        coap_port=settings.station.port,
        http_host=console.host,
        http_port=console.port,
        limit=limit,
        token=token,
        broker=Broker.at(mqtt.url, mqtt.password_file, mqtt.ca) if mqtt else None,
        republish=bool(mqtt and mqtt.republish),
        tls=load_tls(console.tls_certificate, console.tls_key),
        alerting=Alerting(
            settings.alerts.webhook or os.environ.get("MOTESEAL_WEBHOOK") or None,
            settings.alerts.low_battery,
        ),
    )


def _gateways(settings: Settings, spool: Path, limit: RateLimit) -> list[KeptGateway]:
    names = [gateway.name for gateway in settings.gateway if gateway.name]
    ports = [str(gateway.serial_port) for gateway in settings.gateway]
    for what, given in (("name", names), ("serial_port", ports)):
        if twice := [each for each in given if given.count(each) > 1]:
            raise InputError(f"two gateways have the {what} {twice[0]}")
    return [KeptGateway(each, place, spool, limit) for place, each in enumerate(settings.gateway)]


def _reachable(host: str) -> str:
    """An address of ours, for one that stands for all of them."""
    with suppress(ValueError):
        if (address := ipaddress.ip_address(host)).is_unspecified:
            return "127.0.0.1" if address.version == 4 else "::1"
    return host
