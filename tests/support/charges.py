"""Holds a simulator's charge to the cycles of emulated firmware."""

import pytest

from moteseal.simulate.energy import MOTES

on_both_motes = pytest.mark.parametrize(
    "mote", [MOTES["micaz"], MOTES["telosb"]], ids=lambda mote: mote.board.name
)


def assert_agree(what, mote, charged_s, cycles):
    """Within 2%. `pytest -rP` shows the figures."""
    charged = charged_s * mote.board.clock_hz
    print(f"{what}: charged {charged:,.0f}, emulated {cycles:,.0f}, {charged / cycles - 1:+.1%}")
    assert charged == pytest.approx(cycles, rel=0.02), what
