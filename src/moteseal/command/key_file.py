"""A user's key under a passphrase. docs/formats/keys.md gives the format."""

import json
import secrets
import struct
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from moteseal.command.keys import CommandKey
from moteseal.command.terms import Limits, Target
from moteseal.errors import InputError, naming
from moteseal.keys import Passphrase
from moteseal.keys.ibs import UserKey
from moteseal.support.files import read_file

COST = 17
"""scrypt's N is 2^COST, which takes 128 MiB."""

_COSTS = range(14, 19)  # the limit keeps a hostile file to 256 MiB and a second or two
_MAGIC = b"moteseal user key\n"
_VERSION = 2
_SALT_SIZE, _NONCE_SIZE = 16, 12
_HEADER = struct.Struct(f">{len(_MAGIC)}sBB{_SALT_SIZE}s{_NONCE_SIZE}s48s")
_SEALED_SIZE = 32 + 16
_LENGTH_SIZE = 4
_MAX_FILE_SIZE = 4 << 20  # it names every node


def encrypt_key(key: UserKey, passphrase: bytes, cost: int = COST) -> bytes:
    if not passphrase:
        raise InputError("the passphrase is empty")
    if key.curve != "p256":
        raise InputError("a key file holds only a P-256 key")
    salt, nonce = secrets.token_bytes(_SALT_SIZE), secrets.token_bytes(_NONCE_SIZE)
    _check_cost(cost)
    header = _HEADER.pack(_MAGIC, _VERSION, cost, salt, nonce, key.signer)
    details = _describe(CommandKey.of(key))
    header += len(details).to_bytes(_LENGTH_SIZE) + details
    return header + _cipher(passphrase, salt, cost).encrypt(nonce, key.secret, header)


def load_user_key(path: Path, passphrase: Passphrase) -> CommandKey:
    """Asks for the passphrase only once the file looks sound."""
    content = read_file(path, _MAX_FILE_SIZE)
    with naming(path):
        _check_form(content)
        _, _, cost, salt, nonce, signer = _HEADER.unpack_from(content)
        _check_cost(cost)
        phrase = passphrase() if callable(passphrase) else passphrase
        header, sealed = content[:-_SEALED_SIZE], content[-_SEALED_SIZE:]
        try:
            secret = _cipher(phrase or b"", salt, cost).decrypt(nonce, sealed, header)
        except InvalidTag:
            raise InputError("the passphrase is wrong, or the file was altered") from None
        details = header[_HEADER.size + _LENGTH_SIZE :]
        return (
            _with_details(signer, secret, details)
            if details
            else CommandKey("p256", signer, secret)
        )


def _describe(key: CommandKey) -> bytes:
    details = {
        "rights": key.limits.rights,
        "scope": key.limits.scope.number,
        "scope_is_cluster": key.limits.scope.is_cluster,
        "authority": key.authority and key.authority.hex(),
        "right_names": key.right_names,
        "nodes": key.nodes,
        **({"has_mesh": True} if key.has_mesh else {}),
    }
    return json.dumps(details, separators=(",", ":")).encode()


def _with_details(signer: bytes, secret: bytes, encoded: bytes) -> CommandKey:
    try:
        details = json.loads(encoded)
        scope = Target(details["scope"], details["scope_is_cluster"])
        authority = details["authority"] and bytes.fromhex(details["authority"])
        known = dict(details["right_names"]), dict(details["nodes"]), "has_mesh" in details
        return CommandKey(
            "p256", signer, secret, Limits(details["rights"], scope), authority, *known
        )
    except (KeyError, TypeError, ValueError):
        raise InputError("the key file is damaged") from None


def _check_form(content: bytes) -> None:
    if not content.startswith(_MAGIC):
        raise InputError("not a user's key; `moteseal user issue` makes one")
    version = content[len(_MAGIC) : len(_MAGIC) + 1]
    if version and version[0] > _VERSION:
        raise InputError(
            f"this key file has version {version[0]}, but this moteseal reads up to {_VERSION};"
            " upgrade moteseal"
        )
    details_size = _LENGTH_SIZE + int.from_bytes(content[_HEADER.size :][:_LENGTH_SIZE])
    between = {b"\1": 0, b"\2": details_size}.get(version)
    if len(content) - _HEADER.size - _SEALED_SIZE != between:
        raise InputError("the key file is damaged")


def _check_cost(cost: int) -> None:
    if cost not in _COSTS:
        raise InputError(f"scrypt's cost is from 2^{_COSTS[0]} to 2^{_COSTS[-1]}, not 2^{cost}")


def _cipher(passphrase: bytes, salt: bytes, cost: int) -> AESGCM:
    return AESGCM(Scrypt(salt, 32, n=1 << cost, r=8, p=1).derive(passphrase))
