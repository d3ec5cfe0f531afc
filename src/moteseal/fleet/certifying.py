"""Makes X.509 certificates, also for keys that `cryptography` cannot write."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from asn1crypto import algos, core
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from moteseal.keys import PublicKey, SecretKey, raw_to_der

BACKDATING = timedelta(hours=1)  # for clients whose clocks are behind

_RANDOM_BITS = 64


def serials_since(known: Iterable[int]) -> range:
    """All that a certificate can have if it was made after the known ones, and before now."""
    now = _first_serial_now()
    return range(max((serial for serial in known if serial < now), default=0) + 1, now)


def start_certificate(
    subject: x509.Name, end: datetime, *, authority: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=not authority,
        key_cert_sign=authority,
        crl_sign=authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .serial_number(_first_serial_now() + secrets.randbits(_RANDOM_BITS))
        .not_valid_before(datetime.now(UTC) - BACKDATING)
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(authority, 0 if authority else None), critical=True)
        .add_extension(usage, critical=True)
    )


def sign_certificate(
    builder: x509.CertificateBuilder, key: PublicKey, issuer: SecretKey
) -> x509.Certificate:
    """Adds the subject's key and its identifier, by method 1 of RFC 5280, section 4.2.1.2."""
    identifier = x509.SubjectKeyIdentifier(hashlib.sha1(key.point, usedforsecurity=False).digest())
    builder = builder.add_extension(identifier, critical=False)
    if key.suite == issuer.suite:
        return builder.public_key(key.cryptography).sign(issuer.cryptography, hashes.SHA256())

    # `cryptography` lays out a draft around the issuer's own key, which is then replaced.
    draft = builder.public_key(issuer.public_key.cryptography).sign(
        issuer.cryptography, hashes.SHA256()
    )
    fields = core.Sequence.load(draft.tbs_certificate_bytes).contents
    signed = _sequence(fields.replace(issuer.public_key.der(), key.der()))
    algorithm = algos.SignedDigestAlgorithm({"algorithm": "sha256_ecdsa"})
    signature = core.OctetBitString(raw_to_der(issuer.sign(signed)))
    return x509.load_der_x509_certificate(_sequence(signed + algorithm.dump() + signature.dump()))


def _first_serial_now() -> int:
    return time.time_ns() << _RANDOM_BITS


def _sequence(contents: bytes) -> bytes:
    return bytes(core.Sequence(contents=contents).dump())
