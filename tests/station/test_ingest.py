import hashlib
import json
import random
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from cryptography import x509
from ecdsa import NIST256p

from moteseal.errors import InputError
from moteseal.mesh import wire
from moteseal.report import Sign1, to_microseconds
from moteseal.station import schema
from moteseal.station.messages import Message
from moteseal.station.store import outbox
from moteseal.wire.receipts import Route, Status
from support.ingest import LONE, PERIOD, frame, statuses
from support.members import kinds
from support.pki import NOW, damaged, pem


def test_an_aggregate_becomes_exact_readings_with_flags_and_a_lost_packet_none(farm):
    worker = farm.worker()
    farm.join(worker)
    farm.round = 2
    values = {1: {"heat": Decimal("-0.25"), "door": Decimal(2)}, 2: {"heat": Decimal(-41)}}
    (receipt,) = worker.take([farm.aggregate((1, 2), values)])
    assert (receipt.status, receipt.readings) == (Status.STORED, 4)
    assert farm.rows("readings", "node name unit value number flag") == [
        ("n1", "door", "", None, None, "above_range"),
        ("n1", "heat", "Cel", "-0.25", -0.25, None),
        ("n2", "door", "", None, None, "no_reading"),
        ("n2", "heat", "Cel", None, None, "below_range"),
    ]
    assert set(farm.rows("readings", "time cluster source round")) == {
        (to_microseconds(NOW + PERIOD), 1, "aggregate", 2)
    }


def test_each_message_is_stored_once_in_a_batch_in_the_next_and_after_a_restart(farm):
    worker = farm.worker()
    farm.join(worker)
    messages = [farm.aggregate(), farm.report(5), farm.failure(7)]
    assert statuses(worker.take(messages * 2)) == ["stored"] * 3 + ["duplicate"] * 3
    assert statuses(worker.take(messages) + farm.worker().take(messages)) == ["duplicate"] * 6
    assert len(farm.rows("readings", "id")) == 7
    assert farm.rows("failures", "node counter failures disagreements suspect") == [
        ("n1", 7, 3, 1, 2)
    ]


def test_messages_that_come_out_of_order_are_kept(farm):
    worker = farm.worker()
    farm.join(worker)
    earlier = [farm.aggregate(), farm.report(1), farm.failure(1)]
    farm.round = 2
    later = [farm.aggregate(), farm.report(2), farm.failure(2)]
    assert statuses(worker.take(later) + worker.take(earlier)) == ["stored"] * 6


def test_a_repeated_offer_gets_the_same_answer_from_any_worker(farm):
    offer = frame(farm.motes[1].offer())
    first, again = farm.worker().take([offer]) + farm.worker().take([offer])
    assert statuses([first, again]) == ["stored", "duplicate"]
    assert first.orders == again.orders
    farm.motes[1].take_answer(*again.orders)


def test_a_stored_report_can_be_checked_from_the_database_alone(farm):
    message = farm.report(5, [("mass", "1234567890.123456789")], time=NOW - PERIOD)
    farm.change(ca=None)  # the authority that counts is the one that checked it
    farm.worker().take([message])
    ((id_, stored, digest),) = farm.rows("reports", "id message certificate")
    table = {row[0]: row[1:] for row in farm.rows("certificates", "digest der authority")}
    der, authority = table[digest]
    certificate = x509.load_der_x509_certificate(der)
    certificate.verify_directly_issued_by(x509.load_der_x509_certificate(table[authority][0]))
    Sign1.parse(stored).verify(certificate.public_key())
    assert (stored, digest) == (message.payload, hashlib.sha256(der).digest())
    assert farm.rows("readings", "value time cluster source report") == [
        ("1234567890.123456789", to_microseconds(NOW - PERIOD), None, "report", id_)
    ]


