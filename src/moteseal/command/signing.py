"""Signs a user's commands, each with a counter that is never used again."""

import struct
import time
from datetime import UTC, datetime
from pathlib import Path

from moteseal.command import wire
from moteseal.command.counters import take_counter
from moteseal.command.keys import CommandKey
from moteseal.errors import InputError
from moteseal.keys.ibs import UserKey
from moteseal.support.defaults import COMMAND_SECONDS

_IDENTITY = struct.Struct(f">{wire.NETWORK_ID_SIZE}sHI")
_LONGEST_WAIT_S = 30  # a counter that is further ahead means that the clock was set back


def sign_command(
    key: UserKey,
    payload: bytes,
    *,
    lifetime: int = COMMAND_SECONDS,
    state: Path | None = None,
    target: wire.Target | None = None,
    right: str | int | None = None,
) -> bytes:
    """A frame that nodes with a clock refuse after `lifetime` seconds, or when the key expires.

    `state` is the file of counters, by default the account's. A call takes up to a second.
    `target` is by default the key's scope. What the key may not do is signed, and nodes refuse it.
    """
    holder = CommandKey.of(key)
    verb = holder.verb_for(right)
    wire.check_payload(payload)
    if lifetime < 1:
        raise InputError("a command lasts at least a second")
    _, signer, key_expiry = _IDENTITY.unpack_from(key.signer)
    if time.time() >= key_expiry:
        end = datetime.fromtimestamp(key_expiry, UTC)
        raise InputError(f"the key expired on {end:%Y-%m-%d}; `moteseal user renew` makes another")
    # An export's floor is the next whole second. So that it parts the frames that came before it
    # from those after, a counter names a second that is still to come, and its frame waits for it.
    counter = take_counter(holder.network_id, signer, state, least=int(time.time()) + 1)
    if 0 < (ahead := counter - time.time()) <= _LONGEST_WAIT_S:
        time.sleep(ahead)
    expiry = min(int(time.time()) + lifetime, key_expiry)
    target = target or holder.limits.scope
    return wire.build_command(key, counter, expiry, payload, target=target, verb=verb)
