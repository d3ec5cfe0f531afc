"""What `moteseal node --udp` samples, and what it shows meanwhile."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from moteseal.boards.sensors import SampleError
from moteseal.boards.udp_node import Command, Place, Taken, UdpNode
from moteseal.cli.shared.feeding import parse_reading
from moteseal.cli.shared.printing import print_note
from moteseal.errors import InputError
from moteseal.report import Reading
from moteseal.tables.readings import Sample

Numbered = tuple[int, Sequence[Reading]]


def samples_in_lines(descriptor: int) -> Iterator[Numbered]:
    # Not through sys.stdin, whose lock would abort the interpreter's exit.
    with open(descriptor, "rb", closefd=False) as lines:
        for number, line in enumerate(lines, 1):
            try:
                if words := line.decode("utf-8-sig", errors="replace").split():
                    yield number, [parse_reading(word) for word in words]
            except SampleError as error:
                print_note(f"line {number} is skipped: {error}")


def samples_in_rows(rows: Iterable[Sample]) -> Iterator[Numbered]:
    for row in rows:
        yield row.line, [Reading(name, value) for name, value in row.values.items()]


def serve(node: UdpNode, samples: Iterable[Numbered] = (), *, is_live: bool = False) -> None:
    """Until it is interrupted, or the node fails.

    A sample gets the time of the round that takes it, so live ones never queue behind another.
    """
    turn = threading.Semaphore()
    feeding = node, samples, turn, is_live
    threading.Thread(target=_feed, args=feeding, name="input", daemon=True).start()
    shown = Place()
    try:
        while True:
            match node.next_event():
                case Taken(label):
                    turn.release()
                    print_note(f"line {label} is {'signed' if node.web else 'sealed'}")
                case Command() as command:
                    verb = f" with verb {command.verb}" if command.verb else ""
                    print(
                        f"command {command.counter} from signer {command.signer}{verb} is verified:"
                        f" {repr(command.payload)[1:]}",
                        flush=True,
                    )
                case Place() as place:
                    _show_change(shown, place)
                    shown = place
    finally:
        if node.place.held:
            print_note(f"samples that the station has not acknowledged: {node.place.held}")


def _feed(
    node: UdpNode, samples: Iterable[Numbered], turn: threading.Semaphore, is_live: bool
) -> None:
    with suppress(InputError, OSError, ValueError):  # the node has stopped, as `serve` finds
        for number, readings in samples:
            if not turn.acquire(blocking=not is_live):
                print_note(f"line {number} is skipped: an earlier one still waits for its round")
                continue
            try:
                node.give(number, readings)
            except SampleError as error:
                turn.release()
                print_note(f"line {number} is skipped: {error}")


def _show_change(old: Place, new: Place) -> None:
    if new.parent != old.parent:
        print_note("it has no parent" if new.parent is None else f"its parent is {new.parent}")
    if new.has_time and not old.has_time:
        print_note("it has joined the mesh")
