"""Hourly summaries, which must not depend on when the readings were summed."""

import threading
from decimal import Decimal

import pytest
import sqlalchemy as sql

from moteseal.report import to_microseconds
from moteseal.station import schema
from moteseal.station.store import hours
from moteseal.support.database import reading, writing
from support.ingest import Farm


def summaries(farm, *selection):
    with reading(farm.engine) as connection:
        return sorted(map(tuple, connection.execute(sql.select(hours.hourly(*selection)))))


@pytest.mark.parametrize("summed_in", [(), (1,), (1, 2, 3, 61)])
def test_an_hour_has_each_reading_once(farm, summed_in):
    farm.change(origin=farm.site.origin.replace(minute=0, second=0, microsecond=0))
    worker, start = farm.worker(), to_microseconds(farm.site.origin)
    farm.join(worker)
    for farm.round, heat in {1: 4, 2: None, 3: 1, 61: 9}.items():
        values = {1: {"heat": heat and Decimal(heat), "door": None}}
        messages = [farm.aggregate((1, 2), values)]
        if farm.round == 3:
            signed = [("heat", "2.5", "Cel")]
            messages.append(farm.report(7, signed, address=1, time=farm.now()))
        worker.take(messages)
        if farm.round in summed_in:
            assert hours.sum_up(farm.engine)
            assert not hours.sum_up(farm.engine)
    first = ("n1", start, "heat", "Cel", 3, 1, 1, 1.0, 4.0, 7.5)
    second = ("n1", start + hours.HOUR, "heat", "Cel", 1, 0, 0, 9.0, 9.0, 9.0)
    assert summaries(farm, "n1", "heat") == [first, second]
    assert summaries(farm, "n1", "heat", start + 1) == [second]
    assert summaries(farm, "n1", "heat", start, start + hours.HOUR) == [first]
    assert summaries(farm, "n1", "door")[0][4:] == (0, 0, 3, None, None, 0.0)
    assert len(summaries(farm)) == 8


def test_values_whose_sum_would_overflow_do_not_stop_the_summing(farm):
    row = {"time": 0, "node": "n1", "name": "heat", "unit": "", "source": "report"}
    with writing(farm.engine) as connection:
        numbers = 1.7e308, 1.7e308, float("-inf"), 2.0
        connection.execute(schema.readings.insert(), [row | {"number": each} for each in numbers])
    assert hours.sum_up(farm.engine)
    assert summaries(farm) == [("n1", 0, "heat", "", 1, 1, 3, 2.0, 2.0, 2.0)]


def test_a_reading_that_is_committed_after_a_newer_one_is_summed(postgres_url, tmp_path):
    row = {"time": 0, "node": "n1", "name": "heat", "unit": "", "source": "report", "number": 1}
    waiting = sql.text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    with Farm(postgres_url, tmp_path / "keys") as farm:
        summing = threading.Thread(target=hours.sum_up, args=[farm.engine])
        with writing(farm.engine) as slow:
            hours.announce_readings(slow)
            slow.execute(schema.readings.insert(), row)
            farm.worker().take([farm.report(1)])
            summing.start()
            while summing.is_alive() and not slow.scalar(waiting):
                summing.join(0.01)
        summing.join()
        assert farm.rows("hours", "node count") == [("n1", 1), ("n9", 1)]
