"""What the station tells the sender of a command, through a gateway that could alter it."""

import hashlib
import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

from cryptography import x509

from moteseal.aggregate.station_certificate import station_key
from moteseal.certificates import parse_certificate
from moteseal.errors import InputError, NotAuthenticError
from moteseal.keys import SecretKey
from moteseal.report.schemes import scheme_of

VERSION = 1
MAX_SIZE = 1 << 20
WITNESS_SERIALS = range(1 << 158, (1 << 158) + (1 << 32))
"""By edition, so that a recovery can revoke a certificate that the fleet has not kept."""

_PURPOSE = b"moteseal statement"
_HEAD = struct.Struct(">B64sH")  # the version, the signature, and the certificate's size


@dataclass(frozen=True)
class Witness:
    """The key that signs statements, and its certificate in DER. A recovery replaces both."""

    key: SecretKey
    certificate: bytes

    def sign(self, question: bytes, facts: object) -> bytes:
        body = zlib.compress(json.dumps(facts, separators=(",", ":")).encode())
        signature = self.key.sign(_signed(question, body))
        return _HEAD.pack(VERSION, signature, len(self.certificate)) + self.certificate + body


class Statement(NamedTuple):
    facts: Any
    serial: int  # of the witness's certificate, for the caller to look up in the CRL


def open_statement(statement: bytes, question: bytes, ca: x509.Certificate) -> Statement:
    """Takes any bytes. Raises NotAuthenticError, or InputError for a newer version."""
    if len(statement) < _HEAD.size:
        raise NotAuthenticError("the station's statement is cut short")
    version, signature, size = _HEAD.unpack_from(statement)
    if version != VERSION:
        raise InputError("the station's statement needs a newer moteseal")
    der, body = statement[_HEAD.size :][:size], statement[_HEAD.size + size :]
    key, serial = station_key(der, ca), parse_certificate(der).serial_number
    if serial not in WITNESS_SERIALS:
        raise NotAuthenticError("the station's certificate is not for statements")
    if not scheme_of(key).accepts(signature, _signed(question, body)):
        raise NotAuthenticError("the station did not sign this statement for this question")
    try:
        return Statement(json.loads(zlib.decompress(body)), serial)
    except (zlib.error, ValueError, RecursionError):
        raise NotAuthenticError("the station's statement is malformed") from None


def _signed(question: bytes, body: bytes) -> bytes:
    return _PURPOSE + bytes([VERSION]) + hashlib.sha256(question).digest() + body
