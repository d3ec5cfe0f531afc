"""Reads a scenario file, whose format docs/planning.md gives."""

from moteseal.simulate.plan.reading.sections import read_scenario

__all__ = ["read_scenario"]