def test_reports_at_the_edges_of_the_format_are_stored(farm):
    extremes = [("a", Decimal(f"{2**63 - 1}E127")), ("a", Decimal("-1E-128"))]
    messages = [
        farm.report(2**48 - 1, extremes, time=datetime.max.replace(tzinfo=UTC)),
        farm.report(0, [], time=datetime.min.replace(tzinfo=UTC)),
        farm.report(1, [("a", 0, "\"\\%s'")]),
    ]
    worker = farm.worker(outbox=True)
    assert statuses(worker.take(messages)) == ["stored"] * 3
    assert len(farm.rows("reports", "id", schema.reports.c.time_flag == "impossible")) == 2
    values = {Decimal(value): time for value, time in farm.rows("readings", "value time")}
    assert values.keys() == {0, *(value for _, value in extremes)}
    assert values[0] == to_microseconds(farm.now())  # it has no time of its own
    published = [json.loads(each.payload, parse_float=Decimal) for each in worker.claim(9)]
    assert {one["value"] for each in published for one in each["readings"]} == values.keys()


def test_the_other_form_of_a_signature_is_a_duplicate(farm):
    message = farm.report(5)
    negated = NIST256p.order - int.from_bytes(message.payload[-32:])
    twin = Message(Route.REPORTS, message.payload[:-32] + negated.to_bytes(32))
    assert statuses(farm.worker().take([message, twin])) == ["stored", "duplicate"]


def test_two_reports_under_one_counter_are_both_kept_and_raise_a_fault(farm):
    worker = farm.worker()
    one, other, third = (farm.report(5, {"heat": heat}) for heat in (1, 2, 3))
    assert statuses(worker.take([one, other, other])) == ["stored", "stored", "duplicate"]
    assert statuses(worker.take([other, third, one])) == ["duplicate", "stored", "duplicate"]
    assert farm.rows("readings", "value") == [("1",), ("2",), ("3",)]
    assert farm.rows("faults", "cause suspects proven") == [("counter_reused", "n9", True)] * 2


def test_a_node_is_found_by_name_with_or_without_a_cluster(farm):
    worker = farm.worker()
    farm.join(worker)
    worker.take([farm.aggregate(), farm.report(1), farm.report(1, address=2)])
    assert farm.rows("readings", "source cluster", schema.of_node("n2")) == [
        *[("aggregate", 1)] * 2,
        ("report", 1),
    ]
    assert farm.rows("readings", "node", schema.of_node("n9")) == [("n9",)]


def test_no_damaged_message_spoils_its_batch_or_adds_a_reading(farm):
    worker, chance = farm.worker(), random.Random(5)
    farm.join(worker)
    good = [farm.aggregate(), farm.report(1), farm.failure(1), frame(farm.motes[4].offer())]
    bad = [Message(each.route, damaged(each.payload, chance)) for each in good for _ in range(100)]
    # Relays change a frame's first two bytes, and an offer's path.
    covered = {good[0].payload[2:], good[3].payload[2:-2]}
    bad = [each for each in bad if not covered & {each.payload[2:], each.payload[2:-2]}]
    bad += [
        Message(route, each.payload)
        for each in good
        for route in (Route.FRAMES, Route.REPORTS, Route.FAILURES)
        if route != each.route
    ]
    bad += [
        Message(route, junk)
        for route in (Route.FRAMES, Route.REPORTS, Route.FAILURES)
        for junk in (b"", b"\0", b"\x81" * 100_000)
    ]
    receipts = worker.take(bad + good)
    assert {receipt.status for receipt in receipts[:-4]} == {Status.REFUSED, Status.HELD}
    assert statuses(receipts[-4:]) == ["stored"] * 4
    assert len(farm.rows("readings", "id")) == 7


def test_a_report_that_cannot_be_checked_yet_holds_up_nothing_else(farm):
    worker = farm.worker()
    (farm.folder / "certs/n9.pem").write_text("half a certificate")
    receipts = worker.take([farm.report(1), farm.report(1, address=1)])
    assert [receipt.status for receipt in receipts] == [Status.HELD, Status.STORED]
    (farm.folder / "certs/n9.pem").write_bytes(pem(farm.certificates[LONE]))
    assert statuses(worker.take([farm.report(1)])) == ["stored"]


