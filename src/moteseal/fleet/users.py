"""The people who may send commands: their keys, and the list that revokes them."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import sqlalchemy as sql

from moteseal.certificates import to_der
from moteseal.command import lists, wire
from moteseal.command.key_file import encrypt_key
from moteseal.command.keys import CommandKey
from moteseal.command.terms import EVERYONE, UNLIMITED, Limits, Target
from moteseal.errors import InputError
from moteseal.fleet.clustering import Clustering
from moteseal.fleet.master import Master
from moteseal.fleet.meanings import Meanings
from moteseal.fleet.registry import Registry
from moteseal.fleet.rights import mask_of, name_right, right_names
from moteseal.fleet.store import Store
from moteseal.report import check_name
from moteseal.support import files
from moteseal.support.defaults import USER_DAYS

MAX_DAYS = 365
MAX_SIGNER = 0x3FFF  # a node's window uses the top two bits
_DAY = 86_400
_REACH = (MAX_DAYS + 1) * _DAY
"""No key issued before now outlasts now plus this. `end_every_key` depends on it, so it must
never shrink, and MAX_DAYS must never grow."""

_USERS = "SELECT name, signer, expiry, revoked_at, rights, scope, scope_is_cluster FROM users"
_ALL_USERS = sql.text(f"{_USERS} ORDER BY signer")
_NAMESAKES = sql.text(
    f"{_USERS} WHERE name = :name COLLATE NOCASE ORDER BY revoked_at IS NULL, revoked_at, signer"
)
_PUT_USER = sql.text(
    "REPLACE INTO users VALUES (:signer, :name, :expiry, :revoked_at, :rights, :scope, :is_cluster)"
)
_LAST_SIGNER = sql.text("SELECT coalesce(max(signer), 0) FROM users")
_FREE_SIGNER = sql.text(
    "SELECT signer FROM users WHERE expiry <= :horizon"
    " ORDER BY signer > :low, revoked_at IS NULL, signer LIMIT 1"
)
_EXPIRE = sql.text("UPDATE users SET expiry = min(expiry, :now) WHERE expiry <= :horizon")
_REVOCATION = sql.text("SELECT frame FROM revocation")
_PUT_REVOCATION = sql.text("REPLACE INTO revocation (rowid, frame) VALUES (1, :frame)")


@dataclass(frozen=True)
class User:
    name: str
    signer: int
    """The number by which nodes know the user. Another may get it after the horizon."""
    expires: datetime
    """When the latest key does."""
    revoked_at: datetime | None = None
    limits: Limits = UNLIMITED

    @property
    def status(self) -> Literal["valid", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "valid" if time.time() < self.expires.timestamp() else "expired"


class Users:
    """`Fleet.users`. Each change is one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[User]:
        with self._store.reading() as registry:
            return all_users(registry)

    def rights(self) -> dict[str, int]:
        """The number of each right that has a name."""
        with self._store.reading() as registry:
            return right_names(registry)

    def name_rights(self, names: Iterable[tuple[int, str]]) -> None:
        with self._store.writing() as registry:
            for number, name in names:
                name_right(registry, number, name)

    def issue(
        self,
        name: str,
        *,
        days: int = USER_DAYS,
        node: str | None = None,
        cluster: int | None = None,
        rights: Iterable[str | int] = (),
    ) -> CommandKey:
        """A new signer, by default for all nodes and with all rights.

        The name of a revoked user may be given again.
        """
        check_name(name)
        with self._store.writing() as registry:
            for other in _namesakes(registry, name):
                if not other.revoked_at:
                    raise InputError(f"the fleet already has a user named {other.name}; renew it")
            limits = Limits(mask_of(registry, rights), _scope(registry, node, cluster))
            user = User(name, _free_signer(registry), _expiry(registry, days), limits=limits)
            return self._grant(registry, user)

    def renew(self, name: str, *, days: int = USER_DAYS) -> CommandKey:
        """Another key for the same signer, with the same limits."""
        with self._store.writing() as registry:
            old, expires = _latest(registry, name), _expiry(registry, days)
            if old.revoked_at:
                raise InputError(f"{name} is revoked; `moteseal user issue` makes a new signer")
            if expires < old.expires:
                raise InputError(
                    f"the new key must outlast the old one, which expires on {old.expires:%Y-%m-%d}"
                )
            return self._grant(registry, replace(old, expires=expires))

    def issue_file(
        self,
        name: str,
        path: Path,
        passphrase: bytes | Callable[[], bytes],
        *,
        days: int = USER_DAYS,
        renew: bool = False,
        node: str | None = None,
        cluster: int | None = None,
        rights: Sequence[str | int] = (),
    ) -> User:
        """Issues or renews a key into a new secret file."""
        if renew and (node, cluster, len(rights)) != (None, None, 0):
            raise InputError("a renewed key keeps its limits; to change them, revoke and issue")
        # The registry commits first, so no key appears that the fleet could not revoke.
        with files.new_files({path: files.SECRET_MODE}) as drafts:
            phrase = passphrase() if callable(passphrase) else passphrase
            if not phrase:
                raise InputError("the passphrase is empty")
            if renew:
                key = self.renew(name, days=days)
            else:
                key = self.issue(name, days=days, node=node, cluster=cluster, rights=rights)
            drafts[path].write_bytes(encrypt_key(key, phrase))
        with self._store.reading() as registry:
            return _latest(registry, name)

    def revoke(self, *names: str) -> bytes:
        """Signs and keeps a revocation that ends every revoked or expired key, these users' too.

        It always succeeds. If the list would not fit, the keys that expire first end at once.
        """
        now = _moment(int(time.time()))
        with self._store.writing() as registry:
            for name in names:
                user = _latest(registry, name)
                _put(registry, replace(user, revoked_at=user.revoked_at or now))
            return _sign_list(self._store.master(registry), registry)

    def revocation(self) -> bytes | None:
        """The frame that `revoke` last signed."""
        with self._store.reading() as registry:
            return revocation_message(registry)

    def _grant(self, registry: Registry, user: User) -> CommandKey:
        _put(registry, user)
        expiry = int(user.expires.timestamp())
        return replace(
            self._store.master(registry).user_key(user.signer, expiry, user.limits),
            authority=to_der(self._store.authority.certificate),
            right_names=right_names(registry),
            nodes={name: address for address, name in registry.names().items()},
            has_mesh=Meanings(registry).has_mesh(),
        )


