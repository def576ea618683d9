import os
from dataclasses import dataclass
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data (../shared/data) is not part of this repository")
    return SHARED_DATA


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the `pavement` command inside this process, in an empty folder."""
    from pavement.cli import main

    monkeypatch.chdir(tmp_path)

    def command(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return command


@pytest.fixture
def one_decay(monkeypatch):
    """Rut training without its search for a weight decay, which takes most of its time."""
    monkeypatch.setattr("pavement.rut.recipes.DECAYS", {0.25: 0})
