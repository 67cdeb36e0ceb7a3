"""Real servers, each on a free port, with the `tiny` model. `make test-live` gets the programs."""

import contextlib
import os
import shutil
import socket
import subprocess

import httpx
import pytest

from support.served import until

CHAT_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)


@contextlib.contextmanager
def serving(program, arguments, route, folder, **variables):
    """`{port}` in the arguments and variables is filled in."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    environment = os.environ | {name: str(value).format(port=port) for name, value in variables.items()}

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with contextlib.suppress(httpx.HTTPError):
            return httpx.get(url + route, trust_env=False).is_success

    command = [program, *(str(word).format(port=port) for word in arguments)]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            until(is_up)
            yield url, environment
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def ollama(tiny, tmp_path_factory):
    """It has the models `tiny`, and `bare`, which lacks a chat template."""
    folder = tmp_path_factory.mktemp("ollama")
    own = {"HOME": folder, "OLLAMA_MODELS": folder, "OLLAMA_HOST": "127.0.0.1:{port}", "OLLAMA_NO_CLOUD": 1}
    with serving("ollama", ["serve"], "/api/version", folder, **own) as (url, environment):
        for name, template in {"tiny": CHAT_TEMPLATE, "bare": "{{ .Prompt }}"}.items():
            (folder / "Modelfile").write_text(f'FROM {tiny}\nTEMPLATE """{template}"""\n')
            subprocess.run(
                ["ollama", "create", name], cwd=folder, env=environment, check=True, capture_output=True
            )
        yield url


@pytest.fixture(scope="session")
def llama_server(tiny, tmp_path_factory):
    # One thread: some builds' threads crawl beside another test.
    flags = [
        "--model",
        tiny,
        "--port",
        "{port}",
        "--ctx-size",
        4096,
        "--parallel",
        1,
        "--threads",
        1,
        "--jinja",
    ]
    with serving("llama-server", flags, "/health", tmp_path_factory.mktemp("llama")) as (url, _):
        yield f"{url}/v1"
