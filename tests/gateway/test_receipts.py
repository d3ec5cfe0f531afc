"""Which receipts a gateway believes, and what it does when it is put off."""

import hashlib
import json
import random
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from asn1crypto.algos import DSASignature

from moteseal.errors import InputError, MotesealError, NotAuthenticError
from moteseal.fleet import Fleet
from moteseal.gateway.parcels import Parcels
from moteseal.gateway.spool import Spool
from moteseal.gateway.station_key import StationKey
from moteseal.gateway.uplink import Uplink
from moteseal.keys import SecretKey
from moteseal.station.ingest import Ingest
from moteseal.station.server import Doors
from moteseal.station.store import hold
from moteseal.wire.broker import Broker
from moteseal.wire.receipts import Receipt, Route, Status
from moteseal.wire.shipments import ROOM, Shipment
from moteseal.wire.signed_receipts import Consignment, ReceiptSigner, open_receipt, point_of
from support.gateways import impostor, unsigned_receipt
from support.goldens import golden_bytes
from support.mosquitto import Listener, Mosquitto
from support.nodes import PATIENCE
from support.pki import openssl
from support.stations import ask, wait_until
from support.web import mutate

SENT = Consignment(Route.REPORTS, b"\xd2report", "0123", wants_certificate=True)
STORED = Receipt("ab", Status.STORED, ',"signature":"', (b"\x58",))


def signed_by(site, certificate=None):
    answer = ReceiptSigner(site.receipt_key(), certificate or site.certificate).sign(STORED, SENT)
    return open_receipt(answer, SENT)


def spy_on_ingest(monkeypatch):
    def take(self, messages, calls, real=Ingest.take):
        taken.extend(messages)
        return real(self, messages, calls)

    taken = []
    monkeypatch.setattr(Ingest, "take", take)
    return taken


def test_openssl_verifies_a_receipt_as_the_format_describes_it(farm, tmp_path):
    report = farm.report(1, 1)
    with farm.serving() as server:
        answer = ask(server.coap_url, "reports", report, uri_query=["nonce=0123"]).payload
    fields = json.loads(answer)
    hashes = b"".join(hashlib.sha256(part).digest() for part in (b"reports", b"0123", report))
    signature = DSASignature.from_p1363(bytes.fromhex(fields["signature"])).dump()
    key_head = "3039301306072a8648ce3d020106082a8648ce3d030107032200"
    (tmp_path / "key").write_bytes(bytes.fromhex(key_head + fields["key"]))
    (tmp_path / "signature").write_bytes(signature)
    (tmp_path / "signed").write_bytes(b"moteseal receipt 1" + hashes + answer[:-144])
    checking = "-verify", tmp_path / "key", "-keyform", "DER", "-signature", tmp_path / "signature"
    openssl("dgst", "-sha256", *checking, tmp_path / "signed")
    assert fields["key"] == point_of(farm.site.receipt_key().public_key()).hex()


def test_the_golden_receipt_opens():
    golden = golden_bytes("receipt_1.json")
    signed = open_receipt(golden["signed"], Consignment(Route.REPORTS, b""))
    assert signed.receipt == Receipt("ab", Status.HELD, "why", (b"\x58",))
    assert (point_of(signed.key), signed.certificate) == (golden["key"], b"proof")


def test_a_receipt_is_good_for_one_sending_of_one_message_by_one_route(farm):
    answer = ReceiptSigner(farm.site.receipt_key(), b"proof").sign(STORED, SENT)
    true = open_receipt(answer, SENT)
    assert true == (STORED, farm.site.receipt_key().public_key(), b"proof")
    for change in ({"nonce": "0124"}, {"message": b"\xd2other"}, {"route": Route.FRAMES}):
        with pytest.raises(NotAuthenticError):
            open_receipt(answer, replace(SENT, **change))
    generator, refused = random.Random(1), 0
    for _ in range(500):
        try:
            assert open_receipt(mutate(generator, answer), SENT) == true
        except MotesealError:
            refused += 1
    assert refused > 450


def test_a_true_receipt_cannot_be_played_again(farm, port, url, caplog):
    report, recorded = farm.report(1, 1), []

    def relay_once(request):
        if recorded:
            return recorded[0]
        query = request.opt.uri_query
        answer = ask(server.coap_url, "shipments", request.payload, uri_query=query).payload
        if report in request.payload:
            recorded.append(answer)
        return answer

    with farm.serving() as server, impostor(port, relay_once), Uplink(url) as uplink:
        uplink.send(report)
        assert uplink.flush(PATIENCE)
        uplink.send(report)
        wait_until(lambda: "signature is not for this message" in caplog.text)
        assert not uplink.flush(0.05)


