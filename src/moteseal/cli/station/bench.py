"""`moteseal station bench`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from moteseal.cli.shared.printing import AsJson, print_note, print_table

_KINDS = "aggregates", "reports"


def bench(
    nodes: Annotated[int, typer.Option(help="The size of the simulated fleet.")] = 10_000,
    readings: Annotated[int, typer.Option(help="How many to aggregate.")] = 1_000_000,
    folder: Annotated[
        Path,
        typer.Option(exists=True, file_okay=False, help="A folder on the disk to measure."),
    ] = Path(),
    database: Annotated[
        str | None,
        typer.Option(help="A new file or an empty PostgreSQL database, to fill and leave."),
    ] = None,
    mqtt: Annotated[bool, typer.Option(help="Measure through MQTT too.")] = True,
    as_json: AsJson = False,
) -> None:
    """Measure how fast one core verifies and stores readings, alone and through each door.

    It takes a few minutes. For MQTT, it runs a Mosquitto of its own.
    """
    from moteseal.bench.station.measure import measure
    from moteseal.bench.station.mosquitto import find_mosquitto

    mosquitto = find_mosquitto() if mqtt else None
    if mqtt and not mosquitto:
        print_note("MQTT is left out, since Mosquitto is not installed")
    result = measure(nodes, readings, folder, database, mosquitto)
    kept = {kind: result.late_against_early(kind) for kind in _KINDS}
    if as_json:
        document = asdict(result)
        document["late_against_early"] = kept
        for name, phase in result.phases.items():
            rates = {"per_second": phase.stored.per_second, "against_bare": phase.against_bare}
            document["phases"][name] |= rates | {"against_bare_cpu": phase.against_bare_cpu}
        print(json.dumps(document, indent=2))
        return
    print(f"{result.nodes:,} nodes, {result.readings:,} readings, one core")
    rows = [["", "stored", "a second", "bare ECDSA", "ratio", "by CPU time"]]
    for name, phase in result.phases.items():
        counts = phase.stored.count, phase.stored.per_second, phase.bare.per_second
        ratios = f"{phase.against_bare:.2f}", f"{phase.against_bare_cpu:.2f}"
        rows.append([name, *(f"{count:,.0f}" for count in counts), *ratios])
    print_table(rows, text_columns=1)
    print("Late rate against early: " + ", ".join(f"{kind} {kept[kind]:.0%}" for kind in _KINDS))
    print(f"Peak memory, with the simulated nodes: {result.peak_memory_mb:.0f} MB")
