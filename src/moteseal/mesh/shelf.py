"""The chunks of long commands and revocations, which a mesh's nodes ask for one by one."""

import struct
from collections import OrderedDict

from moteseal.command import chunks, wire
from moteseal.mesh import wire as mesh_wire
from moteseal.native import lib

WANT = 0x67

_NAME_SIZE = 8
_WANT = struct.Struct(f">xxH{_NAME_SIZE}s")  # the node, and the start of the hash; then its path
_MOST_CHUNKS = 32 * chunks.PAYLOAD_MAX // chunks.DATA_SIZE
_AWAITED = b""


class Shelf:
    """Keeps a chunk only if a frame or an earlier chunk has announced it. Nodes check the rest."""

    def __init__(self) -> None:
        self._chunks: OrderedDict[bytes, bytes] = OrderedDict()

    def take(self, frame: bytes) -> bool:
        """Takes a signed frame or a chunk. False for a chunk that nothing has announced."""
        if frame[0] != chunks.CHUNK:
            self._await(wire.announced_hash(frame))
            return True
        name = chunks.hash_of(frame)[:_NAME_SIZE]
        if name not in self._chunks:
            return False
        self._chunks[name] = frame
        self._await(chunks.next_hash(frame))
        return True

    def keeps_back(self, order: bytes) -> bool:
        """Takes the parts of a revocation that the station routes to a node. True for a chunk,
        which the node asks for once it has verified the frame."""
        body = order[2 + 2 * order[1] :] if len(order) > 2 and order[0] == mesh_wire.DOWN else b""
        if body[:1] in (bytes([wire.LONG_REVOCATION]), bytes([chunks.CHUNK])):
            self.take(body)
        return body[:1] == bytes([chunks.CHUNK])

    def reply_to(self, want: bytes) -> bytes | None:
        """The chunk, with the route by which the want came."""
        hops, odd = divmod(len(want) - _WANT.size, 2)
        if not 0 < hops <= lib.MOTESEAL_DEPTH_MAX or odd:
            return None
        address, name = _WANT.unpack_from(want)
        if not (chunk := self._chunks.get(name)):
            return None
        self._chunks.move_to_end(name)
        reply = mesh_wire.down(address, struct.unpack_from(f">{hops}H", want, _WANT.size), chunk)
        return reply if len(reply) <= mesh_wire.MESSAGE_MAX else None

    def _await(self, full_hash: bytes) -> None:
        if name := full_hash[:_NAME_SIZE]:
            self._chunks.setdefault(name, _AWAITED)
            self._chunks.move_to_end(name)
        if len(self._chunks) > _MOST_CHUNKS:
            self._chunks.popitem(last=False)
