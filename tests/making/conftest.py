import pytest

from smalti.messages import ToolCall


@pytest.fixture
def make(ask):
    """One request whose steps are given, with the replies that they need."""
    return lambda request, steps, *replies, **options: ask(
        request, ToolCall(name="make_files", args={"steps": steps.splitlines()}), *replies, **options
    )


@pytest.fixture
def contents(workspace):
    return lambda: {
        path.relative_to(workspace).as_posix(): path.is_file() and path.read_bytes()
        for path in workspace.rglob("*")
    }
