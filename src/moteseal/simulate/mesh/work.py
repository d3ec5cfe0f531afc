"""What the simulator's units of work cost a mote, in time and in energy."""

from typing import Any, NamedTuple

from moteseal.boards.in_process.storage import ERASE_PAGE, WRITE_BYTE
from moteseal.native import lib
from moteseal.simulate.costs import COMPACT_ENVELOPE, SAVE_LEDGER, UnitCosts, command_operations
from moteseal.simulate.energy import Mote, State
from moteseal.simulate.mesh.settings import Settings

_HASH_BLOCK = 64

# A CC2420's regulator and crystal start in 0.6 and 0.86 ms, and it then draws 426 µA while idle.
_START_S, _IDLE_A = 1.46e-3, 426e-6


class _Overheads(NamedTuple):
    """What a processor does beside the work that is counted."""

    poll_cycles: int = 2000
    rousing_cycles: int = 2600  # for each start of the radio: its set-up, and the timer's wakes
    boot_s: float = 0.0  # to tune the clock, and to find the spill


# Fitted to the images on the emulated air. Boards without a radio have only the estimates above.
_MEASURED = {"atmega128": _Overheads(3500, 11_000, 1.5), "msp430": _Overheads(5800, 3950, 0.6)}


def _overheads(mote: Mote) -> _Overheads:
    return _MEASURED.get(mote.board.name, _Overheads())


def unit_seconds(costs: UnitCosts, mote: Mote, curve: str = "p256") -> list[float]:
    """By moteseal_sim_unit. Work of commands, on `curve`, is free where it is not measured."""
    units: dict[int, dict[str, float]] = {
        lib.MOTESEAL_SIM_AES_BLOCK: {"aes-block": 1},
        lib.MOTESEAL_SIM_SAMPLE: {"collect-pack": 1},
        lib.MOTESEAL_SIM_AGREEMENT: {"aggregate-p256-offer": 1},
        lib.MOTESEAL_SIM_SIGNATURE: {"ecdsa-p256-sign": 1, COMPACT_ENVELOPE: 1},
        lib.MOTESEAL_SIM_SIGNED_BYTE: {"sha256-block": 1 / _HASH_BLOCK},
        lib.MOTESEAL_SIM_WRITTEN_BYTE: {WRITE_BYTE: 1},
        lib.MOTESEAL_SIM_ERASED_PAGE: {ERASE_PAGE: 1},
    }
    commands = enumerate(command_operations(curve), lib.MOTESEAL_SIM_COMMAND_WORK)
    for unit, operation in (*commands, (lib.MOTESEAL_SIM_LEDGER_SAVE, SAVE_LEDGER)):
        units[unit] = {operation: 1} if operation in costs.seconds else {}
    unit_s = [costs.of(units.get(unit, {})) for unit in range(lib.MOTESEAL_SIM_UNITS)]
    unit_s[lib.MOTESEAL_SIM_POLL] = _overheads(mote).poll_cycles / mote.board.clock_hz
    return unit_s


def seconds(settings: Settings, unit_s: list[float], tally: Any) -> dict[str, float]:
    """The radio's time by its mode, and the processor's: at its own work, and awake in all."""
    _, driving, listen, receive, transmit = (us / 1e6 for us in tally.mode_us)
    compute = sum(count * each for count, each in zip(tally.work, unit_s, strict=True))
    processor = compute + driving + receive + transmit
    if settings.sleeps:
        _, rousing_cycles, boot_s = _overheads(settings.mote)
        processor += listen + boot_s + tally.starts * rousing_cycles / settings.mote.board.clock_hz
    return {
        "transmit": transmit,
        "receive": receive,
        "listen": settings.duty_cycle * listen,
        "start": tally.starts * _START_S,
        "compute": compute,
        "processor": processor,
    }


def joules(mote: Mote, spent_s: dict[str, float]) -> dict[str, float]:
    """What a node spent on its own frames and its work."""
    return {
        "transmit": mote.watts(State.TRANSMIT) * spent_s["transmit"],
        "receive": mote.watts(State.RECEIVE) * spent_s["receive"],
        "compute": mote.processor_w * spent_s["compute"],
    }


def resting_joules(settings: Settings, spent_s: dict[str, float], on_s: float) -> dict[str, float]:
    """The rest. Listening includes a sleeping radio's starts, and its driver's time."""
    mote = settings.mote
    listen_j = mote.watts(State.IDLE) * spent_s["listen"]
    awake_s = spent_s["transmit"] + spent_s["receive"] + spent_s["listen"]
    if settings.sleeps:
        driving_s = spent_s["processor"] - spent_s["compute"] - awake_s
        listen_j = mote.watts(State.RECEIVE) * spent_s["listen"] + mote.processor_w * driving_s
        listen_j += mote.volts * _IDLE_A * (spent_s["start"] + driving_s)
    return {"listen": listen_j, "sleep": mote.watts(State.STANDBY) * (on_s - awake_s)}
