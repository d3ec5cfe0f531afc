import shutil

import pytest

from support.ingest import Farm


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    """Its size, what is used and what is free, whatever this computer has."""
    usage = [100, 50, 50]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    return usage


@pytest.fixture
def small_farm(tmp_path):
    """On SQLite alone."""
    with Farm(str(tmp_path / "station.db"), tmp_path / "keys") as farm:
        yield farm
