"""The power fails within each write and erase of a node that fills and drains its spill."""

import pytest

from support.mesh_runs import Run, assert_gaps_show, line

pytestmark = pytest.mark.host_c

EEPROM = {"storage_size": 1968 + 30 * 20}
FLASH = {"page_size": 256, "storage_size": 16 * 256}


def outages(storage, cut, rounds):
    """The ring wraps in the second. Also gives the rows that were only in RAM at the cut."""
    run, in_ram = Run(line(1), spool=False, seed=cut, **storage).feed(rounds), []
    node, switch_on = run.network.nodes[0], run.network.switch_on

    def note_ram(index):
        if index == 0 and run.network.stops:
            taken = run.network.taken_at_s(0)
            in_ram.extend(taken[max(0, len(taken) - node.mote.backlog.in_ram - 1) :])
        switch_on(index)

    run.network.switch_on = note_ram
    run.until(40)
    node.writes, node.writes_to_cut = 0, cut
    for stop_s, start_s in (40, 520), (900, 1350):
        run.at(stop_s, run.base.stop)
        run.at(start_s, run.base.start)
    run.until(3000)
    return run, in_ram


@pytest.mark.parametrize("storage", [EEPROM, FLASH], ids=["eeprom", "flash"])
def test_no_cut_loses_a_spilled_sample_or_gives_a_wrong_one(storage):
    whole, _ = outages(storage, 0, 44)
    whole.assert_all_stored()
    assert whole.network.nodes[0].writes > 150
    for cut in range(1, whole.network.nodes[0].writes + 1):
        run, in_ram = outages(storage, cut, 44)
        if run.network.stops:
            missing = run.missing(dated=False)
            assert {at_s for _, at_s in missing} <= set(in_ram), cut
            assert_gaps_show(run, missing)
            assert run.held(0) == 0
