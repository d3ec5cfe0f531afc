"""The units of work in a report and in a round of aggregation, for `UnitCosts.of`."""

from math import ceil

from moteseal.boards.board import Board
from moteseal.keys import Suite
from moteseal.simulate.costs import COMPACT_ENVELOPE, SENML_ENVELOPE

HASH = "sha256-block"
OFFER, STATUS, LEASE = "aggregate-p256-offer", "aggregate-status", "counter-lease"
SEAL, KEEP = "aggregate-seal", "aggregate-keep"
STATE, ADD = "aggregate-p256-state", "aggregate-add"  # the cores of an offer and of combining

_KEEP_FIRST = "aggregate-keep-first"
_COMBINE_ONE, _COMBINE_FULL = "aggregate-combine-one", "aggregate-combine-full"
_FULL_SLOTS = 14  # in the cluster of _COMBINE_FULL
_HASH_BLOCK, _LEAST_PADDING = 64, 9
_SMALL_RAM = 8192

Work = dict[str, float]


def compact_report(suite: Suite, signed_size: int) -> Work:
    """`signed_size` is that of COSE's Sig_structure. The recorded signature hashes one block."""
    blocks = ceil((signed_size + _LEAST_PADDING) / _HASH_BLOCK)
    return {f"{suite.name}-sign": 1, COMPACT_ENVELOPE: 1, HASH: blocks - 1}


def senml_report(suite: Suite) -> Work:
    """As for three readings with their names and units, and a time."""
    return {f"{suite.name}-sign": 1, SENML_ENVELOPE: 1}


def head_capacity(board: Board) -> int:
    """In packets, as firmware/cluster_node/cluster.h has it."""
    return 56 if board.ram_size < _SMALL_RAM else 128


def keeping(board: Board, kept_before: int) -> Work:
    """A head compares a packet with all that it holds, so this grows until its memory is full."""
    share = min(1.0, kept_before / head_capacity(board))
    return {_KEEP_FIRST: 1 - share, KEEP: share}


def combining(slots: int) -> Work:
    """A head searches its memory once for each slot, so the cost is linear in them."""
    share = (slots - 1) / (_FULL_SLOTS - 1)
    return {_COMBINE_ONE: 1 - share, _COMBINE_FULL: share}
