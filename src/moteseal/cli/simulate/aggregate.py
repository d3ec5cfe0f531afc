"""`moteseal simulate aggregate`."""

import json
from dataclasses import asdict, replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from moteseal.cli.shared import table_options
from moteseal.cli.shared.printing import AsJson, print_note
from moteseal.cli.shared.table_options import TableOptions
from moteseal.cli.simulate.command import read_topology
from moteseal.errors import InputError
from moteseal.support.plain_text import aligned, print_text

if TYPE_CHECKING:
    from moteseal.simulate.aggregate import Outcome

_WAYS = {
    "aggregated": "Aggregated",
    "singly": "Each sent singly",
    "signed": "Each signed",
    "batched": "Signed in batches",
}


def aggregate(
    readings: Annotated[Path, Option(metavar="FILE", help="A table of readings.")],
    out: Annotated[Path, Option(metavar="DIR", help="For readings.csv.")],
    resolution: Annotated[
        str | None, Option(metavar="R", help="The step of values. Default: the file's last digit.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="ROWS", min=1, help="Take only the first rows.")
    ] = None,
    positions: Annotated[
        Path | None, Option(metavar="FILE", help="A table of node, x and y. Default: a grid.")
    ] = None,
    range_m: Annotated[
        float | None, Option("--range", metavar="METRES", help="How far a radio reaches.")
    ] = None,
    mote: Annotated[str, Option(help="micaz, telosb, nrf51822 or nrf52832.")] = "micaz",
    battery: Annotated[
        float, Option(metavar="JOULES", help="Each node's energy, by which parents are chosen.")
    ] = 27_000.0,
    period: Annotated[
        float | None, Option(metavar="SECONDS", help="A round's length. Default: the file's pace.")
    ] = None,
    always_on: Annotated[
        bool, Option("--always-on", help="Radios listen all the time. Default: they sleep.")
    ] = False,
    pcap: Annotated[
        Path | None, Option(metavar="FILE", help="Write the frames to a new file, for Wireshark.")
    ] = None,
    loss: Annotated[float, Option(metavar="P", help="The chance of loss, at each hop.")] = 0.0,
    duplicates: Annotated[
        float, Option(metavar="P", help="The chance that a frame is sent twice.")
    ] = 0.0,
    reorder: Annotated[
        float, Option(metavar="P", help="The chance that a message arrives after later ones.")
    ] = 0.0,
    drift: Annotated[
        float, Option(metavar="PPM", help="Each node's clock is this fast or this slow.")
    ] = 0.0,
    outage: Annotated[
        float, Option(metavar="SECONDS", help="The station is down for this long, once.")
    ] = 0.0,
    reboots: Annotated[int, Option(metavar="N", help="Reboots, of random nodes and times.")] = 0,
    dead_relays: Annotated[
        int, Option(metavar="N", help="The busiest relays die for good, half-way through.")
    ] = 0,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    as_json: AsJson = False,
    columns: table_options.Columns = None,
    missing: table_options.Missing = None,
    separator: table_options.Separator = None,
    encoding: table_options.Encoding = None,
    sheet: table_options.Sheet = None,
    decimal: table_options.DecimalMark = None,
    date_order: table_options.DateOrder = None,
    time_unit: table_options.TimeUnit = None,
    ignore: table_options.Ignore = None,
    positions_columns: table_options.Columns = None,
    positions_missing: table_options.Missing = None,
    positions_separator: table_options.Separator = None,
    positions_encoding: table_options.Encoding = None,
    positions_sheet: table_options.Sheet = None,
    positions_decimal: table_options.DecimalMark = None,
) -> None:
    """Collect a file's readings by concealed aggregation, and give the bytes and energy."""
    from moteseal.mesh.pcap import Capture
    from moteseal.native import lib
    from moteseal.simulate.aggregate import Scenario, output, simulate
    from moteseal.simulate.aggregate.scenario import MOST_SAMPLES_PER_S, MOST_SLEEPERS
    from moteseal.simulate.energy import find_mote
    from moteseal.simulate.topology import square_grid
    from moteseal.support.files import PUBLIC_MODE, new_files
    from moteseal.tables.readings import read_readings

    table = TableOptions(
        columns, missing, separator, encoding, sheet, decimal, date_order, time_unit, ignore
    )
    positions_table = TableOptions(
        positions_columns,
        positions_missing,
        positions_separator,
        positions_encoding,
        positions_sheet,
        positions_decimal,
        prefix="positions_",
    )
    if positions_table.given and positions is None:
        raise InputError("--positions-columns and the other options for that file need --positions")
    output.check_folder(out, filter(None, (readings, positions)))
    data = read_readings(readings, table.hints(), table.ignore or ())
    samples = data.samples[:limit]
    if positions is None:
        layout = square_grid(list(dict.fromkeys(sample.node for sample in samples)))
        layout = layout if range_m is None else replace(layout, range_m=range_m)
    else:
        layout = read_topology(positions, range_m, positions_table)
    scenario = Scenario(
        samples,
        layout,
        resolution=_number(resolution),
        mote=find_mote(mote),
        battery_j=battery,
        period_s=period,
        always_on=always_on,
        loss=loss,
        duplicates=duplicates,
        reorder=reorder,
        drift_ppm=drift,
        outage_s=outage,
        reboots=reboots,
        dead_relays=dead_relays,
        seed=seed,
    )
    if pcap is None:
        outcome = simulate(scenario)
    else:
        with new_files({pcap: PUBLIC_MODE}) as drafts, Capture(drafts[pcap]) as capture:
            outcome = simulate(scenario, capture.add)
    output.save(out, outcome.samples)

    for note in (*data.notes, *outcome.notes):
        print_note(f"{readings}: {note}")
    if outcome.link != "sleeping" and not always_on:
        print_note(
            f"the sleeping link serves {MOST_SLEEPERS} nodes and {MOST_SAMPLES_PER_S} samples a "
            "second for each sink, so these radios always listen"
        )
    if cut_off := outcome.nodes - outcome.reachable:
        print_note(
            f"at a range of {layout.range_m:g} m, {cut_off} of {outcome.nodes} nodes have no path "
            f"to the station within {lib.MOTESEAL_DEPTH_MAX} hops"
        )
    origin = "generated grid" if positions is None else str(positions)
    if as_json:
        setting = {"simulated": True, "mote": mote, "seed": seed, "layout": origin}
        print(json.dumps({**setting, "range_m": layout.range_m, **_figures(outcome)}, indent=2))
    else:
        print(f"Simulated: concealed aggregation on p256, {mote}, seed {seed}")
        places = f"{origin}, range {layout.range_m:g} m"
        print_text(_summary(outcome, places, out / output.READINGS))


def _number(text: str | None) -> Decimal | None:
    try:
        return None if text is None else Decimal(text)
    except InvalidOperation:
        raise InputError(f"--resolution must be a number above 0, not {text!r}") from None


def _figures(outcome: "Outcome") -> dict[str, object]:
    figures = asdict(replace(outcome, samples=[]))
    del figures["samples"], figures["notes"]
    return {**figures, "resolutions": {n: float(r) for n, r in outcome.resolutions.items()}}


def _summary(outcome: "Outcome", places: str, path: Path) -> str:
    events = (f"{name.replace('_', ' ')} {count:,}" for name, count in outcome.events.items())
    facts = {
        "Layout": places,
        "Network": f"{outcome.nodes:,} nodes, {outcome.clusters:,} clusters, "
        f"{outcome.rounds:,} rounds of {outcome.period_s:,g} s",
        "Resolutions": ", ".join(f"{name} {step:f}" for name, step in outcome.resolutions.items()),
        "Events": ", ".join(events),
        "Recovered": f"{outcome.recovered:,} of {outcome.values:,} values, {outcome.wrong:,} wrong",
        "Missing": f"{outcome.unsampled:,} never sampled, {outcome.lost:,} lost, "
        f"{outcome.lost_unnoticed:,} of those outside the station's gaps",
        "Duty cycle": f"{outcome.duty_cycle:.2%}, on the {outcome.link} link",
        "Written to": str(path),
    }
    costs = [["Simulated", "Values", "Frames", "Bytes on air", "Energy, J", "Busiest, J"]]
    for field, title in _WAYS.items():
        cost = getattr(outcome, field)
        counts = (f"{count:,}" for count in (cost.values, cost.frames, cost.bytes_on_air))
        costs.append([title, *counts, f"{cost.energy_j:,.3f}", f"{cost.busiest_node_j:,.3f}"])
    lines = [*aligned(list(facts.items()), text_columns=2), "", *aligned(costs, text_columns=1)]
    return "\n".join(lines)
