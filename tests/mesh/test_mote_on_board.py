"""The mote's and the sink's firmware in a simulated mesh: real arithmetic, storage and RAM."""

import os
import select
import subprocess
from contextlib import ExitStack

import pytest

from moteseal.boards.build import compile_flags
from moteseal.boards.catalog import BOARDS
from moteseal.boards.mesh_images import stack_reserved
from moteseal.boards.mote import (
    Carriage,
    Mote,
    Obey,
    Sample,
    Send,
    Sink,
    Sleep,
    build_mote,
    build_sink,
)
from moteseal.command.wire import build_command
from moteseal.errors import InputError
from moteseal.simulate.command.keys import EXPIRY
from moteseal.wire.frames import Frame, FrameReader, Kind, LinkOutcome
from support.mesh_runs import Run, line

EMULATED, CHILD, SINK = range(3)
INTERRUPT = 32  # bytes of stack
FIRST_TICK = 2**32 - 100_000


class StandIn:
    """Firmware in the place of a simulated node, on links that lose nothing."""

    def __init__(self, run, index, boot, storage):
        self.run, self.index, self.boot, self.storage = run, index, boot, storage
        self.obeyed, self.sampled, self.deepest, self.wake_s = [], [], 0, 0
        self.power = ExitStack()
        storage.write_bytes(run.fleet.export(index))
        run.network.switch_off(index)
        for neighbour in run.fleet.hearers[index]:
            run.network.tap(neighbour, self.overhear)
        self.start()

    @property
    def ticks(self):
        return FIRST_TICK + int(1000 * self.run.network.now_s)

    def start(self):
        self.power.close()
        self.node = self.power.enter_context(self.boot(self.storage, self.ticks))
        self.wake_in(0)

    def wake_in(self, seconds):
        self.wake_s = self.run.network.now_s + seconds
        self.run.at(self.wake_s, self.poll, self.wake_s)

    def overhear(self, _, frame):
        if self.node.receive(frame, self.ticks):
            self.wake_in(0.001)
        is_mine = int.from_bytes(frame[5:7], "little") == self.node.address
        return None if is_mine else frame

    def poll(self, meant_s):
        while meant_s == self.wake_s:
            match self.node.poll(self.ticks):
                case Send(_, frame):
                    for neighbour in self.run.fleet.hearers[self.index]:
                        self.run.network.hear(neighbour, frame)
                    self.node.sent(True)
                    self.wake_in(0.02)
                case Sample() if len(self.sampled) < 24:
                    for carriage in Carriage.SEALED, Carriage.SIGNED:
                        self.sampled.append((len(self.sampled), 1 << 23, 70_000, 255))
                        assert self.node.sample(self.sampled[-1], carriage)
                    assert not self.node.sample(self.sampled[-1], Carriage.ALARM)
                case Obey(payload=payload):
                    self.obeyed.append(payload)
                case Sleep(wait_ms):
                    self.wake_in(0.002 + wait_ms / 1000)
        self.deepest = max(self.deepest, self.node.peak_stack())


def new_run(board):
    storage = {"page_size": board.page_size, "storage_size": board.storage_size}
    return Run(line(2), command_mode="solo", spool=False, **storage)


def stated_stack(board):
    flags = [*compile_flags(board), "-DMOTESEAL_SMALL_STACK", "-E", "-P", "-xc", "-"]
    text = "#include <moteseal/stack.h>\nMOTESEAL_STACK_MOTE\n"
    expanded = subprocess.check_output([board.toolchain.compiler, *flags], input=text, text=True)
    return int(expanded.splitlines()[-1].strip("() "))


def keys_of(run):
    return run.base.station.secret.public_key, run.fleet.command_keys.master.public_key


