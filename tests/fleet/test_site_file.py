"""The file that carries a site to its station."""

import json
import random
import stat
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from moteseal.errors import InputError
from moteseal.keys import SecretKey
from moteseal.mesh.site import load_site
from support.members import DOOR, HEAT
from support.pki import damaged

GOLDEN = Path(__file__).with_name("site_1.json")  # It must load for ever, so never edit it.
MEMBERSHIP = bytes.fromhex(
    "0101cc3f000100020000271000db1e3f43d439e1fd597ebcd10c601efeca81a261bdfd18cbc35c059d3813db"
    "e6469edb43faf33e3aba02b2f839ca81ffffff60000001540000000000000001000000000000000000000000"
    "000000000000000000000000000000000000000000000000000000000000000000000000fcc40209e699979f"
    "26e8000100000000"
)
RECEIPT_KEY = 0x76B8D5C5BE88D56D057E6F02CE39AE7F83C51B0EE7E3E05BB8C4C489953010FC


@pytest.fixture
def path(tmp_path):
    return tmp_path / "site.json"


def test_a_file_of_version_1(path):
    site = load_site(GOLDEN)
    assert (site.names, site.node_keys.keys()) == ({1: "a", 2: "b", 3: "lost"}, {1, 2})
    assert (site.channels, site.cluster_of) == ({1: (HEAT, DOOR), 2: (DOOR,)}, {1: 1, 2: 1})
    assert site.round_at(datetime(1970, 1, 1, 1, tzinfo=UTC)) == 61
    assert site.time_of(site.first_round + 2) - site.origin == timedelta(seconds=20)
    site.save(path)
    assert load_site(path) == site
    assert site.secret.scalar.hex() not in repr(site)
    assert repr(site.node_keys[1]) not in repr(site)


def test_a_file_of_version_2():
    site = load_site(GOLDEN.with_name("site_2.json"))
    assert site.channels == {1: (HEAT, DOOR), 2: (HEAT,), **dict.fromkeys([4, 5, 6], (HEAT, DOOR))}
    assert set(site.channels_by_digest.values()) == {(HEAT, DOOR), (HEAT,), (DOOR,)}
    assert (site.cluster_of, site.revocation) == ({1: 1, 2: 1}, 1_798_282_605)
    assert site.membership(1).image()[:-20] == MEMBERSHIP  # all but the root key and checksum
    assert site.receipt_key().private_numbers().private_value == RECEIPT_KEY


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_reformat_it(path, encoding):
    text = json.dumps(json.loads(GOLDEN.read_text()), indent=2, sort_keys=True)
    path.write_text(text, encoding, newline="\r\n")
    assert load_site(path) == load_site(GOLDEN)


def test_damage_is_refused_or_harmless(path):
    chance, site, refused = random.Random(2), load_site(GOLDEN), 0
    for _ in range(300):
        path.write_bytes(damaged(GOLDEN.read_bytes(), chance))
        try:
            assert load_site(path) == site
        except InputError:
            refused += 1
    assert refused > 290


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3.*newer moteseal"),
        (lambda text: text.replace('"0.25"', '"0.5"'), "damaged"),
        (lambda text: text[:-50], "damaged"),
        (lambda _: "", "not a site file"),
        (lambda _: "[" * 100_000, "not a site file"),
    ],
)
def test_unusable_files(path, content, cause):
    path.write_text(content(GOLDEN.read_text()))
    with pytest.raises(InputError, match=rf"site\.json: .*{cause}"):
        load_site(path)


def test_only_an_export_of_the_same_site_is_replaced(path):
    site = load_site(GOLDEN)
    site.save(path)
    path.chmod(0o644)
    replace(site, cluster_of={}).save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(InputError, match="never overwritten"):
        replace(site, secret=SecretKey.generate()).save(path)
    assert load_site(path).cluster_of == {}
    path.write_text("a key")
    with pytest.raises(InputError, match="never overwritten"):
        site.save(path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["a key"]


def test_a_clock_before_the_origin():
    with pytest.raises(InputError, match="check the clock"):
        load_site(GOLDEN).round_at(datetime(1969, 12, 31, tzinfo=UTC))
