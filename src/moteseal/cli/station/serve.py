"""`moteseal station` itself, which serves."""

import socket
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from moteseal.cli.shared.printing import print_note
from moteseal.cli.shared.servers import (
    MqttCa,
    MqttPasswordFile,
    Port,
    RequestRate,
    show_log,
    until_interrupted,
)
from moteseal.cli.shared.suite_options import Insecure
from moteseal.errors import InputError
from moteseal.support import defaults


def station(
    context: typer.Context,
    site: Annotated[
        Path | None,
        Option(metavar="FILE", envvar="MOTESEAL_SITE", help="From `fleet export-site`."),
    ] = None,
    database: Annotated[
        str | None,
        Option(metavar="FILE|URL", envvar="MOTESEAL_DATABASE", help="SQLite, or postgresql://."),
    ] = None,
    keys: Annotated[
        str | None,
        Option(
            metavar="URL|DIR",
            envvar="MOTESEAL_KEYS",
            help="For signed reports: a key server, a fleet, or exported certificates.",
        ),
    ] = None,
    keep_days: Annotated[
        int | None,
        Option(metavar="DAYS", help="Prune what is older. [default: nothing is ever deleted]"),
    ] = None,
    insecure: Insecure = False,
    host: Annotated[str, Option(help="The address for CoAP.")] = defaults.HOST,
    coap_port: Port = defaults.COAP_PORT,
    http_host: Annotated[str, Option(help="Any but loopback needs a token.")] = defaults.HOST,
    http_port: Port = defaults.STATION_HTTP_PORT,
    rate_limit: RequestRate = defaults.RATE_LIMIT,
    token_file: Annotated[
        Path | None, Option(metavar="FILE", help="For HTTP. [default: $MOTESEAL_STATION_TOKEN]")
    ] = None,
    tls_certificate: Annotated[
        Path | None, Option(metavar="FILE", help="Serve HTTPS with it, and its chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="That certificate's key.")] = None,
    webhook: Annotated[
        str | None, Option(metavar="URL", envvar="MOTESEAL_WEBHOOK", help="Post alerts to it.")
    ] = None,
    low_battery: Annotated[
        float, Option(metavar="VOLTS", help="Alert for a battery under this.")
    ] = defaults.LOW_BATTERY_VOLTS,
    mqtt: Annotated[
        str | None, Option(metavar="URL", help="Also use mqtt[s]://[USER@]HOST[:PORT][/PREFIX].")
    ] = None,
    mqtt_password_file: MqttPasswordFile = None,
    mqtt_ca: MqttCa = None,
    worker: Annotated[
        str | None,
        Option(metavar="NAME", help="Unique among the broker's workers. [default: the host name]"),
    ] = None,
    republish: Annotated[
        bool, Option("--republish", help="Publish verified readings to the broker.")
    ] = False,
) -> None:
    """Verify and store what gateways send, or read what was stored.

    Without a command, it prints its URLs and serves until it is interrupted. The second URL is
    the console's.
    """
    if command := context.invoked_subcommand:
        for name in context.params:
            source = context.get_parameter_source(name)
            if source and source.name == "COMMANDLINE":
                option = name.replace("_", "-")
                raise InputError(f"--{option} is for serving; options for {command} go after it")
        return
    if site is None or not database:
        raise InputError("to serve, give --site (from `moteseal fleet export-site`) and --database")
    if mqtt is None and (mqtt_password_file or mqtt_ca or worker or republish):
        raise InputError("--worker, --republish and the broker's options need --mqtt")

    with until_interrupted():
        from moteseal.station.access import load_tls, load_token
        from moteseal.station.alerts.settings import Alerting
        from moteseal.station.server import Doors, Server
        from moteseal.station.service import serve
        from moteseal.support.serving.quota import RateLimit
        from moteseal.wire.broker import Broker

        def announce(server: Server) -> None:
            if keys is None:
                print_note("without --keys, signed reports are held, and not yet stored")
            print(server.coap_url, server.http_url, sep="\n", flush=True)

        doors = Doors(
            host=host,
            coap_port=coap_port,
            http_host=http_host,
            http_port=http_port,
            limit=RateLimit(rate_limit),
            token=load_token(token_file),
            broker=None if mqtt is None else Broker.at(mqtt, mqtt_password_file, mqtt_ca),
            worker=worker or socket.gethostname(),
            republish=republish,
            tls=load_tls(tls_certificate, tls_key),
            alerting=Alerting(webhook, low_battery),
        )
        show_log()
        serve(site, database, keys, doors, announce, insecure=insecure, keep_days=keep_days)
