"""What a recovery does to a fleet, its site and its backups."""

from pathlib import Path

import pytest

from moteseal.certificates.revoked_serials import RevokedSerials
from moteseal.errors import InputError
from moteseal.mesh.site import load_site
from moteseal.mesh.statements import WITNESS_SERIALS
from moteseal.wire.storage_images import joined
from support.backups import back_up, restored
from support.members import HEAT

SITE = Path("site.json")


def secrets_of(site):
    return {site.network_key, site.witness.key.scalar, *site.node_keys.values()}


def test_every_key_changes_and_no_site_has_a_root_key(fleet):
    fleet.aggregation.set_channels([HEAT])
    fleet.add("stolen")
    old, exported = fleet.aggregation.export_site(SITE), fleet.provision("mote")
    first = fleet.aggregation.recover(SITE, ["stolen"])
    second = fleet.aggregation.recover(SITE)
    assert load_site(SITE) == second == fleet.aggregation.site()
    assert len(secrets_of(old) | secrets_of(first) | secrets_of(second)) == 4 + 3 + 3
    assert second.edition.grants.keys() == {1}
    assert exported.membership.root_key.hex() not in SITE.read_text()
    revoked = RevokedSerials.of(fleet.crl())
    ended = [WITNESS_SERIALS[site.edition_number] in revoked for site in (old, first, second)]
    assert ended == [True, True, False]
    later = fleet.provision("mote")
    assert later.membership.node_key == later.provisioning.station_key == second.node_keys[1]
    assert later.membership.network_key == second.network_key
    assert joined(second, exported.storage_image(), 0)[0] == exported.storage_image()


def test_a_refused_recovery_changes_nothing(fleet, set_day):
    SITE.write_text("a key")
    with pytest.raises(InputError, match="not an intact file"):
        fleet.aggregation.recover(SITE, ["mote"])
    SITE.unlink()
    set_day(100 * 366)
    with pytest.raises(InputError, match="check the clock"):
        fleet.aggregation.recover(SITE, ["mote"])
    set_day(0)
    assert fleet.aggregation.site().edition is None
    assert not fleet.find("mote").revoked_at


@pytest.mark.parametrize("evidence", ["site", "crl", None])
def test_a_restored_fleet_does_not_go_back_to_the_stolen_keys(fleet, another_machine, evidence):
    stolen = fleet.aggregation.export_site(SITE)
    back_up(fleet.directory, Path("backup"))
    recovered = fleet.aggregation.recover(SITE)
    another_machine()
    known = {"site": {"site": SITE}, "crl": {"crl": Path("fleet/crl.pem")}, None: {}}[evidence]
    with restored(Path("backup"), Path("again"), **known) as again:
        if evidence is None:
            with pytest.raises(InputError, match="fleet restore --help"):
                again.aggregation.export_site(SITE)
            return
        site = again.aggregation.site()
    assert not secrets_of(site) & secrets_of(stolen)
    assert site.edition_number >= recovered.edition_number
    assert evidence != "site" or secrets_of(site) == secrets_of(recovered)


def test_the_site_may_lie_in_the_fleets_own_folder(fleet):
    fleet.aggregation.export_site(fleet.directory / SITE)
    assert fleet.aggregation.recover(fleet.directory / SITE) == load_site(fleet.directory / SITE)
