"""Signs a user's commands, each with a counter that is never used again."""

import struct
import time
from datetime import UTC, datetime
from pathlib import Path

from moteseal.command import wire
from moteseal.command.counters import take_counter
from moteseal.defaults import COMMAND_SECONDS
from moteseal.errors import InputError
from moteseal.ibs import UserKey

_IDENTITY = struct.Struct(f">{wire.NETWORK_ID_SIZE}sHI")


def sign_command(
    key: UserKey, payload: bytes, *, lifetime: int = COMMAND_SECONDS, state: Path | None = None
) -> bytes:
    """A frame that nodes with a clock refuse after `lifetime` seconds, or when the key expires.

    `state` is the file of counters, by default the account's.
    """
    wire.check_payload(payload)
    if lifetime < 1:
        raise InputError("a command lasts at least a second")
    network, signer, key_expiry = _IDENTITY.unpack_from(key.signer)
    now = int(time.time())
    if now >= key_expiry:
        end = datetime.fromtimestamp(key_expiry, UTC)
        raise InputError(f"the key expired on {end:%Y-%m-%d}; `moteseal user renew` makes another")
    counter = take_counter(network, signer, state)
    return wire.build_command(key, counter, min(now + lifetime, key_expiry), payload)
