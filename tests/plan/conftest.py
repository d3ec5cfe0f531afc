import pytest

from moteseal.plan import annealing, collection, diffusion
from moteseal.simulate.command import flood


@pytest.fixture
def short_runs(monkeypatch):
    """For tests of what is done with the runs, and not of how exact they are."""
    monkeypatch.setattr(collection, "_IDLE_S", 3600)
    monkeypatch.setattr(flood, "SETTLING_S", 60)
    monkeypatch.setattr(annealing, "_STEPS_A_NODE", 20)
    monkeypatch.setattr(diffusion, "_MOST_RUNS", 1)
