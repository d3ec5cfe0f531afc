"""Where certificates, channels and the CRL come from: a key server or a folder. None is trusted."""

from pathlib import Path

from cryptography import x509

from moteseal import certificates
from moteseal.errors import InputError, Reason, RefusedError, UncheckedError, parsing
from moteseal.support.files import read_file
from moteseal.support.transport import Transport, check_url
from moteseal.support.transport.exchange import NotFoundError

MESH_MARK, MESH_MARK_TEXT = "mesh.txt", b"This fleet has a mesh.\n"
"""Only that the file is there counts."""

_MAX_CHANNELS_SIZE = 1 << 14


def locate_keys(keys: str | Path) -> str | Path:
    """A usable URL, or the path of a folder."""
    if isinstance(keys, str) and "://" in keys:
        check_url(keys, ("http", "https"))
        return keys
    if not Path(keys).is_dir():
        raise InputError(f"{keys} is neither a key server's URL nor a folder of certificates")
    return Path(keys)


class KeySource:
    def __init__(self, location: str | Path, transport: Transport) -> None:
        self._location = location
        self._transport = transport

    def __str__(self) -> str:
        return str(self._location)

    def certificate(self, node: str) -> x509.Certificate:
        return self._certificate(f"certs/{node}.pem", node)

    def certificate_of_layout(self, number: int) -> x509.Certificate:
        return self._certificate(f"layouts/{number}.pem", f"layout {number}")

    def _certificate(self, name: str, subject: str) -> x509.Certificate:
        try:
            content = self._get(name, certificates.MAX_CERTIFICATE_SIZE)
        except NotFoundError:
            detail = f"{self} has no certificate for {subject}"
            raise RefusedError(Reason.UNKNOWN_NODE, detail) from None
        with parsing(f"the certificate of {subject}"):
            return certificates.parse_certificate(content)

    def get_channels(self, digest: bytes) -> bytes:
        name = f"channels/{digest.hex()}.json"
        try:
            return self._get(name, _MAX_CHANNELS_SIZE)
        except NotFoundError:
            detail = f"{self} has no {name}; `moteseal fleet export-certs` writes it"
            raise UncheckedError(Reason.UNAVAILABLE, detail) from None

    def has_mesh(self) -> bool:
        try:
            self._get(MESH_MARK, _MAX_CHANNELS_SIZE)
        except NotFoundError:
            return False
        return True

    def get_crl(self) -> bytes:
        return self._get("crl.pem", certificates.MAX_CRL_SIZE)

    def _get(self, name: str, limit: int) -> bytes:
        if isinstance(self._location, str):
            return self._transport.get(f"{self._location.rstrip('/')}/{name}", limit)
        path = self._location / name
        if not path.exists():
            raise NotFoundError(Reason.UNAVAILABLE, f"{path} does not exist")
        with parsing("the key folder"):
            return read_file(path, limit)
