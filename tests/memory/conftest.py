import pytest

from smalti.memory import Memory


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "notes"


@pytest.fixture
def memory(folder):
    return Memory(folder)


@pytest.fixture
def by_hand(folder):
    def by_hand(name, content, encoding="utf-8"):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return by_hand


@pytest.fixture
def found(memory):
    return lambda query, **options: [hit.id for hit in memory.search(query, **options)]
