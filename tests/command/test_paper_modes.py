"""The paper's modes, given frames built from docs/formats/commands.md on python-ecdsa."""

import hashlib
import struct
from random import Random

import pytest
from ecdsa.util import sigdecode_string

from moteseal.boards.build import build_program
from moteseal.boards.catalog import BOARDS
from moteseal.command import paper, wire
from moteseal.errors import InputError
from moteseal.keys import SecretKey
from moteseal.native import ffi, lib
from support.commands import LATER, NETWORK_ID, NEVER, Fleet, Node, junk, link_key
from support.curves import signing_key
from support.ibs_model import encode, sha256

pytestmark = pytest.mark.host_c

ALPHA = 50
AUTHORITY, USER = 0xC0FFEE, 0xBEEF
MODES = ("plain", "basic", "enhanced", "ecdsa", "ecdsa_accelerated")
PLAINLY = {"IBS_MAKE_HINT_PLAINLY": 1, "IBS_VERIFY_HINTED": 1}
HINTED = {"IBS_VERIFY_HINTED": 1}
BOTH_SIGNATURES = {"ECDSA_VERIFY": 2, "ECDSA_DECOMPRESS": 1}
EVIL = wire.Command(1, LATER, 1, NEVER, b"evil")


@pytest.fixture(scope="module", params=["p256", "secp160r1"])
def fleet(request):
    return Fleet(request.param)


def start(fleet, mode, releases=False, beta=3):
    slots = ffi.new("moteseal_paper_slot[]", 3)
    state = ffi.new("moteseal_paper_state *", [slots, releases, beta])
    settings = {"mode_state": state, "alpha_ms": ALPHA, "repeats": 0, "report_after": 1}
    node = Node(fleet, f"paper_{mode}", **settings)
    node.keep = [slots, ffi.from_buffer("uint8_t[]", encode(fleet.network.master_public))]
    if "ecdsa" in mode:
        node.config.table = node.keep[1]
    return node


def offer(command, point):
    return b"\x1a" + sha256(command)[:8] + point


def sign(fleet, secret, message):
    return signing_key(fleet.curve, secret).sign_deterministic(message, hashfunc=hashlib.sha256)


def certificate(fleet, signer=1, authority=AUTHORITY, network_id=NETWORK_ID):
    key = (fleet.network.generator * USER).to_bytes("compressed")
    body = struct.pack(">BHI", 0x19, signer, LATER) + key
    return body + sign(fleet, authority, network_id + body)


def ecdsa_command(fleet, secret=USER):
    message = struct.pack(">BHIII", 0x18, 1, LATER, 1, NEVER) + b"open"
    return message + sign(fleet, secret, message)


def ecdsa_offer(fleet, command):
    n = fleet.network.n
    r, s = sigdecode_string(command[19:], n)
    return offer(command, encode(fleet.network.generator * (USER * r * pow(s, -1, n))))


def play(node, *frames):
    for sender, frame in enumerate(frames):
        node.hear(frame, sender)
    node.run(ALPHA)
    return node


def troubles(node):
    reports = [wire.open_report(frame, link_key(node.address)) for frame in node.reports]
    return [(report.failures, report.disagreements) for report in reports]


def test_plain_never_caches_waits_or_takes_a_hint(fleet):
    node = start(fleet, "plain", releases=True)
    commands = [fleet.command(1), fleet.command(2)]
    forged, point = fleet.forgery(signer=2)
    assert [node.hear(frame) for frame in commands] == ["ACCEPTED"] * 2
    assert node.multiplications() == dict.fromkeys(PLAINLY, 2)
    assert node.hear(offer(forged, point)) == "MALFORMED"
    assert node.hear(forged) == "FORGED"
    assert node.reboot().hear(commands[1]) == "REPLAYED"
    assert node.sent == commands


@pytest.mark.parametrize("releases", [False, True])
def test_basic_waits_alpha_then_verifies_plainly(fleet, releases):
    node, command = start(fleet, "basic", releases), fleet.command()
    node.hear(command)
    node.run(ALPHA - 1)
    assert node.delivered == []
    node.run(1)
    assert (node.delivered, node.multiplications()) == ([b"open"], PLAINLY)
    assert node.sent == [command] + [offer(command, fleet.hint(command))] * releases


def test_basic_uses_a_hint_at_once_and_passes_it_on(fleet):
    node, command = start(fleet, "basic", releases=True), fleet.command()
    frames = [command, offer(command, fleet.hint(command))]
    assert [node.hear(frame) for frame in frames] == ["QUEUED", "NOTED"]
    assert (node.delivered, node.multiplications(), node.sent) == ([b"open"], HINTED, frames)


