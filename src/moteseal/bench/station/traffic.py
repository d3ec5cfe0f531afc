"""A made-up fleet, whose samples are sealed and signed by the C library that motes run."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

from moteseal.aggregate.channels import Channel
from moteseal.bench.station.sensor import Sensor, body_of, merge
from moteseal.boards.catalog import find_board
from moteseal.boards.in_process.storage import Storage
from moteseal.certificates import to_pem
from moteseal.fleet.authority import Authority
from moteseal.keys import SecretKey
from moteseal.mesh import wire
from moteseal.mesh.membership import KEY_SIZE
from moteseal.mesh.site import Site
from moteseal.native import ffi, lib
from moteseal.report import to_microseconds
from moteseal.station.messages import Message
from moteseal.wire.identity import SEED_SIZE, Identity
from moteseal.wire.receipts import Route

CLUSTER_SIZE = 20

# One channel is the costliest case: no two readings share a key, a tag or a ledger record.
_CHANNEL = Channel("temperature", "Cel", Decimal(-40), Decimal(85), Decimal("0.01"))
_MERGED = 11  # the entries of that channel that fit a frame
_PERIOD = timedelta(minutes=1)
_VALID_DAYS = 3650
_REPORT_MAX = 256


class _Signer:
    def __init__(self, identity: Identity) -> None:
        self._storage = Storage(find_board("atmega128"), identity.storage_image())
        self._node = ffi.new("moteseal_node *")
        if lib.moteseal_node_start(self._node, self._storage.board):
            raise RuntimeError("a node could not start")

    def sign(self, steps: int, time: datetime) -> bytes:
        name, unit = (ffi.new("char[]", text.encode()) for text in (_CHANNEL.name, _CHANNEL.unit))
        readings = [(name, unit, steps, _CHANNEL.resolution.as_tuple().exponent)]
        report = ffi.new("uint8_t[]", _REPORT_MAX)
        size: Any = ffi.new("size_t *")
        time_and_nonce = [to_microseconds(time)], ffi.NULL, 0
        if lib.moteseal_report_sign(
            self._node, readings, 1, *time_and_nonce, report, _REPORT_MAX, size
        ):
            raise RuntimeError("a node could not sign")
        return bytes(ffi.buffer(report, size[0]))


class Traffic:
    """Writes the certificates and the CRL into `folder`. Its clock moves only with `round`."""

    def __init__(self, nodes: int, folder: Path) -> None:
        self.round = 1
        self.readings = 0
        self.total = Decimal(0)
        """Of all the values sent."""
        self._chance = Random(1)
        addresses = range(1, nodes + 1)
        authority = Authority.generate("benchmark", _VALID_DAYS)
        self.site = Site(
            secret=SecretKey.generate(),
            node_keys={address: self._chance.randbytes(KEY_SIZE) for address in addresses},
            names={address: f"node-{address}" for address in addresses},
            origin=datetime.now(UTC),
            period=_PERIOD,
            ca=authority.certificate,
            channels=dict.fromkeys(addresses, (_CHANNEL,)),
            cluster_of={address: 1 + (address - 1) // CLUSTER_SIZE for address in addresses},
        )
        (folder / "certs").mkdir(parents=True)
        (folder / "crl.pem").write_bytes(to_pem(authority.sign_crl([], 0, _VALID_DAYS)))
        self._sensors: dict[int, Sensor] = {}
        self._signers: list[_Signer] = []
        for address, name in self.site.names.items():
            key = SecretKey.generate()
            certificate = authority.certify(name, key.public_key, _VALID_DAYS)
            (folder / "certs" / f"{name}.pem").write_bytes(to_pem(certificate))
            identity = Identity(name, key.scalar, self._chance.randbytes(SEED_SIZE))
            self._signers.append(_Signer(identity))
            node_key = self.site.node_keys[address]
            self._sensors[address] = Sensor(address, node_key, [_CHANNEL], self.site.secret)

    def now(self) -> datetime:
        return self.site.time_of(self.round)

    def offers(self) -> list[Message]:
        return self._shuffled(Route.FRAMES, (each.offer() for each in self._sensors.values()))

    def deliver(self, replies: Iterable[bytes]) -> None:
        for reply in replies:
            if body_of(reply)[0] == wire.ANSWER:
                self._sensors[wire.route_of(reply)[-1]].take_answer(reply)

    def statuses(self, oldest: int | None = None) -> list[Message]:
        sensors = self._sensors.values()
        return self._shuffled(Route.FRAMES, (each.status(oldest or self.round) for each in sensors))

    def aggregates(self) -> list[Message]:
        sensors = self._sensors.values()
        sealed = [each.seal(self.round, each.pack([self._measure()])) for each in sensors]
        frames = (sealed[at : at + _MERGED] for at in range(0, len(sealed), _MERGED))
        return self._shuffled(Route.FRAMES, map(merge, frames))

    def reports(self) -> list[Message]:
        now = self.now()
        return self._shuffled(
            Route.REPORTS, (one.sign(self._measure(), now) for one in self._signers)
        )

    def _measure(self) -> int:
        steps = self._chance.randint(_CHANNEL.lowest, _CHANNEL.highest)
        self.readings += 1
        self.total += steps * _CHANNEL.resolution
        return steps

    def _shuffled(self, route: Route, payloads: Iterable[bytes]) -> list[Message]:
        """Arriving in the order of an index would flatter it."""
        messages = [Message(route, payload) for payload in payloads]
        self._chance.shuffle(messages)
        return messages
