"""An export lets a node join the mesh, on any storage and in any order of commands."""

import hashlib
import stat
import subprocess
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from moteseal.errors import InputError
from moteseal.fleet.exports import Placement, intel_hex
from moteseal.keys import SecretKey
from moteseal.wire.c_headers import c_array
from moteseal.wire.storage_images import joined
from support.command import moteseal, refusal
from support.exported_mesh import ExportedMesh
from support.members import DOOR, HEAT
from support.motes import Mote, Storage

INCLUDE = Path(__file__).parents[2] / "node" / "include"
SAMPLE = {"heat": Decimal("-3.25"), "door": Decimal(1)}
STORAGES = [(0, 4096), (512, 5120), (1024, 9216), (4096, 36864)]


@pytest.fixture
def declared(fleet):
    fleet.aggregation.set_channels([HEAT, DOOR])
    return fleet


@pytest.mark.host_c
@pytest.mark.parametrize(("page_size", "size"), STORAGES)
def test_one_image_suits_each_storage_and_any_node_can_be_the_sink(declared, page_size, size):
    declared.add("sink")
    declared.users.issue("alice")  # so that the images have a briefing
    declared.export_all(Path("all"))
    mote, sink = (Path(f"all/{name}.bin").read_bytes() for name in ("mote", "sink"))
    storage = {"page_size": page_size, "storage_size": size}
    mesh = ExportedMesh(declared.aggregation.site(), mote, sink=sink, **storage)
    assert mesh.sample([HEAT, DOOR], SAMPLE) == [SAMPLE]
    mesh.network.switch_on(0)
    assert mesh.sample([HEAT, DOOR], SAMPLE) == [SAMPLE] * 2
    assert mesh.base.faults == []


@pytest.mark.host_c
def test_small_pages_need_their_size(declared):
    declared.export_identity("mote", Path("mote.bin"), placement=Placement(256))
    mesh = ExportedMesh(declared.aggregation.site(), Path("mote.bin").read_bytes(), page_size=256)
    assert mesh.sample([HEAT, DOOR], SAMPLE) == [SAMPLE]
    with pytest.raises(InputError, match="page size"):
        Placement(-4)


@pytest.mark.host_c
@pytest.mark.parametrize("mesh", [None, True])
@pytest.mark.parametrize(("page_size", "size"), STORAGES[:2])
def test_a_site_completes_an_export_from_before_the_channels(fleet, mesh, page_size, size):
    identity = fleet.provision("mote", mesh=mesh)
    assert (identity.storage_image() == identity.image()) == (not mesh)
    used = Mote(Storage(size, page_size, identity.storage_image())).start()
    used.sign()
    fleet.aggregation.set_channels([HEAT, DOOR])
    fleet.aggregation.set_period(timedelta(seconds=1))
    site = fleet.aggregation.site()
    storage, membership = joined(site, bytes(used.storage.cells), page_size)
    exported = fleet.provision("mote").membership
    assert membership == replace(exported, root_key=membership.root_key)
    assert (membership.root_key == exported.root_key) == bool(mesh)  # which no site has
    assert joined(site, storage, page_size) == (storage, membership)
    run = ExportedMesh(site, storage, page_size=page_size, storage_size=size)
    assert run.sample([HEAT, DOOR], SAMPLE) == [SAMPLE]
    assert run.base.readings[0].time is not None


def test_a_storage_that_does_not_match_the_site(declared):
    site, old = declared.aggregation.site(), declared.provision("mote").storage_image()
    declared.add("late")
    with pytest.raises(InputError, match=r"no node named late.*export-site"):
        joined(site, declared.provision("late").storage_image(), 0)
    declared.revoke("mote")
    with pytest.raises(InputError, match="mote is revoked"):
        joined(declared.aggregation.site(), old, 0)
    declared.rekey("mote")
    with pytest.raises(InputError, match="another key for mote"):
        joined(declared.aggregation.site(), old, 0)


def test_the_headers_compile_to_the_same_bytes(declared):
    declared.aggregation.export_table(Path("station.h"), 2)
    identity = declared.export_identity("mote", Path("node.h"))
    Path("show.c").write_text(
        '#include <stdio.h>\n#include "node.h"\n#include "station.h"\nint main(void) {\n'
        "fwrite(moteseal_station_table, 1, sizeof moteseal_station_table, stdout);\n"
        "fwrite(moteseal_membership, 1, sizeof moteseal_membership, stdout); }\n"
    )
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", f"-I{INCLUDE}", "show.c"], check=True)
    own = replace(declared.aggregation.site().membership(1), root_key=identity.membership.root_key)
    expected = declared.aggregation.table(2) + own.image()
    assert subprocess.check_output(["./a.out"]) == expected
    assert repr(identity.membership.node_key) not in repr(identity) + repr(identity.membership)


def test_a_node_that_keeps_its_own_secret_gets_its_membership_with_its_provisioning(declared):
    declared.add("guest", SecretKey.generate().public_key)
    declared.export_certificates(Path("public"))
    declared.network.export_provisioning("guest", Path("guest.h"))
    membership = declared.aggregation.site().membership(2)
    rows = c_array("moteseal_membership[]", membership.image()[:-20]).splitlines()[:-2]
    assert len(rows) > 8
    assert "\n".join(rows) in Path("guest.h").read_text()  # the root key follows
    (published,) = Path("public/channels").iterdir()
    assert hashlib.sha256(published.read_bytes()).digest()[:16] == membership.image()[44:60]


def test_intel_hex_at_an_address(declared):
    image = bytes(range(255)) * 600
    Path("image.hex").write_text(intel_hex(image, 0x7FF00))
    subprocess.run(["objcopy", "-Iihex", "-Obinary", "image.hex", "image.bin"], check=True)
    assert Path("image.bin").read_bytes() == image
    moteseal("fleet", "export", "mote", "--out", "mote.hex", "--address", "0x3e000")
    assert Path("mote.hex").read_text().startswith(":020000040003F7\n:10E00000")
    with pytest.raises(InputError, match="only Intel HEX"):
        declared.export_identity("mote", Path("mote.bin"), placement=Placement(address=512))


def test_exporting_all(fleet):
    fleet.add_all([("b.1", None), ("lost", None), ("guest", SecretKey.generate().public_key)])
    fleet.revoke("lost")
    notes = moteseal("fleet", "export", "--all", "--out", "all", "--format", "hex").stderr
    assert "only their public keys: guest\n" in notes
    assert "can join no mesh" in notes
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path("all").iterdir()}
    assert modes == {"mote.hex": 0o600, "b.1.hex": 0o600}
    Path("all/mote.hex").unlink()
    with pytest.raises(InputError, match=r"b\.1\.hex already exists"):
        fleet.export_all(Path("all"), "hex")
    assert [node.exports for node in fleet.nodes()] == [1, 1, 0, 0]
    assert "either" in refusal("fleet", "export", "mote", "--all", "--out", "more")