def test_basic_accepts_a_forgery_made_without_a_key(fleet):
    forged, point = fleet.forgery()
    assert play(start(fleet, "basic"), forged, offer(forged, point)).delivered == [b"evil"]
    node = play(start(fleet, "basic"), forged)
    assert (node.delivered, node.sent, troubles(node)) == ([], [], [(1, 0)])


def test_one_wrong_hint_blocks_a_real_command_in_basic(fleet):
    command = fleet.command()
    node = play(start(fleet, "basic"), command, offer(command, fleet.forgery()[1]), command)
    assert (node.delivered, troubles(node)) == ([], [(1, 0)])


def test_a_revocation_takes_and_releases_no_hint(fleet):
    node, revocation = start(fleet, "basic", releases=True), fleet.revocation(1, b"\1")
    play(node, revocation, offer(revocation, fleet.hint(revocation)))
    assert (node.multiplications(), node.sent) == (PLAINLY, [revocation])
    assert node.hear(fleet.command()) == "REVOKED"


@pytest.mark.parametrize(("packets", "work"), [(2, PLAINLY), (3, HINTED), (256, HINTED)])
def test_enhanced_needs_alpha_and_beta(fleet, packets, work):
    node, command = start(fleet, "enhanced"), fleet.command()
    for frame in [command] * packets + [offer(command, fleet.hint(command))]:
        node.hear(frame)
    node.run(ALPHA - 1)
    assert node.delivered == []
    node.run(1)
    assert (node.delivered, node.multiplications()) == ([b"open"], work)


@pytest.mark.parametrize("differs", ["hint", "signature"])
def test_enhanced_reports_and_discards_packets_that_disagree(fleet, differs):
    command = fleet.command()
    lie = offer(command, fleet.forgery()[1]) if differs == "hint" else junk(command, Random(1))
    node = play(start(fleet, "enhanced"), command, offer(command, fleet.hint(command)), lie)
    assert (node.delivered, node.multiplications(), troubles(node)) == ([], {}, [(0, 1)])
    assert play(node, command).delivered == [b"open"]


@pytest.mark.parametrize(("spoofed", "delivered"), [(2, []), (3, [b"evil"])])
def test_one_radio_that_spoofs_beta_senders_defeats_enhanced(fleet, spoofed, delivered):
    node = start(fleet, "enhanced", beta=paper.choose_beta(neighbours=6, captured=2))
    forged, point = fleet.forgery()
    for sender in range(spoofed):
        node.hear(forged, sender)
        node.hear(offer(forged, point), sender)
    node.run(ALPHA)
    assert (node.delivered, bool(node.reports)) == (delivered, not delivered)


@pytest.mark.parametrize("order", [1, -1])
def test_ecdsa_verifies_both_frames_in_either_order(fleet, order):
    node, frames = start(fleet, "ecdsa", releases=True), [ecdsa_command(fleet), certificate(fleet)]
    for frame in frames[::order]:
        node.hear(frame)
    assert (node.delivered, node.sent) == ([b"open"], frames)
    assert node.multiplications() == BOTH_SIGNATURES
    assert node.hear(ecdsa_offer(fleet, frames[0])) == "MALFORMED"


@pytest.mark.parametrize("mode", ["ecdsa", "ecdsa_accelerated"])
def test_ecdsa_refuses_a_bad_signature_and_outlives_bad_certificates(fleet, mode):
    node, command = start(fleet, mode), ecdsa_command(fleet)
    for bad in (certificate(fleet, authority=USER), certificate(fleet, network_id=bytes(10))):
        assert play(node, bad, command).verdicts[-1] == "FORGED"
    play(node, certificate(fleet, signer=2), command)
    assert (node.delivered, node.multiplications()) == ([], {"ECDSA_VERIFY": 2})
    assert play(node, certificate(fleet), ecdsa_command(fleet, 5)).verdicts[-1] == "FORGED"
    assert play(node, command).delivered == [b"open"]


@pytest.mark.parametrize(
    ("hinted", "releases", "work"),
    [
        (False, False, ["VERIFY", "DECOMPRESS", "VERIFY"]),
        (False, True, ["VERIFY", "DECOMPRESS", "MAKE_HINT", "VERIFY_HINTED"]),
        (True, True, ["VERIFY", "VERIFY_HINTED"]),
    ],
)
def test_the_hint_speeds_up_the_command_but_not_the_certificate(fleet, hinted, releases, work):
    command = ecdsa_command(fleet)
    frames = [command, certificate(fleet), ecdsa_offer(fleet, command)]
    node = play(start(fleet, "ecdsa_accelerated", releases), *frames[: 2 + hinted])
    assert (node.delivered, node.sent) == ([b"open"], frames[: 2 + releases])
    assert node.multiplications() == {f"ECDSA_{kind}": work.count(kind) for kind in work}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(3))