def end_every_key(store: Store, registry: Registry) -> None:
    """After a restore: signs a revocation whose horizon lies beyond even the forgotten keys.

    Forgotten revocations then no longer matter, and signer numbers can safely be given again.
    """
    _sign_list(store.master(registry), registry, least_horizon=int(time.time()) + _REACH)


def briefing_for_export(registry: Registry) -> wire.Briefing | None:
    """Shuts out every command that has been signed so far. None if nobody can have signed one."""
    revocation: bytes | None = registry.connection.scalar(_REVOCATION)
    if revocation is None and not all_users(registry):
        return None
    return wire.Briefing(int(time.time()) + 1, revocation)


def _sign_list(master: Master, registry: Registry, least_horizon: int = 0) -> bytes:
    last, now, users = last_revocation(registry), int(time.time()), all_users(registry)
    # A horizon is for good, so a clock that is far ahead must not carry it beyond every key.
    latest = max((int(user.expires.timestamp()) for user in users), default=0)
    revoked = {user.signer: int(user.expires.timestamp()) for user in users if user.revoked_at}

    def listed(horizon: int) -> list[int]:
        return [signer for signer, expiry in revoked.items() if expiry > horizon]

    least = max(last.horizon, least_horizon, min(now, latest))
    horizons = [least, *sorted({expiry for expiry in revoked.values() if expiry > least})]
    horizon = least
    if not lists.fits(listed(least)):
        horizon = horizons[bisect_left(horizons, True, key=lambda each: lists.fits(listed(each)))]
    key = master.user_key(wire.FLEET_SIGNER, wire.NEVER)
    # Following the clock keeps the numbers rising even in a fleet restored from a backup.
    frame = wire.build_revocation(key, max(last.sequence + 1, now), horizon, listed(horizon))
    registry.connection.execute(_EXPIRE, {"now": now, "horizon": horizon})
    registry.connection.execute(_PUT_REVOCATION, {"frame": frame})
    return frame


