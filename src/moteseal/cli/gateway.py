"""`moteseal gateway`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moteseal.cli.shared.servers import (
    Host,
    MqttCa,
    MqttPasswordFile,
    Port,
    RequestRate,
    show_log,
    until_interrupted,
)
from moteseal.errors import InputError
from moteseal.support import defaults

_PARTING_SECONDS = 5


def gateway(
    serial_port: Annotated[str, Argument(help="Such as /dev/ttyUSB0, or what `node` printed.")],
    baud: Annotated[int, Option(help="The serial port's speed.")] = defaults.BAUD,
    host: Host = defaults.HOST,
    coap_port: Port = defaults.COAP_PORT,
    http_port: Port = defaults.HTTP_PORT,
    rate_limit: RequestRate = defaults.RATE_LIMIT,
    station: Annotated[
        str | None,
        Option(metavar="URL", help="Forward to a station: coap://HOST, or mqtt[s]://BROKER."),
    ] = None,
    ca: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            envvar="MOTESEAL_CA",
            help="The authority that vouches for the station. Without it, its first key is pinned.",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(help="For the station's console. [default: MACHINE:PORT]")
    ] = None,
    spool: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Where messages wait. [default: ~/.local/state/moteseal/gateway]"
        ),
    ] = None,
    spool_size: Annotated[
        int, Option(metavar="MIB", min=1, help="Beyond this, the oldest messages are dropped.")
    ] = defaults.SPOOL_MEBIBYTES,
    mqtt_password_file: MqttPasswordFile = None,
    mqtt_ca: MqttCa = None,
    fold: Annotated[
        int | None, Option(metavar="COUNT", help="Forward this many BLS reports as one bundle.")
    ] = None,
    fold_delay: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help=f"How long a report may wait for others. [default: {defaults.FOLD_SECONDS:g}]",
        ),
    ] = None,
) -> None:
    """Serve the sensor node or the mesh on a serial port over CoAP and HTTP, and print the URLs."""
    from moteseal.gateway import Addresses, Gateway
    from moteseal.support.serving.quota import RateLimit

    addresses, limit = Addresses(host, coap_port, http_port), RateLimit(rate_limit)
    if station is None and (name or spool or mqtt_password_file or mqtt_ca):
        raise InputError("--name, --spool, --mqtt-password-file and --mqtt-ca need --station")
    if (station is None and fold is not None) or (fold is None and fold_delay is not None):
        raise InputError("--fold needs --station, and --fold-delay needs --fold")
    uplink = None
    if station is not None:
        from moteseal.certificates import load_certificate
        from moteseal.gateway.folding import Folding
        from moteseal.gateway.spools import Spooling
        from moteseal.gateway.uplink import Uplink, find_station

        delay = defaults.FOLD_SECONDS if fold_delay is None else fold_delay
        uplink = partial(
            Uplink,
            find_station(station, mqtt_password_file, mqtt_ca),
            spooling=Spooling(str(Path(serial_port).absolute()), spool, spool_size << 20),
            trusted=load_certificate(ca) if ca else None,
            folding=None if fold is None else Folding(fold, delay),
            name=name,
        )
    show_log()
    with (
        until_interrupted(),
        Gateway(serial_port, addresses, baud=baud, limit=limit, uplink=uplink) as relay,
    ):
        try:
            print(relay.coap_url, relay.http_url, sep="\n", flush=True)
            relay.wait()
        finally:
            if relay.uplink:
                relay.uplink.flush(_PARTING_SECONDS)