def test_the_first_key_is_pinned_until_its_file_is_deleted(farm, tmp_path):
    other = signed_by(replace(farm.site, secret=SecretKey.from_number("p256", 99)))
    StationKey(tmp_path, None).check(signed_by(farm.site))
    restarted = StationKey(tmp_path, None)
    with pytest.raises(NotAuthenticError, match=f"delete {tmp_path}/station.pem"):
        restarted.check(other)
    restarted.check(signed_by(farm.site))
    (tmp_path / "station.pem").unlink()
    restarted.check(other)
    (tmp_path / "station.pem").write_text("junk")
    with pytest.raises(InputError, match="damaged"):
        StationKey(tmp_path, None)


def test_only_the_certified_or_given_key_counts_whatever_was_pinned(tmp_path):
    with Fleet.create(tmp_path / "ours") as fleet, Fleet.create(tmp_path / "theirs") as other:
        ours, theirs = fleet.aggregation.site(), other.aggregation.site()
    for trusted in (ours.ca, ours.receipt_key().public_key()):
        (tmp_path / "station.pem").unlink(missing_ok=True)
        StationKey(tmp_path, None).check(signed_by(theirs))
        key = StationKey(tmp_path, trusted)
        for false in (signed_by(theirs), signed_by(theirs, ours.certificate)):
            with pytest.raises(NotAuthenticError):
                key.check(false)
            key.check(signed_by(ours))
            assert not key.wants_certificate


@pytest.mark.broker
def test_over_mqtt_too_only_the_station_can_answer(farm, tmp_path, caplog):
    with (
        Mosquitto(tmp_path) as broker,
        Listener(broker, "moteseal/in/#") as listener,
        Uplink(broker.url) as uplink,
    ):
        uplink.send(farm.report(1, 1))
        while not Shipment.decode((heard := listener.next()).payload).items:
            pass
        listener.answer(heard, unsigned_receipt(heard.payload))
        assert listener.next().payload == heard.payload
        with farm.serving(Doors(broker=Broker.at(broker.url))):
            assert uplink.flush(PATIENCE)
    assert farm.stored() == farm.expected


@pytest.mark.parametrize("door", ["coap", pytest.param("mqtt", marks=pytest.mark.broker)])
def test_the_time_of_receipt_outlasts_a_restart(farm, port, url, tmp_path, monkeypatch, door):
    taken = spy_on_ingest(monkeypatch)
    with ExitStack() as stack:
        broker = Broker.at(stack.enter_context(Mosquitto(tmp_path)).url) if door == "mqtt" else None
        with Uplink(broker or url) as uplink:
            uplink.send(farm.report(1, 1), 1700000000.25)
        with farm.serving(Doors(coap_port=port, broker=broker)), Uplink(broker or url) as uplink:
            assert uplink.flush(PATIENCE)
    assert {message.received for message in taken} == {1700000000.25}


@pytest.mark.parametrize("text", ["", "nan", "1e999", "9" * 13, "\u0661"])
def test_a_time_that_cannot_be_read_is_no_time(text):
    assert Consignment.read(Route.REPORTS, b"", {"received": text}).received is None


def test_messages_that_are_put_off_take_turns_ever_more_slowly(tmp_path):
    def play(seconds, accept):
        sent = []
        for now in seconds:
            while taken := parcels.take(now, ROOM, hurry=False):
                for parcel in taken:
                    sent.append(number := int(parcel.message))
                    if accept(number):
                        parcels.settled(parcel)
                    else:
                        parcels.put_off(parcel, now)
        return sent

    (tmp_path / "spool").touch()
    with closing(Spool(tmp_path / "spool", 1 << 20)) as spool:
        parcels = Parcels(spool, None, lambda: None)
        spool.add([(b"%d" % number, 0) for number in range(200)])
        assert play(range(20), lambda _: False) == [*range(200), 0, 1, 2, 3]
        spool.add([(b"200", 0)])
        assert play([20], lambda number: number == 200) == [200]
        assert 3 in play(range(21, 3621), lambda number: number == 3)
        rest = play(range(3621, 3650), lambda _: True)
        assert sorted(rest) == [number for number in range(200) if number != 3]


def test_a_station_that_puts_all_off_is_not_flooded(farm, port, url, monkeypatch):
    asked = spy_on_ingest(monkeypatch)
    monkeypatch.setattr(hold, "LIMITS", dict.fromkeys(hold.LIMITS, 0))
    reports = [farm.report(1, counter) for counter in range(20)]
    with Uplink(url) as uplink:
        with farm.serving(Doors(coap_port=port), keys=False):
            assert all(map(uplink.send, reports))
            wait_until(lambda: len(asked) > len(set(asked)) == len(reports))
            assert not uplink.flush(0.5)
            assert len(asked) < 1.5 * len(reports)
        with farm.serving(Doors(coap_port=port)):
            assert uplink.flush(2 * PATIENCE)
    assert farm.stored() == farm.expected
