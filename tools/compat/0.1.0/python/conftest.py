"""Each test works in a copy of the samples."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _in_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "samples", tmp_path / "samples"))
