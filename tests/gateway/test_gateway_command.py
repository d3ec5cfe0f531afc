"""What `moteseal gateway` does with readings that its station has not signed for."""

import sqlite3
from contextlib import closing, suppress

import aiocoap
import pytest

from moteseal.fleet import Fleet
from moteseal.station.server import Doors
from support.gateways import GatewayProcess, impostor
from support.nodes import PATIENCE
from support.stations import ask, wait_until


def spooled(state):
    count = 0
    for path in state.glob("*/*/spool.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as spool:
            count += spool.execute("SELECT count(*) FROM messages").fetchone()[0]
    return count


@pytest.fixture
def log(tmp_path):
    return tmp_path / "gateway.log"


def test_a_gateway_that_is_killed_loses_nothing(farm, mote, port, url, log, state):
    with GatewayProcess(mote, url, log) as gateway:
        gateway.hear(*(farm.report(1, counter) for counter in range(10)))
        wait_until(lambda: spooled(state) == 10)
    with farm.serving(Doors(coap_port=port)), GatewayProcess(mote, url, log) as gateway:
        wait_until(lambda: farm.stored() == farm.expected and not spooled(state))
        gateway.process.terminate()
        assert gateway.process.wait(PATIENCE) == 0
    assert not list(state.glob("*/*/spool.sqlite"))


def test_an_answer_without_a_signature_makes_it_forget_nothing(farm, mote, port, url, log):
    with GatewayProcess(mote, url, log) as gateway:
        with impostor(port) as posted:
            gateway.hear(farm.report(1, 1))
            wait_until(lambda: posted)  # or both might go in the first shipment
            gateway.hear(farm.report(1, 2))
            wait_until(lambda: len(posted) >= 2)
        assert posted[0] == posted[1]
        gateway.await_log("not a signed receipt")
        with farm.serving(Doors(coap_port=port)):
            wait_until(lambda: farm.stored() == farm.expected)


def test_with_ca_it_waits_for_a_site_that_has_a_certificate(farm, mote, port, url, log, tmp_path):
    options = "--ca", farm.keys / "ca.pem", "--spool", tmp_path / "spools"
    with GatewayProcess(mote, url, log, *options) as gateway:
        with farm.serving(Doors(coap_port=port)):
            gateway.hear(farm.report(1, 1))
            gateway.await_log("`moteseal fleet export-site`")
        assert spooled(tmp_path / "spools") == 1
        assert ask(gateway.url, "failures").code == aiocoap.CONTENT
        with Fleet(tmp_path / "fleet") as fleet:
            farm.site, farm.engine = fleet.aggregation.site(), farm.another_database()
        with farm.serving(Doors(coap_port=port)):
            wait_until(lambda: not spooled(tmp_path / "spools"))
        assert farm.stored() == farm.expected
