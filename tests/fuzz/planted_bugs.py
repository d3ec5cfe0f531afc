"""Each C target must find a bug that is planted in its parser. `make fuzz` runs this file."""

import shutil
from typing import NamedTuple

import pytest

from fuzz.building import LIBRARY
from fuzz.running import prepare, run


class Bug(NamedTuple):
    target: str
    file: str
    right: str
    wrong: str
    unit: str | None = None
    """The source that includes `file`."""


BUGS = (
    Bug("coap", "web/coap_message.c", " && reader->size <= reader->left", ""),
    Bug("coap", "web/coap.c", "offset >= body->size", "offset > body->size + 64"),
    Bug("http", "web/target.c", "position == 2 * MOTESEAL_NONCE_MAX", "position == 200"),
    Bug("slip", "web/link.c", "HEADER_SIZE < capacity", "HEADER_SIZE <= capacity"),
    Bug("bundle", "report/members.c", "&members.first) >= 0", "&members.first) > 0"),
    Bug("bundle", "report/members.c", "string->size > in->size", "string->size > in->size + 1"),
    Bug(
        "command",
        "command/terms.c",
        "& verb) == 0) {\n            return MOTESEAL_COMMAND_NO",
        "& verb) == 1) {\n            return MOTESEAL_COMMAND_NO",
    ),
    Bug("command", "command/attest.c", "if (at + ENTRY_SIZE > size)", "if (at > size)"),
    Bug("mote", "mote/loop.c", "body >= size ||", ""),
    Bug("mote", "collect/merge.c", "at == size &&", "at >= size &&"),
    Bug(
        "points",
        "curve/decompress.inc",
        "return point_is_on_curve_public(out);",
        "return true;",
        unit="curve/secp160r1.c",
    ),
    Bug("records", "store/record.c", "(chunk) != checksum", "(chunk) == UINT32_MAX"),
    Bug("records", "precompute/bpv_rows.c", "], check_size(table))) {", "], 0)) {"),
)


def hunt(bug, folder):
    sources = shutil.copytree(LIBRARY / "src", folder / "src")
    text = (sources / bug.file).read_text()
    (sources / bug.file).write_text(text.replace(bug.right, bug.wrong))
    command = prepare(bug.target, folder, sources / (bug.unit or bug.file))
    return run(command, folder, "-seed=1", cpu_seconds=120)


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: f"{bug.target}-{bug.file}")
def test_it_is_found(bug, tmp_path):
    outcome = hunt(bug, tmp_path)
    print(f"{outcome.runs:,} runs")
    assert list(tmp_path.glob("crash-*")), outcome.log[-2000:]
