import json
import resource
import signal
import subprocess
import sys

import pytest

from support.chat_server import calls, refuses, says
from support.command import smalti, start

FUNCTIONS = '''
import time

print("importing")

def shout(text: str):
    """Say it louder."""
    print("shouting")
    return text.upper()

def wait():
    time.sleep(600)
'''


@pytest.fixture
def flags(server, workspace):
    return ["--base-url", server.url, "-m", "m", "-w", workspace]


def test_the_answer_goes_to_stdout_and_the_steps_to_stderr(server, flags, write):
    server.will(calls("shout", text="茶"), says("好的\x1b[2J"))
    done = smalti("run", "Go.", *flags, "--functions", write("mine.py", FUNCTIONS), "-y", "--no-memory")
    assert (done.returncode, done.stdout) == (0, "好的\\x1b[2J\n")
    assert '→ shout(text="茶")' in done.stderr


def test_json_is_one_object_and_the_run_is_listed(server, flags):
    server.will(calls("calculator", expression="6*7"), says("42"))
    result = json.loads(smalti("run", "Sum [this].", *flags, "--json").stdout)
    assert (result["status"], result["answer"], result["model"], result["live"]) == (
        "success",
        "42",
        "m",
        True,
    )
    assert [message["role"] for message in result["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert list(result["usage"]) == ["prompt_tokens", "cached_tokens", "completion_tokens"]
    assert "Sum [this]." in smalti("runs").stdout
    assert "← 42" in smalti("runs", result["run_id"][-6:]).stdout
    shown = json.loads(smalti("runs", "show", result["run_id"], "--json").stdout)
    assert shown.pop("steps")[0]["calls"][0]["result"]["output"] == {"result": 42}
    assert shown == result


def test_piped_text_joins_the_prompt_and_settings_come_from_the_environment(server, monkeypatch):
    server.will(says("a"))
    for name, value in {"BASE_URL": server.url, "MODEL": "mine", "API_KEY": "k"}.items():
        monkeypatch.setenv(f"SMALTI_{name}", value)
    smalti("run", "Sum up.", "--toolset", "none", input="第一行\n")
    (body,) = server.bodies
    assert (body["model"], body["messages"][-1]["content"]) == ("mine", "Sum up.\n\n第一行")
    assert "tools" not in body
    assert server.headers[0]["Authorization"] == "Bearer k"


def test_the_step_limit_is_a_named_failure(server, flags):
    server.will(calls("calculator", expression="1+1"))
    done = smalti("run", "Go.", *flags, "--max-steps", 2, "--json")
    assert (done.returncode, json.loads(done.stdout)["status"], len(server.bodies)) == (1, "max_steps", 2)


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["  "], 2, "prompt is empty"),
        (["Go.", "-w", "nowhere"], 2, "not a folder"),
        (["Go.", "--toolset", "every"], 2, "no toolset named"),
        (["Go.", "--calling", "magic"], 2, "magic"),
        (["Go.", "-m", "gone.gguf"], 1, "Model not found"),
        (["Go.", "-m", "page.gguf"], 1, "corrupt"),
        (["Go.", "--functions", "gone.py"], 1, "not found"),
        (["Go.", "--functions", "broken.py"], 1, "SyntaxError"),
    ],
)
def test_bad_input_gets_a_message_and_its_exit_code(workspace, write, args, code, cause):
    write("page.gguf", "<html>")
    write("broken.py", "def (")
    done = smalti("run", *args, cwd=workspace)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr


def test_a_refused_key_is_one_line(server, flags):
    server.will(refuses(401, "no"))
    done = smalti("run", "Go.", *flags)
    assert done.returncode == 1
    assert ["SMALTI_API_KEY" in line for line in done.stderr.splitlines()] == [True]


@pytest.mark.parametrize("room", [0, 1500])
def test_a_full_disk_is_named(server, flags, room):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    server.will(says("long " * 400))
    done = smalti("run", "Go.", *flags, "--json", preexec_fn=limit_files)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "storage_error")
    assert "disk is full" in done.stderr


def test_ctrl_c_does_not_wait_for_a_tool(server, flags, write):
    server.will(calls("wait"))
    with start("run", "Go.", *flags, "--functions", write("mine.py", FUNCTIONS)) as process:
        next(line for line in process.stderr if "→ wait" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert json.loads(smalti("runs", "--json").stdout)[0]["status"] == "interrupted"


def test_help_loads_no_heavy_library():
    code = "import sys, smalti, smalti.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"xllamacpp", "numpy", "pydantic", "httpx", "huggingface_hub", "chardet"}
