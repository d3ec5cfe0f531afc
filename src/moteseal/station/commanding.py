"""The station's part in commands. It logs them, gathers their outcomes, and vouches for those.

A node gives an outcome once. So the station recalls what it lacks: when the sender asks it to, and
with the node's next status. The flood may have missed that node, so the command goes along,
unless its key is revoked. Revocations go down the same way.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

import sqlalchemy as sql

from moteseal.command import wire as command_wire
from moteseal.command.wire import EVERYONE, Command, Revocation, Target
from moteseal.errors import InputError, NotAuthenticError, Reason, RefusedError
from moteseal.mesh import outcomes, wire
from moteseal.mesh.outcomes import Inquiry, Lookup
from moteseal.mesh.site import Site
from moteseal.report import to_microseconds
from moteseal.station.messages import Receipt
from moteseal.station.store import commands, members, revocations
from moteseal.wire.receipts import Status

PAGE_SIZE = 400  # nodes in one statement, which must fit a receipt

_KINDS = (*command_wire.SIGNED, wire.OUTCOME, wire.INQUIRY, wire.LOOKUP)
_RECALLS_AT_ONCE = 32
_COPIES_AT_ONCE = 2  # since the flood may still be on its way
_RECALLS_FOR_A_STATUS = 3  # as many as a node remembers
_TIME_TO_ANSWER = timedelta(seconds=10)
_TIME_TO_DELIVER = timedelta(days=1)  # after its logging, however long a command lasts
_ROUNDS_TO_RECALL = 100  # after a command's expiry; even an idle node sends a status by then


@dataclass(frozen=True, slots=True)
class Signed:
    frame: bytes
    command: Command | Revocation


@dataclass(frozen=True, slots=True)
class Asked:
    content: bytes
    question: Inquiry | Lookup


Matter = Signed | Asked | wire.Outcomes


def is_of_commands(message: bytes) -> bool:
    return bool(message) and message[0] in _KINDS


def check(site: Site, message: bytes) -> Matter:
    """What needs no database. Raises RefusedError."""
    try:
        if message[0] == wire.OUTCOME:
            parsed = wire.parse(message)
            assert isinstance(parsed, wire.Outcomes)
            return parsed
        if site.master is None or site.witness is None:
            detail = "the site is from release 0.1; `moteseal fleet export-site` writes it anew"
            raise RefusedError(Reason.UNAVAILABLE, detail)
        if message[0] not in command_wire.SIGNED:
            return Asked(message, outcomes.parse_question(message))
        command = command_wire.verify(frame := command_wire.head(message), site.master)
        return Signed(frame, command)
    except RefusedError:
        raise
    except NotAuthenticError as error:
        raise RefusedError(Reason.SIGNATURE, str(error)) from None
    except InputError as error:
        raise RefusedError(Reason.MALFORMED, str(error)) from None


def _routed(route: Callable[[bytes], bytes], bodies: Iterable[bytes]) -> list[bytes]:
    """Leaves out those for which the route is too long."""
    return [message for message in map(route, bodies) if len(message) <= wire.MESSAGE_MAX]


class Clerk:
    """For one transaction. `node_keys` lacks every node that is revoked."""

    def __init__(
        self, connection: sql.Connection, site: Site, node_keys: Mapping[int, bytes], now: datetime
    ) -> None:
        self._connection, self._site, self._node_keys, self._now = connection, site, node_keys, now

    def take(self, matter: Matter) -> Receipt:
        if isinstance(matter, Asked):
            return self._answer(matter)
        now = to_microseconds(self._now)
        if isinstance(matter, Signed):
            is_new = self._log(matter.frame, matter.command, now)
        elif outcomes.is_authentic(matter, self._node_keys):
            is_new = commands.log_outcomes(self._connection, self._site, matter, now)
        else:
            return Receipt(Status.REFUSED, "not-authentic", "a command's outcome is not authentic")
        return Receipt(Status.STORED if is_new else Status.DUPLICATE)

    def _log(self, frame: bytes, command: Command | Revocation, now: int) -> bool:
        if isinstance(command, Revocation):
            vars(self).pop("_revocation", None)  # which is cached
            return revocations.keep(self._connection, command.sequence, frame)
        targets = self._targets(command.target)
        return commands.log_frame(self._connection, self._site, frame, command, *targets, now)

    def add_recalls(self, receipts: dict[int, Receipt], frames: Mapping[int, object]) -> None:
        """To the receipts of the statuses that were acknowledged, each by its place."""
        statuses = {at: each for at, each in frames.items() if isinstance(each, wire.Status)}
        places = {receipts[at].node: at for at in statuses if receipts[at].node}
        if not places:
            return
        told = self._tell_revocation(places, statuses)
        slack = _ROUNDS_TO_RECALL * self._site.period
        since, until = self._now - _TIME_TO_DELIVER - slack, self._now - _TIME_TO_ANSWER
        logged = range(to_microseconds(since), to_microseconds(until))
        missing = defaultdict[str, list[Any]](list)
        for row in commands.unanswered(
            self._connection, places, logged, to_microseconds(self._now - slack)
        ):
            missing[row.node].append(row)
        for node in told.keys() | missing.keys():
            at, rows = places[node], missing[node][:_RECALLS_FOR_A_STATUS]
            # A receipt has no room for copies beside a list, and the node would only hold them.
            bodies = told.get(node) or self._copies(rows)
            bodies = [*bodies, *(outcomes.recall(row.name) for row in rows)]
            orders = _routed(statuses[at].reply, bodies)
            receipts[at] = replace(receipts[at], orders=(*receipts[at].orders, *orders))

    @cached_property
    def _revocation(self) -> bytes | None:
        """The site's, or a later one that a gateway has flooded, which may lack its list."""
        site = self._site
        return revocations.after(self._connection, site.revocation) or site.revocation_message

    def _tell_revocation(
        self, places: Mapping[str, int], statuses: Mapping[int, wire.Status]
    ) -> dict[str, list[bytes]]:
        """Its frames, for each node that may lack it. No neighbour need be able to pass it on."""
        if not self._revocation:
            return {}
        sequence = command_wire.HEADER.unpack_from(self._revocation)[3]
        nodes = revocations.count_telling(self._connection, places, sequence)
        nodes |= {node for node, at in places.items() if statuses[at].serial == 1}
        return dict.fromkeys(nodes, command_wire.frames_of(self._revocation))

    def _copies(self, rows: Iterable[Any]) -> list[bytes]:
        """The frames of those commands that may still be obeyed, after the latest revocation's."""
        frames = [row.frame for row in rows if self._may_deliver(row)]
        return (
            [command_wire.head(self._revocation), *frames]
            if frames and self._revocation
            else frames
        )

    def _may_deliver(self, row: Any) -> bool:
        if not to_microseconds(
            self._now - _TIME_TO_DELIVER
        ) < row.time or row.expiry <= to_microseconds(self._now):
            return False
        if not self._revocation:
            return True
        _, signer, key_expiry, _, _ = command_wire.HEADER.unpack_from(row.frame)
        revocation = command_wire.parse(self._revocation)
        assert isinstance(revocation, Revocation)
        lacks_list = self._revocation[0] == command_wire.LONG_REVOCATION and not revocation.signers
        return (
            not lacks_list and signer not in revocation.signers and key_expiry > revocation.horizon
        )

    def _targets(self, target: Target) -> tuple[str, list[str]]:
        """How the log names them, and those that should answer. A sink takes no commands."""
        site = self._site
        if target != EVERYONE and not target.is_cluster:
            name = site.names.get(target.number)
            return f"node {name or target.number}", [name] if name else []
        chosen = (
            address
            for address in self._node_keys
            if target == EVERYONE or site.cluster_of.get(address) == target.number
        )
        names = {site.names[address] for address in chosen} - members.sinks(self._connection)
        return "all" if target == EVERYONE else f"cluster {target.number}", sorted(names)

    def _answer(self, asked: Asked) -> Receipt:
        assert self._site.witness
        question, recalls = asked.question, list[bytes]()
        facts: dict[str, object] | None = None
        if isinstance(question, Lookup):
            facts = {"address": self._addresses().get(question.node)}
        elif (entry := commands.find(self._connection, question.command)) and entry.frame:
            rows = commands.page(self._connection, entry.id, question.after, PAGE_SIZE)
            is_single = entry.target.startswith("node ")
            rows = [row for row in rows if not is_single or entry.target == f"node {row.node}"]
            facts = {
                "nodes": [[row.node, row.outcome, row.result] for row in rows],
                "more": len(rows) == PAGE_SIZE,
                "report": rows[0].report.hex() if is_single and rows and rows[0].report else None,
            }
            if question.recalls:
                silent = commands.silent_about(self._connection, entry.id)
                some = random.sample(silent, min(len(silent), _RECALLS_AT_ONCE))
                recalls = self._recalls(entry, some)
        statement = self._site.witness.sign(asked.content, facts)
        return Receipt(Status.DUPLICATE, orders=(statement, *recalls))

    def _recalls(self, command: sql.Row[Any], nodes: list[str]) -> list[bytes]:
        addresses, paths = self._addresses(), members.paths_of(self._connection, nodes)
        known = paths.keys() & addresses
        routes = [partial(wire.down, addresses[n], paths[n]) for n in nodes if n in known]
        bodies = self._copies([command])
        copies = (copy for route in routes[:_COPIES_AT_ONCE] for copy in _routed(route, bodies))
        return [*(route(outcomes.recall(command.name)) for route in routes), *copies]

    def _addresses(self) -> dict[str, int]:
        return {self._site.names[address]: address for address in self._node_keys}
