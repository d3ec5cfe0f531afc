"""What a node says that it did with a frame: moteseal_command_verdict, in moteseal/command.h."""

from enum import IntEnum


class Verdict(IntEnum):
    """Nothing authenticates it: a gateway could claim any."""

    ACTED = 0
    QUEUED = 1
    NOTED = 2
    MALFORMED = 3
    TOO_NEW = 4
    EXPIRED = 5
    REVOKED = 6
    REPLAYED = 7
    NO_ROOM = 8
    BUSY = 9
    FORGED = 10
    STOPPED = 11
    OUT_OF_SCOPE = 12
    NO_RIGHT = 13
    UNSUPPORTED = 14
    OCCUPIED = 15
    RELAYED = 16
    EARLY = 17
    FLOODED = 128
    """From the gateway of a mesh, whose nodes give no verdict."""

    @property
    def accepted(self) -> bool:
        """Whether the node acted on the command, or took the revocation."""
        return self is Verdict.ACTED

    @property
    def text(self) -> str:
        """Completes "the node ..."."""
        return _TEXTS[self]


_TEXTS = {
    Verdict.ACTED: "acted on it",
    Verdict.QUEUED: "has queued it, until it can verify it and has a time; it may still act",
    Verdict.NOTED: "noted it: it is not a command",
    Verdict.MALFORMED: "refused it: it is malformed",
    Verdict.TOO_NEW: "refused it: its format is newer than the firmware",
    Verdict.EXPIRED: "refused it: it or its key has expired",
    Verdict.REVOKED: "refused it: its signer is revoked",
    Verdict.REPLAYED: "refused it: it is a replay",
    Verdict.NO_ROOM: "refused it: its storage has no room for the list of who is revoked",
    Verdict.BUSY: "is too busy to verify it",
    Verdict.FORGED: "refused it: its signature is false",
    Verdict.STOPPED: "refused it: its storage has failed",
    Verdict.OUT_OF_SCOPE: "refused it: the key's scope does not include this node",
    Verdict.NO_RIGHT: "refused it: the key lacks that right",
    Verdict.UNSUPPORTED: "refused it: its firmware does not take that right, or a long payload",
    Verdict.OCCUPIED: "refused it: it is still receiving another long payload",
    Verdict.RELAYED: "only relayed it: it is for other nodes",
    Verdict.EARLY: "refused it: its time of issue is ahead of the node's clock",
    Verdict.FLOODED: "is a sink, and floods it through its mesh",
}
