"""After how many hops BLS's shorter, foldable signatures repay their dearer signing."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

from moteseal.keys import Suite
from moteseal.simulate.costs import UnitCosts

MOST_HOPS = 1_000_000
_CHILDREN = 3


@dataclass(frozen=True)
class Signer:
    """A scheme's energies, in any one unit. The readings cost the same in every scheme."""

    sign: float
    hop: float  # to move one signature over one hop
    fold: float | None = None  # to add two signatures; None if the scheme cannot

    @classmethod
    def of(cls, suite: Suite, costs: UnitCosts, watts: float, hop: Callable[[int], float]) -> Self:
        """In joules. `watts` is drawn while computing, and `hop` prices a number of bytes."""
        return cls(
            watts * costs.of({f"{suite.name}-sign": 1}),
            hop(suite.signature_size),
            watts * costs.of({f"{suite.name}-fold": 1}) if suite.scheme == "bls" else None,
        )


class _Routes(NamedTuple):
    """Means over the signers, since the totals of a deep tree overflow a float."""

    hops: float  # to the sink
    links: float  # crossed by folded signatures
    folds: float


def _single(hops: int) -> _Routes:
    return _Routes(hops, links=hops, folds=0)


def _chain(hops: int) -> _Routes:
    return _Routes((hops + 1) / 2, links=1, folds=1 - 1 / hops)


def _tree(hops: int) -> _Routes:
    """Level d has 3^d nodes. All but the sink fold what their children send."""
    shrink = float(_CHILDREN) ** -hops
    mean_depth = hops / (1 - shrink) - 1 / (_CHILDREN - 1)
    beside_sink = (_CHILDREN - 1) * shrink / (1 - shrink)
    return _Routes(mean_depth, links=1, folds=1 - beside_sink)


def _energy(signer: Signer, routes: _Routes) -> float:
    if signer.fold is None:
        return signer.sign + routes.hops * signer.hop
    return signer.sign + routes.links * signer.hop + routes.folds * signer.fold


@dataclass(frozen=True)
class BreakEven:
    """The fewest hops at which the whole network spends less. None: not within MOST_HOPS."""

    single: int | None  # one node signs, and the others pass it on
    chain: int | None  # every node of a line signs
    tree: int | None  # every node of a ternary tree signs


def break_even(ecdsa: Signer, bls: Signer) -> BreakEven:
    def first_win(routes: Callable[[int], _Routes]) -> int | None:
        def wins(hops: int) -> bool:
            return _energy(bls, routes(hops)) < _energy(ecdsa, routes(hops))

        if wins(1):
            return 1
        # BLS's excess is concave in the hops, so once it has turned negative it stays so.
        hops = bisect_left(range(MOST_HOPS + 1), True, lo=1, key=wins)
        return hops if hops <= MOST_HOPS else None

    return BreakEven(first_win(_single), first_win(_chain), first_win(_tree))
