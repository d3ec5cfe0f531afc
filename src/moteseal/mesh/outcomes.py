"""What nodes say of commands, and how a sender asks the station for that (docs/formats/mesh.md)."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from hmac import compare_digest
from typing import NamedTuple, Self

from moteseal.command import wire as commands
from moteseal.command.wire import Outcome
from moteseal.errors import InputError
from moteseal.mesh import wire
from moteseal.report import cbor, check_name

NAME = struct.Struct(">HI8s")
"""Of a command: its signer, its time of issue and its digest."""

_SIGNED_VERSION = 3  # of the payloads that start with a byte string
_SIGNED_HEAD = struct.Struct(f">B6x{NAME.size}sBB")
_INQUIRY = struct.Struct(f">x?{NAME.size}s")

_REASONS: Mapping[int, str] = {
    Outcome.CUT: "it took the command, but lost power before it could finish",
    Outcome.OUT_OF_SCOPE: "it is outside the key's scope",
    Outcome.NO_RIGHT: "the key lacks that right",
    Outcome.UNSUPPORTED: "its firmware takes no such command",
    Outcome.OCCUPIED: "it was taking another long payload",
}


def name_of(frame: bytes) -> bytes:
    _, signer, _, issued, _ = commands.HEADER.unpack_from(frame)
    return NAME.pack(signer, issued, commands.digest(frame))


def objection(outcome: int, result: int) -> str | None:
    """Why the node did not act, or None if it did."""
    if outcome == Outcome.ACTED:
        return f"its application gave the result {result}" if result else None
    return _REASONS.get(outcome, f"it gave the outcome {outcome}, which needs a newer moteseal")


def is_authentic(message: wire.Outcomes, node_keys: Mapping[int, bytes]) -> bool:
    total = 0
    for entry in message.entries:
        if (key := node_keys.get(entry.address)) is None:
            return False
        covered = message.command + entry.content + message.report
        total ^= int.from_bytes(wire.cmac(key, wire.OUTCOME, covered)[: wire.TAG_SIZE])
    return compare_digest(total.to_bytes(wire.TAG_SIZE), message.tag)


def recall(command: bytes) -> bytes:
    """Asks a node to give its outcome again."""
    return bytes([wire.RECALL]) + command


class SignedOutcome(NamedTuple):
    """The payload of the report by which a command's only target answers."""

    node: str
    command: bytes
    outcome: int
    result: int

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        """Raises InputError, and checks no signature."""
        match cbor.decode(payload, "not an outcome"):
            case [bytes(head), str(node), b""] if (
                len(head) == _SIGNED_HEAD.size and head[0] == _SIGNED_VERSION
            ):
                return cls(check_name(node), *_SIGNED_HEAD.unpack(head)[1:])
        raise InputError("the report is not the outcome of a command")


@dataclass(frozen=True, slots=True)
class Inquiry:
    """Asks for a page of a command's outcomes: those of the nodes whose names follow `after`."""

    command: bytes
    after: str = ""
    recalls: bool = False  # the station is to ask the silent nodes again

    def encode(self) -> bytes:
        return bytes([wire.INQUIRY, self.recalls]) + self.command + self.after.encode()


@dataclass(frozen=True, slots=True)
class Lookup:
    """Asks for a node's address."""

    node: str

    def encode(self) -> bytes:
        return bytes([wire.LOOKUP]) + self.node.encode()


def parse_question(question: bytes) -> Inquiry | Lookup:
    """Raises InputError."""
    if question[:1] == bytes([wire.LOOKUP]):
        return Lookup(check_name(question[1:].decode("latin-1")))
    if question[:1] != bytes([wire.INQUIRY]) or len(question) < _INQUIRY.size:
        raise InputError("not a question for the station")
    recalls, command = _INQUIRY.unpack_from(question)
    after = question[_INQUIRY.size :].decode("latin-1")
    return Inquiry(command, after and check_name(after), recalls)
