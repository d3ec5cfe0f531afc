"""The fleet's names for the 16 rights. Firmware knows only their numbers."""

from collections.abc import Iterable

import sqlalchemy as sql

from moteseal.command.terms import ALL_RIGHTS, RIGHTS
from moteseal.errors import InputError
from moteseal.fleet.registry import Registry
from moteseal.report import check_name

GENERAL = "general"
"""Right 0, which a command needs unless it names another."""

_NAMES = sql.text("SELECT name, number FROM rights ORDER BY number")
_PUT = sql.text("REPLACE INTO rights VALUES (:number, :name)")
_GRANTED = sql.text("SELECT DISTINCT rights FROM users WHERE rights != :all")


def right_names(registry: Registry) -> dict[str, int]:
    return {GENERAL: 0} | {row.name: row.number for row in registry.connection.execute(_NAMES)}


def name_right(registry: Registry, number: int, name: str) -> None:
    """A name keeps its number for good, since key files hold both."""
    if number not in RIGHTS[1:]:
        raise InputError(f"a right that can be named is from 1 to {RIGHTS[-1]}, not {number}")
    if check_name(name).isdigit():
        raise InputError(f"a right's name cannot be a number, as {name} is")
    for other, its in right_names(registry).items():
        if (other.lower() == name.lower() or its == number) and (other, its) != (name, number):
            raise InputError(f"right {its} is already named {other}")
    registry.connection.execute(_PUT, {"number": number, "name": name})


def mask_of(registry: Registry, rights: Iterable[str | int]) -> int:
    """All rights if none is given. A new name takes the lowest number that is not in use."""
    mask = 0
    for right in sorted(map(str, rights), key=lambda right: not right.isdigit()):
        if right.isdigit():
            mask |= 1 << _numbered(right)
            continue
        if right not in right_names(registry):
            name_right(registry, _unused(registry, mask), right)
        mask |= 1 << right_names(registry)[right]
    return mask or ALL_RIGHTS


def _numbered(right: str) -> int:
    if right not in map(str, RIGHTS):
        raise InputError(f"a right's number is from 0 to {RIGHTS[-1]}, not {right}")
    return int(right)


def _unused(registry: Registry, used: int) -> int:
    for granted in registry.connection.scalars(_GRANTED, {"all": ALL_RIGHTS}):
        used |= granted
    named = right_names(registry).values()
    for number in RIGHTS:
        if number not in named and not used >> number & 1:
            return number
    raise InputError(f"all {len(RIGHTS)} rights are in use; `moteseal user rights` lists them")
