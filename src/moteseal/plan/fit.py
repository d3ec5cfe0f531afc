"""Whether the mote's image for a candidate fits the chip, from the sizes of real builds."""

from dataclasses import dataclass, replace

from moteseal.bench.footprints import MOTE, NO_COMMANDS, footprints
from moteseal.bench.recorded import recorded
from moteseal.boards.board import Board
from moteseal.boards.mesh_images import stack_reserved
from moteseal.boards.motes import as_mote
from moteseal.keys import DEFAULT_SUITE, Suite

BUNDLE_BYTES = 512  # a relay's buffer


@dataclass(frozen=True)
class Fit:
    """Sizes are in bytes. A build that fails leaves no figures."""

    fits: bool
    reason: str
    speed: int | None  # the highest MOTESEAL_SPEED that fits
    flash: int | None
    flash_size: int
    ram: int | None  # static data, and an allowance for the stack
    ram_size: int
    shipped: bool  # whether this very image was built; if not, sizes are estimates


def fit(board: Board, suite: Suite | None, command_mode: str | None, bundling: bool = False) -> Fit:
    """Every image can seal and sign. Without `command_mode` it takes no commands."""
    board, suite = as_mote(board), suite or DEFAULT_SUITE
    if bundling:
        return _with_folding(board, suite, fit(board, suite, command_mode))
    if command_mode not in (None, "solo"):
        return _going_by(f"The mote's image has no {command_mode} mode", "solo", board, suite)
    if not suite.safe:
        lacking = f"No image is measured with {suite.name}"
        return _going_by(lacking, command_mode, board, DEFAULT_SUITE)
    return _built(board, suite, commands=command_mode is not None)


def _going_by(lacking: str, command_mode: str | None, board: Board, suite: Suite) -> Fit:
    nearest = fit(board, suite, command_mode)
    reason = f"{lacking}, so this goes by the nearest one. {nearest.reason}"
    return replace(nearest, reason=reason, shipped=False)


def _built(board: Board, suite: Suite, commands: bool) -> Fit:
    mote = f"a mote with {suite.name}" + " and commands" * commands
    found = footprints().get((board.name, MOTE if commands else NO_COMMANDS, suite.name))
    if found is None or found.static_ram is None:
        reason = (
            f"The {board.name} has too little {found.lacking} for {mote}."
            if found
            else f"No image has been measured on the {board.name} for {mote}."
        )
        return Fit(False, reason, None, None, board.flash_size, None, board.ram_size, True)
    ram = found.static_ram + stack_reserved(board, suite)
    reason = (
        f"It takes {found.flash:,} of {board.flash_size:,} bytes of flash,"
        f" and about {ram:,} of {board.ram_size:,} bytes of RAM."
    )
    return Fit(True, reason, found.speed, found.flash, board.flash_size, ram, board.ram_size, True)


def _with_folding(board: Board, suite: Suite, mote: Fit) -> Fit:
    """One image for both jobs would share much of their code, so the sums err on the high side."""
    if not mote.fits:
        return mote
    lacking = "The mote's image folds no reports into bundles."
    fold = recorded().get((board.name, f"{suite.name}-fold", board.default_speed))
    if fold is None:
        return replace(mote, fits=False, reason=lacking, shipped=False)
    flash, ram = (mote.flash or 0) + fold.flash, (mote.ram or 0) + BUNDLE_BYTES
    fits = flash <= mote.flash_size and ram <= mote.ram_size
    reason = (
        f"{lacking} The parts add up to {flash:,} of {mote.flash_size:,} bytes of flash and"
        f" {ram:,} of {mote.ram_size:,} bytes of RAM, so such an image"
        f" {'should fit' if fits else 'is not known to fit'}."
    )
    return replace(mote, fits=fits, reason=reason, flash=flash, ram=ram, shipped=False)
