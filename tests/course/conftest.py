import signal
import sys

import pytest

from support.course import TEAM_FILES, Course


@pytest.fixture(autouse=True)
def _as_in_a_new_process(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(signal, "signal", lambda *args: None)
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "skills"]:
        del sys.modules[name]


@pytest.fixture
def ours(tmp_path):
    return Course(tmp_path)


@pytest.fixture
def team(tmp_path):
    if not TEAM_FILES.exists():
        pytest.skip("the team's files are not here")
    return Course(tmp_path, is_team=True)


@pytest.fixture(params=["ours", "team"])
def course(request):
    return request.getfixturevalue(request.param)
