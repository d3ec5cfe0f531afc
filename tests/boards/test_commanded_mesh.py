"""An operator's commands, through a real gateway and station, to motes three hops deep.

With MOTESEAL_SOAK set the motes are emulated ATmega128s, and there are 40 users.
"""

import json
import os
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

import pytest

from support.command import moteseal, running
from support.nodes import PATIENCE

BOARD, USERS = ("atmega128", 40) if os.environ.get("MOTESEAL_SOAK") else ("native", 1)
NAMES = ["door", "bench", "roof"]


@pytest.fixture
def mesh(tmp_path, monkeypatch):
    """Gives the gateway's URL, and the lines that the motes' emulator has printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOTESEAL_KEY_PASSPHRASE", "correct horse")
    moteseal("fleet", "init")
    for name in NAMES:
        moteseal("fleet", "add", name)
    moteseal("fleet", "channels", "heat:0:50:1")
    moteseal("fleet", "period", 1 if BOARD == "native" else 5)
    moteseal("fleet", "export", "--all", "--out", "motes")
    moteseal("fleet", "export-site", "--out", "site.json")
    moteseal("fleet", "export-certs", "--out", "public")
    Path("places.csv").write_text("node,x,y\ndoor,0,0\nbench,10,0\nroof,20,0\n")
    with ExitStack() as stack:
        ports = "--database", "station.db", "--coap-port", 0, "--http-port", 0
        station = stack.enter_context(running("station", "--site", "site.json", *ports))
        options = "--site", "site.json", "--station", station.stdout.readline().strip()
        options += "--positions", "places.csv", "--range", 10, "--fleet", "fleet", "--board", BOARD
        cluster = stack.enter_context(
            running("cluster", *(f"motes/{name}.bin" for name in NAMES), *options)
        )
        url, notes = cluster.stdout.readline().strip(), []
        assert url, cluster.stderr.read()
        reader = threading.Thread(target=lambda: notes.extend(cluster.stderr))
        reader.start()
        stack.callback(reader.join)
        stack.callback(cluster.kill)
        yield url, notes, cluster.stdin


@pytest.mark.emulated
def test_users_get_proof_of_what_the_motes_did_before_and_after_a_recovery(mesh):
    url, notes, samples = mesh

    def send(key, *words, status=0):
        options = "--key", key, "--to", url, "--keys", "public", "--timeout", 5 * PATIENCE, "--json"
        told = moteseal("command", "send", *words, *options, status=status)
        return {standing: names for standing, names in json.loads(told.stdout).items() if names}

    began = time.monotonic()
    for user in range(USERS):
        moteseal("user", "issue", f"u{user}", "--out", f"u{user}")
        node = NAMES[-1 - user % 3]
        assert send(f"u{user}", f"from {user}", "--node", node) == {"acted": [node]}
    print(f"{USERS} users took {time.monotonic() - began:.0f} s")

    moteseal("user", "issue", "guest", "--node", "roof", "--right", "lights", "--out", "guest")
    assert send("guest", "on") == {"acted": ["roof"]}
    assert send("guest", "on", "--node", "bench", status=1) == {"refused": ["bench"]}
    assert send("guest", "on", "--right", 0, status=1) == {"refused": ["roof"]}

    payload = Random(1).randbytes(500).hex()
    Path("long").write_text(payload)
    assert send("u0", "--file", "long", "--node", "roof") == {"acted": ["roof"]}

    print("door heat=1", file=samples, flush=True)  # whose status begins the change
    recover = "--site", "site.json", "--database", "station.db", "--wait", 10 * PATIENCE
    assert moteseal("fleet", "recover", *recover).stdout == "Confirmed: 3 of 3.\n"
    moteseal("fleet", "export-certs", "--out", "public")
    assert send("u0", "all") == {"acted": sorted(NAMES)}

    obeyed = [note.removeprefix("moteseal: ") for note in notes if " obeys " in note]
    of_roof = "".join(note.split("'")[1] for note in obeyed if note.startswith("roof"))
    assert of_roof.endswith(f"from {3 * ((USERS - 1) // 3)}on{payload}all")
    assert sum("'from " in note for note in obeyed) == USERS
