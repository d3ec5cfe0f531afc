"""The modes by name, and which of them need `insecure`."""

from moteseal.errors import InputError
from moteseal.keys import find_curve
from moteseal.simulate.chance import stream
from moteseal.simulate.command.keys import Keys
from moteseal.simulate.command.modes import Mode, Vouched
from moteseal.simulate.command.paper_modes import Ecdsa, Enhanced, Paper
from moteseal.simulate.command.settings import FloodSettings

SAFE_MODES: dict[str, type[Mode]] = {"solo": Mode, "vouched": Vouched}
PAPER_MODES: dict[str, type[Mode]] = {
    "paper-plain": Paper,
    "paper-basic": Paper,
    "paper-enhanced": Enhanced,
    "paper-ecdsa": Ecdsa,
    "paper-ecdsa-accelerated": Ecdsa,
}
_CURVES = ("p256", "secp160r1")


def choose_mode(settings: FloodSettings) -> Mode:
    """The settings' mode, with keys on their curve, or InputError."""
    name, modes = settings.mode, SAFE_MODES | PAPER_MODES
    if name not in modes:
        raise InputError(f"unknown mode {name!r}; choose from {', '.join(modes)}")
    if name in PAPER_MODES and not settings.insecure:
        raise InputError(f"{name} is only for comparison with the paper, and needs --insecure")
    if name in SAFE_MODES and settings.releasers is not None:
        raise InputError("--releasers is for the paper's modes; in vouched, nodes take turns")
    curve = find_curve(settings.curve or ("p256" if name in SAFE_MODES else "secp160r1"))
    if curve.name not in _CURVES:
        raise InputError(f"commands work on {' and '.join(_CURVES)}, not on {curve.name}")
    if not curve.safe and not settings.insecure:
        raise InputError(f"{curve.name} is weak, and needs --insecure")
    speed, chance = settings.mote.board.default_speed, stream(settings.seed, "keys")
    return modes[name](settings, Keys(settings.topology, curve.name, speed, chance))