def test_the_hosts_forgeries_fool_just_the_modes_that_take_hints(fleet, mode, seed):
    if "ecdsa" in mode:
        frames = [certificate(fleet), *paper.forge_ecdsa_command(fleet.curve, EVIL, Random(seed))]
    else:
        frames = paper.forge_ibs_command(fleet.curve, NETWORK_ID, EVIL, Random(seed))
    node = play(start(fleet, mode, beta=1), *frames)
    assert node.delivered == ([] if mode in ("plain", "ecdsa") else [b"evil"])


@pytest.mark.parametrize("mode", MODES)
def test_frames_of_the_wrong_size_are_malformed(fleet, mode):
    node = start(fleet, mode)
    for frame in (certificate(fleet), ecdsa_offer(fleet, ecdsa_command(fleet))):
        wrong = [frame[:size] for size in range(len(frame))] + [frame + b"\0"]
        assert {node.receive(cut) for cut in wrong} == {"MALFORMED"}


@pytest.mark.parametrize("mode", MODES)
def test_a_mode_needs_its_state(fleet, mode):
    node = start(fleet, mode)
    faults = [ffi.NULL, ffi.new("moteseal_paper_state *", {"beta": 1})]
    faults += [ffi.new("moteseal_paper_state *", {"slots": node.keep[0]})] * (mode == "enhanced")
    for state in faults:
        node.config.mode_state = state
        status = lib.moteseal_command_start(node.state, node.mode, node.config, node.now)
        assert status == lib.MOTESEAL_BAD_INPUT


def test_the_host_builds_the_same_frames(fleet):
    authority, user = (SecretKey.from_number(fleet.curve, number) for number in (AUTHORITY, USER))
    issued = paper.build_certificate(authority, NETWORK_ID, 1, LATER, user.public_key)
    assert issued == certificate(fleet)
    command = paper.build_ecdsa_command(user, wire.Command(1, LATER, 1, NEVER, b"open"))
    assert command == ecdsa_command(fleet)


def test_golden_frames():
    frames = [
        bytes.fromhex(
            "1800017735940000000001ffffffff6f70656e00db98ce222726f03bc675c955a0d65bb54db6b402"
            "00676a96e02c22b4a040f10f6dc7a59f5d237ea091"
        ),
        bytes.fromhex(
            "1900017735940003ca1a2ea3a2f41540276ae4dfdad4bdcdc407151a00613bcc9d0dda3b92dc95a9"
            "694b95da57a0d95fce0056b1ce945f2e44fbaefb0a70a5c8915576ad415e"
        ),
        bytes.fromhex(
            "1a3c16d88314341f8a04644f766676cf367360dbc8b0f969ade035a2d3cf48c68a3bac45698cd8c2"
            "a6c498ce2093bd4b9e24"
        ),
    ]
    node = play(start(Fleet("secp160r1"), "ecdsa_accelerated", releases=True), *frames)
    assert (node.delivered, node.sent) == ([b"open"], frames)


def test_equations_5_and_6():
    assert paper.choose_beta(neighbours=14, captured=2, packets_each=3) == 7
    assert paper.choose_alpha_ms(beta=2) == 33  # 2 * (4.096 + 2.24 + 9.92), rounded up
    assert paper.choose_alpha_ms(3, 125, 1000, 0, 0) == 3000


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (paper.choose_beta, (13, 2, 3)),
        (paper.choose_beta, (8, -1)),
        (paper.choose_beta, (8, 1, 0)),
        (paper.choose_beta, (1000, 255)),
        (paper.choose_alpha_ms, (0,)),
        (paper.choose_alpha_ms, (1, 128, 0)),
        (paper.choose_alpha_ms, (1, 128, 1, -1)),
        (paper.choose_alpha_ms, (255, 1000, 1)),
        (paper.forge_ecdsa_command, ("p256", wire.Command(1, 1, 1, 1, bytes(38)), Random(0))),
        (paper.forge_ecdsa_command, ("p256", wire.Command(2**16, 1, 1, 1, b""), Random(0))),
    ],
)
def test_impossible_parameters_are_refused(function, arguments):
    with pytest.raises(InputError):
        function(*arguments)


@pytest.mark.emulated
def test_safe_firmware_has_none_of_this_even_if_it_asks():
    def linked(*flags):
        wanted = [f"moteseal_p256_command_paper_{mode}" for mode in MODES]
        image = build_program(BOARDS["atmega128"], "monitor", keep=wanted, flags=list(flags))
        return {symbol.name for symbol in image.symbols if "paper" in symbol.name}

    assert {"moteseal_p256_command_paper_basic", "moteseal_paper_release"} <= linked()
    assert linked("-UMOTESEAL_INSECURE") == set()
