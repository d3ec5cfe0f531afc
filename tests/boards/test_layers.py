"""Includes in the C library point down."""

import posixpath
import re
from pathlib import Path, PurePosixPath

import pytest

ROOT = Path(__file__).parents[2]

# From the bottom: the folders of node/src, each with the public headers that it implements.
# Folders on one level know nothing of each other.
LEVELS = [
    {"base": "board scheme stack status wipe"},
    {"hash": "bls cmac drbg hmac kdf sha256"},
    {"field": ""},
    {"curve": "p256 secp160k1 secp160r1 tws160"},
    {"binary": "sect163k1 ss353", "pairing": "bls12_381 bn158"},
    {"sign": "agreement baselines coupon ibs"},
    {"store": "flash node vault"},
    {"precompute": "bpv harvest pool"},
    {"mesh": "mesh"},
    {
        "collect": "collect",
        "report": "bundle compact report",
        "command": "command paper_modes",
        "aggregate": "paper_aggregate",
    },
    {"mote": "mote radio udp"},
    {"web": "backlog coap http link web"},
]
LEVEL = {folder: number for number, level in enumerate(LEVELS) for folder in level}
OWNER = {
    header: folder
    for level in LEVELS
    for folder, headers in level.items()
    for header in headers.split()
}

# A curve's own file, and the lists that curves share, put together the schemes that it offers.
ASSEMBLES_A_CURVE = re.compile(r"src/(curve|binary|pairing)/(\w+\.c|\w+_curve\.inc|schemes\.inc)")
SCHEMES = {"sign", "precompute"}
# pool.h also declares the calls that sign a report from a pool, which report/ implements.
SIGNS_FROM_A_POOL = ("include/moteseal/pool.h", "report")


def folder_of(path):
    """`path` is relative to node/. None for a file outside the library."""
    match PurePosixPath(path).parts:
        case "include", "moteseal", header:
            return OWNER[header.removesuffix(".h")]
        case "src", folder, *_:
            return folder
    return None


def is_allowed(path, name):
    start = "include" if name.startswith("moteseal/") else posixpath.dirname(path)
    target = posixpath.normpath(f"{start}/{name}")
    own, other = folder_of(path), folder_of(target)
    if other is None or (path.startswith("include/") and not target.startswith("include/")):
        return False
    if ASSEMBLES_A_CURVE.fullmatch(path) and other in SCHEMES:
        return True
    return own == other or LEVEL[other] < LEVEL[own] or (path, other) == SIGNS_FROM_A_POOL


def includes():
    node = ROOT / "node"
    for path in (*node.glob("include/moteseal/*.h"), *node.glob("src/*/**/*.*")):
        for name in re.findall(r'(?m)^\s*#\s*include "(.+?)"', path.read_text()):
            yield path.relative_to(node).as_posix(), name


def test_every_include_points_down():
    found = list(includes())
    assert {folder_of(path) for path, _ in found} == set(LEVEL)
    assert [include for include in found if not is_allowed(*include)] == []


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("src/hash/kdf.c", "../store/identity.h"),
        ("src/store/node.c", "moteseal/report.h"),
        ("src/aggregate/paper_layout.c", "../command/frame.h"),
        ("src/curve/group.inc", "../sign/nonce.inc"),
        ("src/curve/p256.c", "../report/cbor.h"),
        ("src/web/link.c", "../../../firmware/boards/port.h"),
        ("include/moteseal/web.h", "../../src/base/rom.h"),
    ],
)
def test_a_wrong_include_is_caught(path, name):
    assert not is_allowed(path, name)