def _scope(registry: Registry, node: str | None, cluster: int | None) -> Target:
    if node is not None and cluster is not None:
        raise InputError("a key is for a node or for a cluster, not both")
    if node is not None:
        return Target.node(registry.unrevoked(node).address)
    if cluster is not None and cluster not in Clustering(registry).clusters():
        raise InputError(f"the fleet has no cluster {cluster}")
    return EVERYONE if cluster is None else Target.cluster(cluster)


def _free_signer(registry: Registry) -> int:
    """Low numbers keep the list short, so beyond those that surely fit it, old ones come first."""
    fresh: int = registry.connection.scalar(_LAST_SIGNER) + 1
    if fresh <= lists.SURE_TO_FIT:
        return fresh
    bounds = {"horizon": last_revocation(registry).horizon, "low": lists.SURE_TO_FIT}
    signer: int = registry.connection.scalar(_FREE_SIGNER, bounds) or fresh
    if signer > MAX_SIGNER:
        raise InputError(
            f"all {MAX_SIGNER:,} signer numbers are in use;"
            " `moteseal user revoke --expired` frees those of expired keys"
        )
    return signer


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _expiry(registry: Registry, days: int) -> datetime:
    """Later than was asked for, if nodes would otherwise refuse the key."""
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"a user's key lasts 1 to {MAX_DAYS:,} days, not {days}")
    now, horizon = int(time.time()), last_revocation(registry).horizon
    if horizon > now + _REACH:
        raise InputError(
            f"nodes refuse keys that expire by {_moment(horizon):%Y-%m-%d}; check the clock"
        )
    return _moment(max(now + days * _DAY, horizon + 1))


def all_users(registry: Registry) -> list[User]:
    return [_user(*row) for row in registry.connection.execute(_ALL_USERS)]


def _namesakes(registry: Registry, name: str) -> list[User]:
    """Those who have had the name, in any case. Only the last can be unrevoked."""
    return [_user(*row) for row in registry.connection.execute(_NAMESAKES, {"name": name})]


def _user(name: str, signer: int, expiry: int, revoked_at: int | None, *limits: int) -> User:
    rights, scope, is_cluster = limits
    revoked = _moment(revoked_at) if revoked_at else None
    return User(
        name, signer, _moment(expiry), revoked, Limits(rights, Target(scope, bool(is_cluster)))
    )


def _put(registry: Registry, user: User) -> None:
    values = {
        "signer": user.signer,
        "name": user.name,
        "expiry": int(user.expires.timestamp()),
        "revoked_at": int(user.revoked_at.timestamp()) if user.revoked_at else None,
        "rights": user.limits.rights,
        "scope": user.limits.scope.number,
        "is_cluster": user.limits.scope.is_cluster,
    }
    registry.connection.execute(_PUT_USER, values)


def _latest(registry: Registry, name: str) -> User:
    namesakes = _namesakes(registry, check_name(name))
    if not namesakes or namesakes[-1].name != name:
        hint = f"; it has {namesakes[-1].name}" if namesakes else ""
        raise InputError(f"the fleet has no user named {name}{hint}")
    return namesakes[-1]


def revocation_message(registry: Registry) -> bytes | None:
    message: bytes | None = registry.connection.scalar(_REVOCATION)
    return message


def last_revocation(registry: Registry) -> wire.Revocation:
    frame = registry.connection.scalar(_REVOCATION)
    last = wire.parse(frame) if frame else wire.Revocation(0, 0, ())
    if not isinstance(last, wire.Revocation):
        raise InputError("the revocation in the registry is damaged")
    return last
