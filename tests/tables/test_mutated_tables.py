"""Every reader of tables takes a mutated file, or refuses it in one line."""

import pytest

from moteseal.errors import InputError
from moteseal.fleet.node_list import read_node_list
from moteseal.tables import Hints
from moteseal.tables.positions import read_positions
from moteseal.tables.readings import read_readings
from moteseal.tables.weather import read_weather
from support.mutations import check_mutants, mutated_text

TIMED = [
    "node,time,power (mW)\na,2024-03-04T10:00:26.25+01:00,20.50\nb,2024-03-14T15:02:59Z,1\n",
    "Log\nDate;Time (Europe/Paris);GHI\n;;W/m2\n14.03.24;1:05 PM;1,5\n15.03.24;24:00;NA\nsum;;1\n",
    "# mote ts power\n1 1709546426 2.05e1\n2 1709546456 -3\n",
    "year\tmonth\tday\thour\tghi\n1988\t1\t31\t24\t0\n1996\t2\t1\t1\t-9900\n",
    'sep=|\ndatetime|power\n"Thu, 14 Mar 2024 13:05:06"|3 W\n"Fri, 15 Mar 2024 01:00:00"|4 W\n',
    "date,name,value\n45355.5,power,1\n45356,heat,2\n",
    "time,power\n20240314T1305,1\n20240314T1306,2\n",
]
PLACED = ["node,x (km),y,z\na,1.5,2 m,0\nb,-3,4 m,1\n", "1 21.5 23\n2 24.5 20\n"]
LISTED = ["Plan\nnode,key,scheme,curve\na,,,\nb,NA,bls,\n# c\nd,,,p256\n", "a\nb\nc-1\n"]
HINTS = [
    *[Hints()] * 8,
    Hints(columns=["node", "time", "x", "y"], missing=["1", "NA"]),
    Hints(decimal=",", date_order="ymd", time_unit="h"),
    Hints(separator="space", time_unit="spreadsheet"),
]


def read_sunshine(path, hints):
    return read_weather(path, "irradiance", hints)


@pytest.mark.parametrize(
    ("read", "texts"),
    [
        (read_readings, TIMED),
        (read_sunshine, TIMED),
        (read_positions, PLACED),
        (read_node_list, LISTED),
    ],
)
def test_mutants(tmp_path, read, texts):
    def attempt(chance):
        encoding = chance.choice(["utf-8", "utf-8", "utf-16", "cp1252"])
        text = mutated_text(chance.choice(texts), chance)
        (tmp_path / "table").write_bytes(text.encode(encoding, "replace"))
        read(tmp_path / "table", chance.choice(HINTS))

    check_mutants(attempt, 100)


def test_a_number_too_long_for_dateutil(tmp_path):
    (tmp_path / "table").write_text(f"time,power\n14 Mar 2024 13:{'9' * 32},3\n")
    with pytest.raises(InputError, match="is not a date"):
        read_readings(tmp_path / "table")