def test_a_revoked_node_is_shut_out_and_its_neighbours_are_not(farm):
    farm.join(farm.worker())
    (farm.folder / "crl.pem").write_bytes(pem(farm.issuer.crl(2, [farm.certificates[2]])))
    messages = [farm.aggregate()]
    farm.round = 2
    messages += [farm.aggregate((2,)), farm.report(1, address=2), farm.failure(1, address=2)]
    messages.append(frame(farm.motes[2].offer()))
    assert statuses(farm.worker().take(messages)) == ["stored"] + ["revoked"] * 4
    assert set(farm.rows("readings", "node")) == {("n1",), ("n3",)}


@pytest.mark.parametrize("committed", [False, True])
def test_a_failed_commit_leaves_nothing_stale(farm, monkeypatch, committed):
    engine = farm.open()
    worker = farm.worker(engine)
    farm.join(worker)
    messages = [farm.aggregate(), farm.report(1), farm.failure(1), frame(farm.motes[4].offer())]

    def fail(connection):
        if committed:  # and only the answer is lost
            connection.commit()
        raise engine.dialect.loaded_dbapi.OperationalError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(engine.dialect, "do_commit", fail)
        with pytest.raises(InputError, match="the disk is full"):
            worker.take(messages)
    assert len(farm.rows("readings", "id")) == (7 if committed else 0)
    receipts = worker.take(messages)
    assert statuses(receipts) == ["duplicate" if committed else "stored"] * 4
    assert kinds(receipts[-1].orders) == [wire.ANSWER]
    assert len(farm.rows("readings", "id")) == 7


def test_the_outbox_offers_a_reading_until_it_is_done(farm):
    one, other = farm.worker(outbox=True), farm.worker(outbox=True)
    farm.join(one)
    one.take([farm.aggregate((1, 2), {1: {"heat": Decimal("20.5")}})] * 2)
    (first,), (second,) = one.claim(1), other.claim(5)
    assert (first.node, second.node, one.claim(5)) == ("n1", "n2", [])
    assert first.payload.decode() == (
        f'{{"version": 1, "node": "n1", "cluster": 1, "time": "{NOW:%Y-%m-%dT%H:%M:%SZ}", '
        '"source": "aggregate", "round": 1, "report": null, "readings": ['
        '{"name": "heat", "unit": "Cel", "value": 20.50, "flag": null}, '
        '{"name": "door", "unit": "", "value": null, "flag": "no_reading"}]}'
    )
    other.done([second.id])
    farm.round = 2
    assert other.claim(5) == [first]


def test_the_outbox_is_bounded_and_off_by_default(farm, monkeypatch, caplog):
    monkeypatch.setattr(outbox, "OUTBOX_KEPT", 2)
    farm.worker().take([farm.report(0)])
    worker = farm.worker(outbox=True)
    worker.take([farm.report(counter, {"n": counter}) for counter in range(1, 6)])
    worker.tick()
    assert [json.loads(each.payload)["readings"][0]["value"] for each in worker.claim(9)] == [4, 5]
    assert "3 stored messages will not be republished" in caplog.text
    assert len(farm.rows("readings", "id")) == 6


def test_a_report_whose_rows_were_deleted_is_not_stored_again(farm):
    messages = [farm.report(5), farm.report(5, {"heat": 2})]
    assert statuses(farm.worker().take(messages)) == ["stored"] * 2
    with farm.engine.begin() as connection:
        connection.execute(schema.readings.delete())
        connection.execute(schema.reports.delete())
    assert statuses(farm.worker().take(messages[::-1])) == ["duplicate"] * 2
    assert farm.rows("readings", "id") == []
