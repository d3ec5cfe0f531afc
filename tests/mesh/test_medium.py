"""The simulator's radio medium, seen in what goes on the air."""

from itertools import pairwise

import pytest

from moteseal.errors import InputError
from moteseal.simulate.mesh.settings import Settings
from moteseal.simulate.topology import Topology
from support.mesh_runs import SEALED, SIGNED, Run, line, record_air, record_frames

pytestmark = pytest.mark.host_c


def around_a_sink(*metres):
    points = [(x, 0, 0) for x in metres]
    return Topology([str(x) for x in metres], points, 10, (0, 0, 0))


def tally(run, field, nodes):
    return sum(getattr(run.network.nodes[node].tally, field) for node in nodes)


@pytest.mark.parametrize(
    ("link", "byte_s"),
    [({}, 32e-6), ({"sleeps": True}, 32e-6), ({"bits_per_s": 1000, "delay_s": 0.5}, 8e-3)],
)
def test_an_acknowledgement_follows_after_the_frames_bytes_a_turnaround_and_the_way(link, byte_s):
    run = Run(line(1), **link).feed(16, (SIGNED,))
    air = record_air(run)
    run.until(2000)
    gaps = {
        len(frame): after_s - at_s
        for (at_s, frame), (after_s, answer) in pairwise(air)
        if answer == b"\x02\x00" + frame[2:3]
    }
    assert max(gaps) == 125
    way_s = link.get("delay_s", 0)
    assert gaps == {n: pytest.approx((8 + n + 6) * byte_s + way_s, abs=1e-6) for n in gaps}


def test_nodes_that_cannot_hear_each_other_collide_far_more_than_those_that_can():
    def collisions(*metres):
        run = Run(around_a_sink(*metres), merges=False).feed(200)
        run.until(6200)
        run.assert_all_stored()
        return tally(run, "collided", run.fleet.sinks)

    assert collisions(-8, 8) > 3 * collisions(-4, 4) > 0


def test_a_radio_sends_nothing_into_a_busy_channel():
    """Only within a turnaround of each other can two begin together."""
    run = Run(around_a_sink(1, 2, 3, 4, 5, 6), merges=False).feed(20, (SEALED, SIGNED))
    air, given = record_air(run), record_frames(run)
    run.until(1000)
    frames = [(at_s, at_s + (8 + len(frame)) * 32e-6) for at_s, frame in air if len(frame) > 3]
    for (began_s, end_s), (next_s, _) in pairwise(frames):
        assert next_s - began_s < 193e-6 or next_s > end_s
    assert len(frames) < len(given)  # some gave up


def test_loss_is_drawn_for_each_receiver():
    run = Run(around_a_sink(1, 2, 3), loss=0.3).feed(100)
    run.until(3100)
    nodes = range(4)
    lost, received = tally(run, "lost", nodes), tally(run, "received", nodes)
    assert lost / (lost + received) == pytest.approx(0.3, abs=0.05)
    assert len({run.network.nodes[node].tally.lost for node in nodes}) > 2


def test_another_stacks_broadcast_lasts_its_wake_interval():
    run = Run(around_a_sink(50), duty_cycle=0.01, wake_s=0.125)
    run.until(3600)
    spent_s, frames = run.network.seconds(0), run.network.nodes[0].tally.frames
    assert spent_s["transmit"] / frames == pytest.approx(0.125, rel=0.02)
    assert spent_s["listen"] == pytest.approx(36, rel=0.01)


def test_the_sleeping_link_takes_no_other_stacks_settings():
    with pytest.raises(InputError, match="its own schedule"):
        Settings(sleeps=True, duty_cycle=0.01)
