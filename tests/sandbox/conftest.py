import os

import pytest

from smalti.sandbox import bubblewrap


@pytest.fixture
def walls():
    if (obstacle := bubblewrap.obstacle()) and not os.environ.get("REQUIRE_BUBBLEWRAP"):
        pytest.skip(obstacle)
    assert obstacle is None


@pytest.fixture
def no_walls(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))


@pytest.fixture(params=["walls", "no_walls"], ids=["bubblewrap", "monty"])
def either_sandbox(request):
    request.getfixturevalue(request.param)
