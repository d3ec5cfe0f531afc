"""A fleet with a node of each suite: its identities, certificates, CRL, reports and a bundle."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from moteseal.certificates import parse_certificate, parse_crl, to_pem
from moteseal.client import RefusedError, verify_archive, verify_stored
from moteseal.keys.suites import SUITES
from moteseal.report import Reading, Report
from support.goldens import golden_bytes
from support.motes import Mote, Storage

GOLDEN = golden_bytes("reports_1.json")
CA, CRL = parse_certificate(GOLDEN["ca"]), parse_crl(GOLDEN["crl"])
NODES = [name.removesuffix(" identity") for name in GOLDEN if name.endswith(" identity")]

TIME = datetime(2027, 1, 1, tzinfo=UTC)
READINGS = (Reading("heat", Decimal("-21.50"), "Cel"), Reading("door", Decimal(1)))
NONCE = b"\xca\xfe"


def verified(node, message):
    certificate = parse_certificate(GOLDEN[f"{node} certificate"])
    return verify_stored(message, CA, certificate, crl=CRL, at=TIME, insecure=True)


def test_every_suite_has_a_golden():
    assert sorted(NODES) == sorted(suite.name for suite in SUITES)


@pytest.mark.parametrize("node", NODES)
def test_both_kinds_of_report_verify(node):
    for counter, kind in enumerate(["report", "compact"]):
        expected = Report(node, counter, TIME, READINGS, NONCE)
        assert verified(node, GOLDEN[f"{node} {kind}"]) == expected


@pytest.mark.host_c
@pytest.mark.parametrize("node", NODES)
def test_an_identity_still_signs_the_same_bytes(node):
    mote = Mote(Storage(image=GOLDEN[f"{node} identity"])).start()
    assert mote.sign(READINGS, TIME, NONCE) == GOLDEN[f"{node} report"]
    layout = int.from_bytes(GOLDEN[f"{node} layout"])
    compact = mote.sign_compact(layout, [-2150, 1], int(TIME.timestamp()), NONCE)
    assert compact == GOLDEN[f"{node} compact"]


def test_the_crl_still_revokes():
    with pytest.raises(RefusedError, match=r"^revoked"):
        verified("lost", GOLDEN["lost report"])


def test_a_bundle_of_both_kinds_verifies(tmp_path):
    node = "bls-bls12-381"
    (tmp_path / "certs").mkdir()
    certificate = parse_certificate(GOLDEN[f"{node} certificate"])
    (tmp_path / f"certs/{node}.pem").write_bytes(to_pem(certificate))
    reports = verify_archive(GOLDEN["bundle"], CA, tmp_path, crl=CRL, at=TIME)
    assert sorted(reports, key=lambda report: report.counter) == [
        Report(node, counter, TIME, READINGS, NONCE) for counter in (0, 1)
    ]
