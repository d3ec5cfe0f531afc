"""A user's key file, and the counters with which the key signs."""

import hashlib
import json
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from moteseal.command import wire
from moteseal.command.counters import take_counter
from moteseal.command.key_file import encrypt_key, load_user_key
from moteseal.command.signing import sign_command
from moteseal.command.terms import UNLIMITED, Limits, Target
from moteseal.errors import InputError

PHRASE = b"test only"
GOLDEN = bytes.fromhex(
    "6d6f74657365616c2075736572206b65790a 01 0e a6122261e258044c7a14f029a3c549f8"
    "013f407b8d329ba8f036b1d9 7fe2250dbacc53ef83a6 0001 7dfa4618"
    "8e3f00d3046b0ba29df5f7e1741a49734c9a1d011a659d4b9aac4ca8f5a78d64"
    "977d04e066f07f79b908a01ca046e75662821d6cecf4e3d3db7ea1d7fdaef621"
    "cfaec3b2d32cfcec388c6220d5979283"
)
SECRET = bytes.fromhex("af0bff3a8fad3faa4b2bc91435ebb6360cc92f08fdb1c5278a287e533ada11fe")
VERSION, COST = 18, 19


@pytest.fixture
def load(tmp_path):
    def from_bytes(content, passphrase=PHRASE):
        (tmp_path / "key").write_bytes(content)
        return load_user_key(tmp_path / "key", passphrase)

    return from_bytes


def changed(offset, value):
    return GOLDEN[:offset] + bytes([value]) + GOLDEN[offset + 1 :]


def never_asked():
    pytest.fail("the passphrase was asked for")


def test_a_key_file_of_version_1(load):
    key = load(GOLDEN)
    assert (key.signer, key.secret) == (GOLDEN[48:96], SECRET)
    assert (key.limits, key.authority, key.network_id) == (UNLIMITED, None, GOLDEN[48:58])


def test_a_key_file_of_version_2(load):
    golden = Path(__file__).with_name("user_2.key").read_bytes()
    key = load(golden)
    assert (key.secret, key.limits, key.scope_name) == (SECRET, Limits(2, Target(7)), "pump")
    assert (key.authority, key.right_names) == (b"DER", {"general": 0, "valve": 1})
    with pytest.raises(InputError, match="was altered"):
        load(golden.replace(b'"rights":2', b'"rights":3'))


@pytest.mark.usefixtures("full_stretching")
def test_new_files_follow_the_documented_format_with_fresh_salts(load):
    first, second = encrypt_key(load(GOLDEN), PHRASE), encrypt_key(load(GOLDEN), PHRASE, cost=14)
    assert first[:20] == b"moteseal user key\n\2\x11"
    key = hashlib.scrypt(PHRASE, salt=first[20:36], n=2**17, r=8, p=1, maxmem=2**28, dklen=32)
    assert AESGCM(key).decrypt(first[36:48], first[-48:], first[:-48]) == SECRET
    assert int.from_bytes(first[96:100]) == len(first) - 148
    assert json.loads(first[100:-48])["rights"] == 0xFFFF
    assert first[20:36] != second[20:36]
    assert first[36:48] != second[36:48]


@pytest.mark.parametrize("phrase", [b"", None, b"test onlY", b"test only "])
def test_wrong_passphrases(load, phrase):
    with pytest.raises(InputError, match="key: the passphrase is wrong"):
        load(GOLDEN, phrase)


@pytest.mark.parametrize("offset", [COST, 20, 35, 36, 47, 48, 57, 59, 60, 63, 64, 95, 96, 143])
def test_every_field_is_authenticated(load, offset):
    with pytest.raises(InputError, match="was altered"):
        load(changed(offset, GOLDEN[offset] ^ 1))


def test_malformed_files_cost_no_prompt_and_no_work(load):
    cases = [(GOLDEN[:size], "not a user's key|damaged") for size in range(len(GOLDEN))]
    cases += [(changed(COST, cost), "cost is from") for cost in (*range(14), *range(19, 256))]
    cases += [
        (GOLDEN + b"\n", "damaged"),
        (changed(0, 0), "not a user's key"),
        (changed(VERSION, 0), "damaged"),
        (changed(VERSION, 2), "damaged"),
        (changed(VERSION, 3) + bytes(99), "version 3.*upgrade moteseal"),
        (bytes(5_000_000), "larger than"),
    ]
    for content, cause in cases:
        with pytest.raises(InputError, match=cause):
            load(content, never_asked)


def test_counters_rise_although_the_clock_stands_or_falls_or_the_state_is_lost(tmp_path, set_day):
    state, now = tmp_path / "new" / "state", set_day(0)
    assert [take_counter(b"net", 1, state) for _ in range(2)] == [now, now + 1]
    assert take_counter(b"net", 2, state) == take_counter(b"other", 1, state) == now
    set_day(-9)
    assert take_counter(b"net", 1, state) == now + 2
    state.unlink()
    assert set_day(1) == take_counter(b"net", 1, state)


def test_processes_share_no_counter(tmp_path):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        counters = list(pool.map(take_counter, [b"net"] * 60, [1] * 60, [tmp_path / "state"] * 60))
    assert len(set(counters)) == 60


def test_a_state_of_version_1_whose_counter_runs_out(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state")) as database:
        database.executescript(
            "CREATE TABLE command_state_version (version_num VARCHAR(32) PRIMARY KEY);"
            "INSERT INTO command_state_version VALUES ('1');"
            "CREATE TABLE counters (network BLOB, signer INTEGER, counter BIGINT NOT NULL,"
            " PRIMARY KEY (network, signer));"
            "INSERT INTO counters VALUES (x'ab', 1, 4294967294);"
        )
    assert take_counter(b"\xab", 1, tmp_path / "state") == 2**32 - 1
    with pytest.raises(InputError, match="run out"):
        take_counter(b"\xab", 1, tmp_path / "state")
    with closing(sqlite3.connect(tmp_path / "state")) as database:
        database.executescript("UPDATE command_state_version SET version_num = '2'")
    with pytest.raises(InputError, match=r"version 2.*upgrade moteseal"):
        take_counter(b"\xab", 2, tmp_path / "state")


def test_no_command_outlasts_its_key(fleet, tmp_path, set_day):
    now, key, state = set_day(0), fleet.users.issue("alice", days=2), tmp_path / "state"
    assert wire.parse(sign_command(key, b"", state=state)).expiry == now + 300
    assert wire.parse(sign_command(key, b"", lifetime=10**12, state=state)).expiry == set_day(2)
    with pytest.raises(InputError, match="the key expired on"):
        sign_command(key, b"", state=state)
