import os

import pytest

from smalti.sandbox import bubblewrap, landlock


@pytest.fixture
def in_bubblewrap():
    if (obstacle := bubblewrap.obstacle()) and not os.environ.get("REQUIRE_BUBBLEWRAP"):
        pytest.skip(obstacle)
    assert obstacle is None


@pytest.fixture
def in_landlock(monkeypatch):
    if obstacle := landlock.obstacle():
        pytest.skip(obstacle)
    monkeypatch.setenv("SMALTI_SANDBOX", "landlock")


@pytest.fixture
def in_monty(monkeypatch):
    monkeypatch.setenv("SMALTI_SANDBOX", "monty")


@pytest.fixture(params=["bubblewrap", "landlock"])
def walls(request):
    request.getfixturevalue(f"in_{request.param}")


@pytest.fixture(params=["bubblewrap", "landlock", "monty"])
def any_sandbox(request):
    request.getfixturevalue(f"in_{request.param}")
