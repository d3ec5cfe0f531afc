"""BPV on the emulated chips: traces, leftovers, and what a default build refuses."""

from dataclasses import replace
from hashlib import sha256
from itertools import islice
from math import comb
from random import Random
from struct import pack

import pytest

from moteseal.bench.bpv import harness, open_table, start_node
from moteseal.boards.bpv.parameters import MAX_CAP, Parameters
from moteseal.boards.bpv.table import encode_table, table_size
from moteseal.boards.catalog import BOARDS
from moteseal.boards.monitor import open_monitor
from moteseal.errors import InputError
from moteseal.keys import SecretKey
from moteseal.native import ffi, lib
from support.bpv_nodes import START, Generator, identity_for
from support.curves import extreme_secrets, random_secrets
from support.motes import IDENTITY, Mote, Storage
from support.observer import Observer

MESSAGE = bytes(32)


def seeds_that_pass_over_no_index():
    """For 2 of 4 rows at a new node's count 1, the first two candidates differ."""
    for seed in (sha256(bytes([number])).digest() for number in range(256)):
        index_key = (
            Mote(Storage(image=replace(IDENTITY, seed=seed).storage_image())).start().random(32)
        )
        stream = sha256(index_key + b"I" + (1).to_bytes(4) + bytes(2)).digest()
        if stream[1] % 4 != stream[3] % 4:
            yield seed


def table_with_own_rows(identity, number, *, n_e, sealed):
    curve = identity.suite.curve
    random = Random(number)
    numbers = [number, *(random.getrandbits(159) for _ in range(3 + n_e))]
    rows = [SecretKey.from_number(curve, x) for x in numbers]
    parameters = Parameters(curve, 4, 2, n_e)
    return encode_table(identity, parameters, random.randbytes(16), rows, sealed=sealed)


@pytest.mark.parametrize("board", ["atmega128", "msp430"])
@pytest.mark.parametrize(
    ("curve", "scheme"), [("secp160r1", "ecdsa"), ("p256", "ecdsa"), ("p256", "schnorr")]
)
def test_only_the_count_of_passed_over_indices_shows(board, curve, scheme):
    """Keys, rows and indices all vary."""
    suite = identity_for(curve, scheme)[1].suite
    rig, function = harness(identity_for(curve)[1].suite), suite.symbol("bpv_sign")
    options = {"flags": rig.flags, "extra_sources": [rig.source]}
    with open_monitor(BOARDS[board], [function, *rig.symbols], **options) as monitor:
        for sealed in (False, True):
            observer, subsets = Observer(monitor), set()
            seeds = seeds_that_pass_over_no_index()
            for secret, seed in zip(extreme_secrets(curve)[::2], seeds, strict=False):
                key = SecretKey.from_number(curve, secret, scheme)
                _, identity = identity_for(curve, seed=seed)
                table = table_with_own_rows(identity, secret, n_e=2, sealed=sealed)
                bpv = open_table(monitor, identity, table, internal=not sealed)
                serve, asked = monitor.serve, []
                monitor.serve = lambda request, s=serve, a=asked: a.append(request) or s(request)
                signature = bytearray(suite.signature_size)
                assert observer.call(function, signature, key.scalar, MESSAGE, 32, bpv) == 0
                assert key.public_key.verify(MESSAGE, bytes(signature))
                subsets.add(tuple(asked))
            assert len(subsets) > 2
            assert (len(observer.paths), len(observer.stacks)) == (1, 1)


@pytest.mark.parametrize("board", ["atmega128", "msp430", "cortex-m4"])
@pytest.mark.parametrize("internal", [False, True])
def test_a_chip_makes_the_hosts_table_and_leaves_no_secret(board, internal):
    rig, names = harness(IDENTITY.suite), ("make_start", "make_step", "open", "pair")
    start, step, open_, pair = functions = [f"moteseal_p256_bpv_{name}" for name in names]
    size = table_size(Parameters("p256", 4, 2, 1), sealed=not internal)
    layout = "<HBHI" if board == "atmega128" else "<HBxHI" if board == "msp430" else "<HBxHxxI"
    parameters = pack(layout, 4, 2, 1, 1 << 20)
    observers = []
    with open_monitor(BOARDS[board], [*functions, *rig.symbols], extra_sources=[rig.source]) as m:
        state = m.image.symbol("harness_bpv").address  # a maker is smaller than a generator
        for seed in islice(seeds_that_pass_over_no_index(), 2):
            host, chip = Generator("p256", internal=internal, seed=seed), bytearray(size)
            node, store = start_node(m, host.identity, chip, internal=internal)
            observer, done, made = Observer(m), bytearray(1), bytearray(64)
            assert observer.call(start, state, node, store, parameters) == 0
            while not done[0]:
                assert observer.call(step, state, done) == 0
            assert chip == host.make(4, 2, 1).chip.cells[START:][:size]
            assert observer.call(open_, state, node, store) == 0
            observers.append((observer.paths, observer.stacks))
            assert m.call(pair, state, made) & 0xFF == 0
            assert made == host.open().pair()
    assert observers[0] == observers[1]


def test_a_default_build_takes_exactly_the_safe_parameters():
    function = "moteseal_bpv_check_parameters"
    random = Random(1)
    cases = [(160, 8, 32, 1), (256, 8, 256, 1), (255, 64, 0, 1), (4096, 64, 0, MAX_CAP)]
    shapes = [(random.randint(200, 4096), random.randint(2, 64)) for _ in range(400)]
    for n, k in ((256, 40), (512, 32), *shapes):
        most = comb(n, k) >> 128
        cases += [(n, k, 32, min(max(cap, 1), MAX_CAP)) for cap in (most, most + 1)]
    with open_monitor(BOARDS["native"], [function], flags=["-UMOTESEAL_INSECURE"]) as monitor:
        for case in cases:
            argument = ffi.buffer(ffi.new("moteseal_bpv_parameters *", case))[:]
            expected = lib.MOTESEAL_OK if Parameters("p256", *case).safe else lib.MOTESEAL_BAD_KEY
            assert monitor.call(function, argument) & 0xFF == expected, case


@pytest.mark.emulated
def test_a_default_build_opens_a_safe_table_and_not_a_weak_one():
    key, identity = identity_for("p256")
    rig, function = harness(identity.suite), identity.suite.symbol("bpv_sign")
    rows = [SecretKey.from_number("p256", x) for x in random_secrets("p256", 256)]
    most = comb(256, 40) >> 128
    safe, weak = (
        encode_table(identity, Parameters("p256", 256, 40, 0, cap), bytes(16), rows, sealed=False)
        for cap in (most, most + 1)
    )
    options = {"flags": ["-UMOTESEAL_INSECURE"], "extra_sources": [rig.source]}
    with open_monitor(BOARDS["atmega128"], [function, *rig.symbols], **options) as monitor:
        bpv, signature = open_table(monitor, identity, safe, internal=True), bytearray(64)
        assert monitor.call(function, signature, key.scalar, MESSAGE, 32, bpv) & 0xFF == 0
        assert key.public_key.verify(MESSAGE, bytes(signature))
        with pytest.raises(InputError, match=f"status {lib.MOTESEAL_BAD_KEY}"):
            open_table(monitor, identity, weak, internal=True)
