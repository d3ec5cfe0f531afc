import random

from moteseal.report import check_name
from moteseal.report.names import wire_names


def test_a_valid_name_is_not_displaced_by_a_mapped_one():
    assert wire_names(["a b", "a_b", "a_b-2", "A_b", "Température (°C)", "温度", ".."], "x") == {
        "a b": "a_b-3",
        "a_b": "a_b",
        "a_b-2": "a_b-2",
        "A_b": "A_b-4",
        "Température (°C)": "Temperature_C",
        "温度": "x",
        "..": "x-2",
    }


def test_any_names_become_valid_and_distinct():
    rng = random.Random(1)
    pieces = ["a", "A", "-2", " ", "/", ".", "é", "温", "\n", "z" * 30]
    names = {"".join(rng.choices(pieces, k=rng.randint(1, 5))): None for _ in range(3000)}
    mapped = wire_names(names, "x")
    assert len({check_name(mapped[name]).lower() for name in names}) == len(names)
