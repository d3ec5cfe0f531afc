"""The signature that ties a receipt to one sending of one message (docs/formats/transport.md)."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from moteseal.errors import NotAuthenticError
from moteseal.wire.receipts import Receipt, Route

_PURPOSE = b"moteseal receipt 1"
_BEFORE_SIGNATURE, _AFTER_SIGNATURE = b',"signature":"', b'"}'
_ECDSA = ec.ECDSA(hashes.SHA256())
_SCALAR_SIZE = 32
_NONCE_SIZE = 16
_SECONDS = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,9})?")


@dataclass(frozen=True, slots=True)
class Consignment:
    """A message, and what its sender says with it in a CoAP query or MQTT user properties."""

    route: Route
    message: bytes
    nonce: str = ""
    received: float | None = None
    wants_certificate: bool = False

    @classmethod
    def fresh(cls, route: Route, message: bytes) -> Self:
        return cls(route, message, secrets.token_hex(_NONCE_SIZE))

    @classmethod
    def read(cls, route: Route, message: bytes, fields: Mapping[str, str]) -> Self:
        """A field that cannot be read counts as absent: it is no reason to lose the message."""
        seconds = _SECONDS.fullmatch(fields.get("received", ""))
        received = float(seconds[0]) if seconds else None
        return cls(route, message, fields.get("nonce", ""), received, "certificate" in fields)

    def fields(self) -> dict[str, str]:
        fields = {"nonce": self.nonce}
        if self.wants_certificate:
            fields["certificate"] = "1"
        return fields


class SignedReceipt(NamedTuple):
    """`key` has signed it. Whether that is the station's key is for the caller to decide."""

    receipt: Receipt
    key: ec.EllipticCurvePublicKey
    certificate: bytes | None


class ReceiptSigner:
    def __init__(self, key: ec.EllipticCurvePrivateKey, certificate: bytes | None = None) -> None:
        self._key = key
        self._name = b',"key":"%s"' % point_of(key.public_key()).hex().encode()
        self._proof = b',"certificate":"%s"' % base64.b64encode(certificate) if certificate else b""

    def sign(self, receipt: Receipt, sent: Consignment) -> bytes:
        proof = self._proof if sent.wants_certificate else b""
        head = receipt.encode().removesuffix(b"}") + self._name + proof
        scalars = utils.decode_dss_signature(self._key.sign(_signed(sent, head), _ECDSA))
        signature = b"".join(scalar.to_bytes(_SCALAR_SIZE) for scalar in scalars)
        return head + _BEFORE_SIGNATURE + signature.hex().encode() + _AFTER_SIGNATURE


def open_receipt(answer: bytes, sent: Consignment) -> SignedReceipt:
    """Raises NotAuthenticError, or InputError for a signed receipt that cannot be read."""
    head, found, tail = answer.rpartition(_BEFORE_SIGNATURE)
    if not found:
        raise NotAuthenticError("the answer is not a signed receipt; is the station's version old?")
    try:
        fields = json.loads(head + b"}")
        point = bytes.fromhex(fields["key"])
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        certificate = base64.b64decode(fields.get("certificate", "")) or None
        signature = bytes.fromhex(tail.removesuffix(_AFTER_SIGNATURE).decode())
        r, s = int.from_bytes(signature[:_SCALAR_SIZE]), int.from_bytes(signature[_SCALAR_SIZE:])
        key.verify(utils.encode_dss_signature(r, s), _signed(sent, head), _ECDSA)
    except (ValueError, TypeError, KeyError, RecursionError, InvalidSignature):
        raise NotAuthenticError("the receipt's signature is not for this message") from None
    return SignedReceipt(Receipt.decode(head + b"}"), key, certificate)


def point_of(key: ec.EllipticCurvePublicKey) -> bytes:
    return key.public_bytes(serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint)


def _signed(sent: Consignment, head: bytes) -> bytes:
    """Without the route, a report that is diverted to /frames would earn a true "refused"."""
    parts = sent.route.encode(), sent.nonce.encode(), sent.message
    return b"".join([_PURPOSE, *(hashlib.sha256(part).digest() for part in parts), head])
