from random import Random

import pytest

from moteseal.keys import find_suite
from moteseal.simulate.break_even import BreakEven, Signer, break_even
from moteseal.simulate.costs import UnitCosts

DEEPEST = 7


def spent(signer, children, hops, everyone_signs):
    """Passes every signature up the network, one node at a time."""

    def subtree(depth):
        below = [subtree(depth + 1) for _ in range(children if depth < hops else 0)]
        signs = everyone_signs or depth == hops
        held = signs + sum(signatures for _, signatures in below)
        energy = signs * signer.sign + sum(energy for energy, _ in below)
        if signer.fold is not None:
            energy, held = energy + (held - 1) * signer.fold, 1
        return energy + held * signer.hop, held

    return children * subtree(1)[0]


@pytest.mark.parametrize(
    ("shape", "network"), [("single", (1, False)), ("chain", (1, True)), ("tree", (3, True))]
)
def test_agrees_with_passing_each_signature_on(shape, network):
    children, everyone_signs = network
    chance, seen = Random(1), set()
    for _ in range(150):
        ecdsa = Signer(chance.uniform(0, 2), chance.uniform(0.5, 2))
        bls = Signer(chance.uniform(0, 8), chance.uniform(0.1, 1), chance.uniform(0, 3))
        wins = (
            hops
            for hops in range(1, DEEPEST + 1)
            if spent(bls, children, hops, everyone_signs)
            < spent(ecdsa, children, hops, everyone_signs)
        )
        expected, found = next(wins, None), getattr(break_even(ecdsa, bls), shape)
        assert (found if found and found <= DEEPEST else None) == expected
        seen.add(expected)
    assert seen == {None, *range(1, DEEPEST + 1)}


def test_a_longer_signature_pays_only_by_folding():
    assert break_even(Signer(1, 1), Signer(10.25, 2, 0)) == BreakEven(None, 22, 12)


def test_a_tie_is_no_win_and_a_deep_tree_does_not_overflow():
    assert break_even(Signer(0, 2), Signer(10_000, 1, 0)) == BreakEven(10_001, 10_001, 5_002)


def test_only_bls_is_charged_for_folding():
    costs = UnitCosts({"ecdsa-p256-sign": 1, "bls-bls12-381-sign": 5, "bls-bls12-381-fold": 2})
    signers = [
        Signer.of(find_suite(*names), costs, 3, lambda size: size / 8)
        for names in (("ecdsa", "p256"), ("bls", "bls12-381"))
    ]
    assert signers == [Signer(3, 8), Signer(15, 6, 6)]
