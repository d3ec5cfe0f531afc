"""What a farm's station shows, and a webhook that keeps what it is told."""

import json
from contextlib import contextmanager
from dataclasses import replace

from moteseal.certificates.anchor import TrustAnchor
from moteseal.station.alerts.settings import Alerting
from moteseal.station.alerts.watch import Watch
from moteseal.station.directory import Directory
from moteseal.station.selection import parse_selection
from moteseal.station.state.lists import LISTS
from moteseal.station.store.gateways import Call
from moteseal.wire.shipments import GatewayState
from support.mock_servers import http_server


def listed(farm, name, **selection):
    return json.loads("".join(LISTS[name](farm.engine, parse_selection(**selection)).as_json()))


def watch_of(farm, targets=("webhook",)):
    directory = Directory(farm.folder, lambda: 0.0)
    farm.callback(directory.close)
    anchor = TrustAnchor(farm.issuer.certificate)
    return Watch(farm.engine, farm.site, Alerting(), targets, farm.now, anchor, directory)


def ship(worker, gateway, *messages, **state):
    call = Call("coap", GatewayState(gateway, **{"capacity_bytes": 1000, **state}))
    return worker.take([replace(each, gateway=gateway) for each in messages], {gateway: call})


@contextmanager
def webhook():
    """It answers with `.statuses` and then with 204, and keeps what it accepts in `.told`."""

    def receive(handler):
        body = handler.rfile.read(int(handler.headers["Content-Length"]))
        assert (handler.command, handler.headers["Content-Type"]) == ("POST", "application/json")
        if server.statuses:
            return server.statuses.pop(0)
        server.told.append(json.loads(body))
        return 204

    with http_server({"/hook/secret": receive}) as server:
        server.url, server.statuses, server.told = f"{server.url}/hook/secret", [], []
        yield server
