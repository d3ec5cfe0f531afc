"""The section [weather]: what a node harvests, and with what."""

from typing import Any

from moteseal.simulate import harvest
from moteseal.simulate.harvest.supply import DRIVEN_BY
from moteseal.simulate.plan.reading.document import Document, Section
from moteseal.simulate.plan.reading.linked import read_linked
from moteseal.simulate.plan.reading.units import CAPACITANCE, LENGTH, POWER, SHARE
from moteseal.simulate.plan.scenario import Harvest
from moteseal.tables.weather import read_weather

KEYS = ("file", "source", "cell", "rotor", "wind_share", "efficiency", "capacitor")


def read_harvest(document: Document) -> Harvest:
    section = document["weather"]
    hardware = _hardware(section)
    link = section.need("file", '"weather.csv"')
    wanted = DRIVEN_BY[hardware.source]
    weather = read_linked(document, link, lambda path, hints: read_weather(path, wanted, hints))
    if weather.quantity == "power":
        section.refuse(
            ("cell", "rotor", "wind_share", "efficiency"), "has no effect on a trace of power"
        )
    return Harvest(weather, link.file().name, hardware)


def _hardware(section: Section) -> harvest.Scenario:
    given: dict[str, Any] = {}
    if source := section.get("source"):
        given["source"] = source.choice(DRIVEN_BY)
    if given.get("source") == "wind":
        section.refuse(("cell",), 'is for source = "solar"')
    else:
        section.refuse(("rotor", "wind_share"), 'is for source = "wind"')
    if cell := section.get("cell"):
        given["cell_mw"] = cell.quantity(POWER, "0 W", "100 W") * 1000
    if rotor := section.get("rotor"):
        given["rotor_cm"] = rotor.quantity(LENGTH, "0 m", "5 m") * 100
    if share := section.get("wind_share"):
        given["wind_share"] = share.quantity(SHARE, "0 %", "1000 %")
    if efficiency := section.get("efficiency"):
        given["efficiency"] = efficiency.quantity(SHARE, "0 %", "100 %")
    if capacitor := section.get("capacitor"):
        given["farads"] = capacitor.quantity(CAPACITANCE, "0.001 F", "100000 F")
    return harvest.Scenario(**given)