@pytest.mark.parametrize("name", ["native", "atmega128", "msp430", "cortex-m0plus", "cortex-m4"])
def test_a_mote_relays_seals_signs_spills_and_obeys(name, tmp_path):
    board = BOARDS[name]
    run = new_run(board).feed(12, nodes=[CHILD])
    station, master = keys_of(run)
    image = build_mote(board, station, None if name == "msp430" else master)
    run.until(1)
    mote = StandIn(run, EMULATED, lambda *how: Mote(image, *how), tmp_path / "storage")
    # On the first a signer earns a comb, and the second has no room for commands.
    commands = [b"open"] * {"cortex-m0plus": 5, "msp430": 0}.get(name, 1)
    for counter, command in enumerate(commands, 1):
        frame = build_command(run.fleet.command_keys.user, counter, EXPIRY, command)
        run.at(35 + 15 * counter, run.base.flood, frame)
    run.at(65, run.base.fetch, EMULATED, b"nonce")
    run.at(150, run.base.stop)
    if name != "msp430":  # which has no spill
        run.at(500, mote.start)
    run.at(510, run.base.start)
    with mote.power:
        run.until(1600)
    own = [reading for reading in run.base.readings if reading.address == 1]
    assert sorted(tuple(reading.values.values()) for reading in own) == mote.sampled
    assert all(reading.time for reading in own)
    run.base.readings = [reading for reading in run.base.readings if reading.address != 1]
    run.assert_all_stored()
    assert mote.obeyed == commands == [obeyed.payload for obeyed in run.network.obeyed]
    assert b"nonce" in [batch.nonce for batch in run.base.batches]
    assert (mote.node.held, mote.node.parent, mote.node.has_time) == (0, SINK + 1, True)
    if board.emulated:
        print(f"{name}: {image.static_ram} bytes of static RAM, and {mote.deepest} of stack")
        assert mote.deepest <= stated_stack(board)
        assert mote.deepest + INTERRUPT <= stack_reserved(board)
        assert image.static_ram + mote.deepest + 128 <= board.ram_size


class Gateway:
    def __init__(self, sink):
        self.sink, self.reader = sink, FrameReader()
        self.line = os.open(sink.node.serial_path, os.O_RDWR | os.O_NOCTTY)
        sink.power.callback(os.close, self.line)
        self.messages = []

    def ask(self, payload, kind=Kind.MESH):
        os.write(self.line, Frame(kind, 7, 9, payload).encode())
        assert select.select([self.sink.node], [], [], 60)[0]
        assert self.sink.node.serve_line(self.sink.ticks)
        self.sink.wake_in(0)
        answers = []
        while not answers or answers[-1].kind != Kind.DONE:
            for frame in self.reader.feed(os.read(self.line, 4096)):
                (answers if frame.sequence else self.messages).append(frame)
        assert {(frame.sequence, frame.peer) for frame in answers} == {(7, 9)}
        assert answers[-1].payload[::2] == bytes([kind, len(answers) - 1])
        return LinkOutcome(answers[-1].payload[1]), [frame.payload for frame in answers[:-1]]


@pytest.mark.parametrize("name", ["native", "atmega128", "msp430"])
def test_a_sink_passes_messages_between_its_tree_and_its_gateway(name, tmp_path):
    board = BOARDS[name]
    run = new_run(board).feed(4)
    image = build_sink(board)
    run.until(1)
    sink = StandIn(run, SINK, lambda *how: Sink(image, *how), tmp_path / "storage")
    with sink.power:
        gateway = Gateway(sink)
        assert gateway.ask(b"") == (LinkOutcome.ACCEPTED, [b"\0\0\3"])
        assert gateway.ask(b"\x70\x01\x00\x09x") == (LinkOutcome.REFUSED, [])
        assert gateway.ask(bytes(209)) == (LinkOutcome.TOO_LARGE, [])
        assert gateway.ask(b"", Kind.COAP) == (LinkOutcome.UNKNOWN_KIND, [])
        run.network.give = lambda _, message: gateway.ask(message)
        carried = 0
        for second in range(2, 700):
            run.until(second)
            if sink.node.uplinks > carried:
                gateway.ask(b"", Kind.PING)
                for frame in gateway.messages[carried:]:
                    assert frame.peer == sink.node.address == 3
                    run.base.receive(frame.payload)
                    carried += 1
        outcomes = {gateway.ask(number.to_bytes(100))[0] for number in range(5)}
    assert outcomes == {LinkOutcome.ACCEPTED, LinkOutcome.NO_ROOM}
    run.assert_all_stored()
    assert not run.held(CHILD)


def test_a_node_with_no_membership_says_so(tmp_path):
    board = BOARDS["native"]
    (storage := tmp_path / "storage").write_bytes(new_run(board).fleet.export(SINK)[:128])
    with pytest.raises(InputError, match="not provisioned for a mesh"):
        Sink(build_sink(board), storage)
