"""The spool's bound and format, and which spools a gateway takes."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from moteseal.errors import InputError
from moteseal.gateway import uplink as uplink_module
from moteseal.gateway.spool import Spool
from moteseal.gateway.spools import Spooling
from moteseal.gateway.uplink import Uplink
from moteseal.keys import SecretKey
from moteseal.station.server import Doors
from support.nodes import PATIENCE
from support.stations import wait_until


def leave(url, source, *messages):
    with Uplink(url, spooling=Spooling(source)) as uplink:
        assert all(map(uplink.send, messages))


def deliver(url, source):
    """The messages that get a receipt when a gateway starts, in order."""
    sent = []
    with Uplink(url, spooling=Spooling(source), on_receipt=lambda m, _: sent.append(m)) as uplink:
        assert uplink.flush(PATIENCE)
    return sent


def meet(farm, port):
    with farm.serving(Doors(coap_port=port)) as server, Uplink(server.coap_url) as uplink:
        uplink.send(farm.failure(10))
        assert uplink.flush(PATIENCE)


def test_a_full_spool_drops_the_oldest_loudly_and_the_rest_arrive(farm, port, url, caplog):
    reports = [farm.report(1, counter, count=300) for counter in range(1, 8)]  # in several blocks
    spooling = Spooling(size=sum(len(report) + 32 for report in reports[-4:]))
    with Uplink(url, spooling=spooling) as uplink:
        uplink.send(reports[0])
        wait_until(lambda: "connection refused" in caplog.text)
        assert all(map(uplink.send, reports[1:6]))
        assert "messages lost: 2" in caplog.text
    with Uplink(url, spooling=spooling) as uplink:
        uplink.send(reports[6])
        with farm.serving(Doors(coap_port=port)):
            assert uplink.flush(PATIENCE)
    assert {row[-1] for row in farm.stored()} == {4, 5, 6, 7}
    assert "messages lost when it was full: 3" in caplog.text


def test_gateways_keep_apart_and_each_finds_its_own_again(farm, port, url, monkeypatch):
    monkeypatch.setattr(uplink_module, "_FIRST_SEARCH_SECONDS", 10 * PATIENCE)
    one, two, twin = (farm.report(1, counter) for counter in range(3))
    with Uplink(url, spooling=Spooling("one")) as first:
        first.send(one)
        leave(url, "one", twin)
        with Uplink(url, spooling=Spooling("two")) as second:
            second.send(two)
    with farm.serving(Doors(coap_port=port)):
        assert deliver(url, "two") == [two]
        assert deliver(url, "one") == [one]
        assert deliver(url, "one") == [twin]


def test_what_waits_goes_first_when_the_motes_port_has_another_name(farm, port, url, state):
    reports = [farm.report(1, counter) for counter in range(3)]
    leave(url, "/dev/ttyUSB0", reports[0])
    leave(url, "/dev/ttyUSB1", *reports[1:])
    with farm.serving(Doors(coap_port=port)):
        assert deliver(url, "/dev/ttyUSB2") == reports
    assert not list(state.glob("*/*/spool.sqlite"))


def test_a_gateway_with_nothing_to_do_rescues_a_stray(farm, port, url, monkeypatch):
    monkeypatch.setattr(uplink_module, "_FIRST_SEARCH_SECONDS", 0)
    with Uplink(url, spooling=Spooling("gone")) as gone:
        gone.send(farm.report(1, 1))
        leave(url, "here", farm.report(1, 2))
    with farm.serving(Doors(coap_port=port)), Uplink(url, spooling=Spooling("here")):
        wait_until(lambda: farm.stored() == farm.expected)


def test_a_spool_follows_its_station_to_a_new_url_and_goes_to_no_other(farm, port, url, caplog):
    meet(farm, port)
    leave(url, "mote", report := farm.report(1, 1))
    ours = farm.site, farm.engine
    farm.site = replace(farm.site, secret=SecretKey.from_number("p256", 99))
    farm.engine = farm.another_database()
    with farm.serving() as other:
        assert deliver(other.coap_url, "mote") == []
    assert "for a station with another key" in caplog.text
    farm.site, farm.engine = ours
    with farm.serving() as moved:
        assert deliver(moved.coap_url, "another port") == [report]


def test_what_was_kept_for_a_mistyped_url_goes_with_its_own_mote(farm, url):
    leave(url, "mote", report := farm.report(1, 1))
    with farm.serving() as server:
        assert deliver(server.coap_url, "another mote") == []
        assert deliver(server.coap_url, "mote") == [report]


def test_a_disk_that_fails_is_said_so_and_stops_nothing(farm, state, caplog):
    def change(statement):
        with closing(sqlite3.connect(next(state.glob("*/*/spool.sqlite")))) as spool:
            spool.execute(statement)

    with farm.serving() as server, Uplink(server.coap_url) as uplink:
        report = farm.report(1, 1)
        change(
            "CREATE TRIGGER fail BEFORE INSERT ON messages BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        with pytest.raises(InputError, match="full"):
            uplink.send(report)
        assert "spool.sqlite: full" in caplog.text
        change("DROP TRIGGER fail")
        assert uplink.send(report)
        assert uplink.flush(PATIENCE)
    assert farm.stored() == farm.expected


def test_a_damaged_spool_is_named_and_left_as_it_is(farm, port, url, state, caplog):
    leave(url, "mote", farm.report(1, 1))
    (path,) = state.glob("*/*/spool.sqlite")
    path.write_bytes(b"junk" * 999)
    with farm.serving(Doors(coap_port=port)):
        assert deliver(url, "mote") == []
    assert f"{path}: file is not a database" in caplog.text
    assert path.read_bytes() == b"junk" * 999


def test_a_folder_that_cannot_be_made_is_named(url, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot keep a spool in .*file: Not a directory"):
        Uplink(url, spooling=Spooling(folder=tmp_path / "file"))


def test_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    path = tmp_path / "spool.sqlite"
    with closing(sqlite3.connect(path)) as file:
        file.executescript(Path(__file__).with_name("gateway_spool_1.sql").read_text())
        with closing(Spool(path, 1 << 20)) as spool:
            assert (spool.count, spool.dropped) == (1, 5)
            assert [each[1:] for each in spool.after(0)] == [(7, b"\xd2\x84", 1700000000.25)]
        file.executescript("UPDATE gateway_spool_version SET version_num = '2'")
    with pytest.raises(InputError, match="upgrade moteseal"):
        Spool(path, 1 << 20)
