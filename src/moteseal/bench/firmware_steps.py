"""What the firmware does around the library's signatures, through firmware/rig/node_bench."""

from collections.abc import Callable
from random import Random

from moteseal.bench.trials import Checked, Harness, Operation, Prepared, Trial, random_key, require
from moteseal.boards.build import FIRMWARE
from moteseal.boards.monitor import Monitor
from moteseal.wire.identity import SEED_SIZE, Identity

STARTING = ("harness_start", "harness_lease")

_LEDGER_SIZE = 248
_REPORT_ROOM = 256


def harness(entry: str, *others: str) -> Harness:
    return Harness(FIRMWARE / "rig" / "node_bench" / "harness.c", (entry, *others), (), entry)


def after_starting(random: Random, argument: int, *, leased: bool = True) -> Prepared:
    """Gives `argument` once the harness has a node. Storage takes one identity, so one trial."""
    identity = Identity("bench", random_key("p256", random).scalar, random.randbytes(SEED_SIZE))

    def start(monitor: Monitor) -> int:
        image = identity.storage_image()
        require(monitor, "harness_start", image, len(image))
        if leased:
            require(monitor, "harness_lease")
        return argument

    return Prepared(start)


def _save_ledger(random: Random) -> Trial:
    ledger = random.randbytes(_LEDGER_SIZE)

    def save_twice(monitor: Monitor) -> int:
        """The first save also clears both banks, and on flash every other one erases them."""
        for _ in range(2):
            require(monitor, "harness_save_ledger", ledger)
        return 0

    return ledger, Prepared(save_twice)


def _save_first_ledger(random: Random) -> Trial:
    return (random.randbytes(_LEDGER_SIZE),)


def _lease(random: Random) -> Trial:
    return (after_starting(random, 0, leased=False),)


def _is_cose_sign1(report: bytes) -> bool:
    return report.startswith(b"\xd2\x84")


def _sign(random: Random) -> Trial:
    return Checked(_REPORT_ROOM, _is_cose_sign1), after_starting(random, _REPORT_ROOM)


def step(
    name: str, function: str, trial: Callable[[Random], Trial], through: Harness, trials: int = 1
) -> Operation:
    return Operation(
        name,
        function,
        trial,
        trials,
        is_large=True,
        takes_board=False,
        is_step=True,
        harness=through,
    )


OPERATIONS = (
    step(
        "counter-lease",
        "moteseal_node_take_counter",
        _lease,
        harness("harness_lease", "harness_start"),
    ),
    step(
        "ledger-save-first",
        "moteseal_ledger_save",
        _save_first_ledger,
        harness("harness_save_ledger"),
    ),
    step("ledger-save", "moteseal_ledger_save", _save_ledger, harness("harness_save_ledger"), 2),
    step(
        "report-senml",
        "moteseal_report_sign",
        _sign,
        harness("harness_sign_senml", *STARTING),
    ),
    step(
        "report-compact",
        "moteseal_compact_sign",
        _sign,
        harness("harness_sign_compact", *STARTING),
    ),
)
