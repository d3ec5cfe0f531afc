"""Which of the library's files each feature needs, once the linker drops unused functions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from moteseal.boards.cache import SOURCES
from moteseal.errors import InputError
from moteseal.keys import Suite

HEADERS = SOURCES / "node" / "include"
LIBRARY = SOURCES / "node" / "src"

_NEVER_EXPORTED = "paper_"  # the unsafe modes, which only reproduce the papers' results
_INCLUDE = re.compile(r'(?m)^#include "(.+?)"')


@dataclass(frozen=True)
class Feature:
    """Names are separated by spaces and have no suffix. {curve} stands for the suite's."""

    headers: str  # under node/include/moteseal
    sources: str  # patterns under node/src; each brings its kernels
    weak_sources: str = ""  # more that it calls under MOTESEAL_INSECURE


_NODE = Feature(
    "node stack wipe",
    "base/tags base/wipe base/word hash/drbg hash/hmac hash/sha256* hash/generated/sha256_constants"
    " store/blocks store/checksum store/counter store/identity store/map store/node"
    " store/random store/record",
)
_FIELD = "field/divide field/divsteps field/limbs field/modular"
_P256 = f"{_FIELD} curve/p256"
_CURVE = f"{_FIELD} */{{curve}} hash/xmd"
_REPORTS = f"{_CURVE} report/cbor report/compact report/report report/scheme report/senml"

FEATURES = {
    "signatures": Feature("{curve}", _CURVE),
    "reports": Feature("report compact", _REPORTS),
    "coupons": Feature(
        "report compact pool vault flash harvest",
        f"{_REPORTS} base/seal field/divide_in_parts hash/kdf precompute/harvest precompute/pool*"
        " store/at45db store/m25p80 store/spi store/vault*",
    ),
    "bpv": Feature(
        "bpv flash",
        f"{_P256} {_CURVE} precompute/bpv* store/at45db store/checksum_fast store/m25p80 store/spi",
    ),
    "commands": Feature("command", f"{_P256} command/*"),
    "mesh": Feature(
        "mote udp",
        f"{_P256} {_REPORTS} collect/* command/* hash/aes* hash/cmac* mesh/* mote/* report/batch"
        " store/grant store/membership",
    ),
    "web": Feature("web coap http link backlog", "web/*"),
    "bundles": Feature(
        "bundle",
        f"{_FIELD} pairing/bls12_381 report/bundle report/cbor report/members",
        "pairing/bn158 binary/ss353",
    ),
}


@dataclass(frozen=True)
class Selection:
    headers: Sequence[str]  # for the application to include
    files: Sequence[Path]


def select(features: Iterable[str], suite: Suite, kernels: str | None) -> Selection:
    """`kernels` is how the names of a processor's assembly files end."""
    chosen = [_NODE, *map(_find_feature, features)]

    def expand(lists: Iterable[str]) -> list[str]:
        return sorted(set(" ".join(lists).format(curve=suite.curve.replace("-", "_")).split()))

    headers = [f"moteseal/{name}.h" for name in expand(feature.headers for feature in chosen)]
    patterns = expand(feature.sources for feature in chosen)
    if not suite.safe:
        patterns += expand(feature.weak_sources for feature in chosen)
    sources = [path for pattern in patterns for path in LIBRARY.glob(f"{pattern}.c")]
    sources = [path for path in sources if not path.name.startswith(_NEVER_EXPORTED)]
    if kernels:
        stems = tuple(f"{source.stem}_" for source in sources)
        assembly = LIBRARY.glob(f"*/generated/*_{kernels}.S")
        sources += [path for path in assembly if path.name.startswith(stems)]
    return Selection(headers, _with_includes([*sources, *(HEADERS / name for name in headers)]))


def _find_feature(name: str) -> Feature:
    if name not in FEATURES:
        raise InputError(f"unknown feature {name!r}; choose from {', '.join(FEATURES)}")
    return FEATURES[name]


def _with_includes(files: Iterable[Path]) -> list[Path]:
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        if (path := waiting.pop().resolve()) not in found:
            found.add(path)
            for name in _INCLUDE.findall(path.read_text("utf-8")):
                waiting.append((HEADERS if name.startswith("moteseal/") else path.parent) / name)
    return sorted(found)
