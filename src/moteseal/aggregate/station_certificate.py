"""The certificate by which a gateway knows its fleet's station (docs/formats/keys.md)."""

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from moteseal.certificates import parse_certificate, to_der
from moteseal.errors import InputError, NotAuthenticError
from moteseal.keys import MALFORMED
from moteseal.keys.suites import OID_ARC

# No node's name has a space, and clients refuse a node whose certificate has a critical purpose.
_SUBJECT = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "moteseal station")])
_PURPOSE = x509.ExtendedKeyUsage([x509.ObjectIdentifier(f"{OID_ARC}.258")])


def certify_station(
    key: ec.EllipticCurvePublicKey,
    ca: x509.Certificate,
    ca_key: ec.EllipticCurvePrivateKey,
    serial: int | None = None,
) -> bytes:
    """In DER. It lasts as long as `ca`, so that a site needs no renewal."""
    issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key())
    start, end = ca.not_valid_before_utc, ca.not_valid_after_utc
    serial = serial or x509.random_serial_number()
    builder = (
        x509.CertificateBuilder(ca.subject, _SUBJECT, key, serial, start, end)
        .add_extension(_PURPOSE, critical=True)
        .add_extension(issuer, critical=False)
    )
    return to_der(builder.sign(ca_key, hashes.SHA256()))


def station_key(certificate: bytes, ca: x509.Certificate) -> ec.EllipticCurvePublicKey:
    """The key that signs receipts. Takes any bytes, and raises only NotAuthenticError.

    The dates are the authority's own, and are not checked: a gateway may have no good clock.
    """
    try:
        parsed = parse_certificate(certificate)
        parsed.verify_directly_issued_by(ca)
        key = parsed.public_key()
    except (*MALFORMED, InputError, InvalidSignature, TypeError):
        raise NotAuthenticError("the station's certificate is not from this authority") from None
    if not (
        parsed.subject == _SUBJECT
        and any(extension.value == _PURPOSE for extension in parsed.extensions)
        and isinstance(key, ec.EllipticCurvePublicKey)
        and isinstance(key.curve, ec.SECP256R1)
    ):
        raise NotAuthenticError("the certificate is not a station's")
    return key
