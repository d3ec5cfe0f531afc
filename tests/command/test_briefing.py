"""An export's briefing stands in for the ledger that flashing erased."""

import itertools
import struct
import zlib

import pytest

from moteseal.command import wire
from support.commands import LATER, NETWORK_ID, NEVER, Fleet, Node, beacon, link_key, provisioning
from support.motes import IDENTITY, RefusedError, Storage, tears

pytestmark = pytest.mark.host_c

FLEET = Fleet()
FLOOR = 1000
REVOCATION = FLEET.revocation(5, b"\2", horizon=77)
CHIPS = {"eeprom": (1344, 0), "flash": (5 * 512, 512)}
SHUT_OUT = {
    FLEET.command(FLOOR - 1): "REPLAYED",
    FLEET.command(FLOOR - 1, signer=3, key_expiry=NEVER): "REPLAYED",
    FLEET.command(FLOOR - 1, signer=0, key_expiry=NEVER): "REPLAYED",
    FLEET.command(FLOOR, signer=2): "REVOKED",
    FLEET.command(FLOOR, signer=4, key_expiry=77): "EXPIRED",
    REVOCATION: "REPLAYED",
}


def briefing(floor=FLOOR, revocation=REVOCATION, network=NETWORK_ID, version=1):
    body = network + struct.pack(">HI", version, floor) + revocation
    return body + zlib.crc32(body).to_bytes(4)


def compiled(content, neighbours=(2, 3)):
    body = b"\2" + provisioning(1, neighbours)[1:-4]
    return body + zlib.crc32(body).to_bytes(4) + content


def stored(content, chip="eeprom"):
    return Storage(*CHIPS[chip], IDENTITY.storage_image().ljust(320, b"\xff") + content)


def briefed(place, content):
    if place == "compiled":
        return Node(FLEET, image=compiled(content))
    storage = stored(content, place)
    storage.programmed -= set(range(112, 320, 4))
    return Node(FLEET, storage=storage)


def verdicts(node):
    return {frame: node.receive(frame) for frame in SHUT_OUT}


everywhere = pytest.mark.parametrize("place", [*CHIPS, "compiled"])


@everywhere
def test_it_shuts_out_what_came_before_and_outlives_the_ledgers_saves(place):
    node = briefed(place, briefing())
    assert (verdicts(node), node.storage.steps) == (SHUT_OUT, 0)
    node.hear(beacon(0))
    assert node.take_sent() == [REVOCATION]
    for counter in range(FLOOR, FLOOR + 3):
        assert node.hear(FLEET.command(counter)) == "ACCEPTED"
        assert node.hear(FLEET.command(counter, signer=0, key_expiry=NEVER)) == "ACCEPTED"
        assert verdicts(node.reboot()) == SHUT_OUT
    assert node.hear(FLEET.command(FLOOR + 2, signer=0, key_expiry=NEVER)) == "REPLAYED"
    assert not node.storage.violations


def test_a_power_cut_in_the_save_that_overwrites_it_loses_nothing():
    frame = FLEET.command(FLOOR)
    for steps, tear in zip(itertools.count(0, 3), itertools.cycle(tears(1))):
        node = briefed("eeprom", briefing())
        node.storage.cut_power(steps, tear)
        try:
            node.hear(frame)
            break
        except RefusedError:
            assert verdicts(node.reboot()) == SHUT_OUT
    assert steps >= 256
    assert node.storage.cells[320:330] != NETWORK_ID


@pytest.mark.parametrize("newer", ["ledger", "briefing"])
def test_with_a_ledger_that_was_not_erased_the_later_of_each_holds(newer):
    contents = [briefing(), briefing(9, FLEET.revocation(1))]
    first, second = contents if newer == "ledger" else contents[::-1]
    node, frame = briefed("compiled", first), FLEET.command(2 * FLOOR, signer=9)
    assert node.hear(frame) == "ACCEPTED"
    node = Node(FLEET, storage=node.storage, image=compiled(second))
    assert (verdicts(node), node.hear(frame)) == (SHUT_OUT, "REPLAYED")


@everywhere
@pytest.mark.parametrize(
    ("content", "status"),
    [(briefing()[:-1] + b"?", "STORAGE_FAILED"), (briefing(version=3), "UNKNOWN_VERSION")],
    ids=["damaged", "newer"],
)
def test_one_that_cannot_be_read_stops_commands(place, content, status):
    with pytest.raises(RefusedError, match=status):
        briefed(place, content)


def test_another_networks_is_ignored():
    node = briefed("flash", briefing(network=b"other-site"))
    assert node.hear(FLEET.command(1, signer=2, key_expiry=LATER)) == "ACCEPTED"


@pytest.mark.parametrize("revocation", [REVOCATION, None], ids=["revocation", "none"])
def test_the_host_writes_these_bytes(revocation):
    content = wire.Briefing(FLOOR, revocation)
    made = wire.Provisioning(NETWORK_ID, 1, link_key(1), {2: link_key(1, 2)}, content)
    assert made.image() == compiled(briefing(revocation=revocation or bytes(116)), [2])
