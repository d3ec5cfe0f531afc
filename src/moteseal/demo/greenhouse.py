"""Made-up readings for a demo without a file: motes in a greenhouse."""

import math
import random
from datetime import UTC, datetime
from decimal import Decimal

from moteseal.aggregate import Channel
from moteseal.tables.readings import INTERVAL, Readings, Sample

CHANNELS = (
    Channel("temperature", "Cel", Decimal(-40), Decimal(85), Decimal("0.01")),
    Channel("humidity", "%RH", Decimal(0), Decimal(100), Decimal("0.1")),
)

PLACES = {
    "door": (0, 0),
    "office": (-1, 1),
    "boiler": (-1, -1),
    "tank": (-2, -2),
    "aisle": (1, 0),
    "seedlings": (2, 1),
    "tomatoes": (3, 2),
    "peppers": (2, 2),
    "bench": (2, -1),
    "herbs": (3, -1),
    "vent": (4, -2),
    "roof": (4, 0),
}
"""Of a larger one, in steps of a grid."""

_ROUNDS = 4
_ROUNDS_OF_A_DAY = 300
_MOTES = {"door": (18.5, 52.0), "bench": (23.0, 68.0), "roof": (27.5, 45.0)}  # °C, % humidity


def generate_readings() -> Readings:
    """Of three motes, up to now."""
    noise = random.Random()
    now = datetime.now(UTC).replace(microsecond=0)
    samples = []
    for round_ in range(_ROUNDS):
        time = now - (_ROUNDS - 1 - round_) * INTERVAL
        for node, (temperature, humidity) in _MOTES.items():
            warming = 0.05 * round_ + noise.gauss(0, 0.03)
            values = {
                "temperature": Decimal(f"{temperature + warming:.2f}"),
                "humidity": Decimal(f"{humidity - 3 * warming:.1f}"),
            }
            samples.append(Sample(node, time, values))
    return Readings(samples, notes=["no --readings, so these are made up: motes in a greenhouse"])


def generate_day() -> list[Sample]:
    """Of every mote in `PLACES`. Its end meets its start, so that it can be repeated."""
    noise, now, samples = random.Random(), datetime.now(UTC), []
    for at, node in enumerate(PLACES):
        for round_ in range(_ROUNDS_OF_A_DAY):
            warmth = 4 * math.sin(math.tau * round_ / _ROUNDS_OF_A_DAY + at / 3) + at / 2
            values = {
                "temperature": Decimal(f"{20 + warmth + noise.gauss(0, 0.08):.2f}"),
                "humidity": Decimal(f"{65 - 3 * warmth + noise.gauss(0, 0.4):.1f}"),
            }
            samples.append(Sample(node, now, values))
    return samples
