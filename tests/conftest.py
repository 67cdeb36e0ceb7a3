import gc
import os
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from smalti.memory import FastEmbedder
from smalti.models.catalogue import CATALOGUE
from smalti.models.downloading import download
from smalti.models.engine import running_engines
from smalti.search.multilingual import MultilingualEmbedder
from support.asking import ask  # noqa: F401 (a fixture)
from support.chat_server import ChatServer
from support.sandboxes import any_sandbox, in_bubblewrap, in_landlock, in_monty, walls  # noqa: F401 (fixtures)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=10_000, database=None)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and the commands that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Each full collection would look through all that the tests have imported."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """pytest's own `mktemp` lists all earlier folders each time."""
    top = tmp_path_factory.mktemp("state")
    return lambda: Path(tempfile.mkdtemp(dir=top))


@pytest.fixture(scope="session")
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(autouse=True)
def home(new_folder, monkeypatch, closed_port):
    """Each test has state of its own, and none of the user's settings."""
    for name in [name for name in os.environ if name.startswith("SMALTI_")]:
        monkeypatch.delenv(name)
    folder = new_folder()
    monkeypatch.setenv("SMALTI_HOME", str(folder))
    monkeypatch.setenv("SMALTI_ENGINE", "bundled")  # not a llama-server that happens to be installed
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed_port}")  # nor the user's own Ollama
    monkeypatch.chdir(new_folder())  # away from any .env
    yield folder
    os.environ["SMALTI_HOME"] = str(folder)
    for engine in running_engines():
        engine.stop()


@pytest.fixture(scope="session")
def tiny():
    """Fetched before `home` takes effect, so it is kept with the user's models for the next time."""
    return download(CATALOGUE["tiny"])


@pytest.fixture(scope="session")
def minilm():
    """An embedder's folder, kept likewise."""
    return FastEmbedder("Xenova/all-MiniLM-L6-v2").weights[0]


@pytest.fixture(scope="session")
def multilingual_file():
    return MultilingualEmbedder().fetch()


@pytest.fixture
def multilingual(home, multilingual_file):
    """The default embedder is installed."""
    (home / "models").mkdir()
    (home / "models" / multilingual_file.name).symlink_to(multilingual_file)


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    return folder


@pytest.fixture
def write(workspace):
    def write(name, content, encoding="utf-8"):
        path = workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running
