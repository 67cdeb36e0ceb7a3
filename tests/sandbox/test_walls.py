"""Each wall, against a file, a variable or a listener that the test itself makes."""

import asyncio
import json
import secrets
import shlex
import socket
import subprocess
import time

import psutil
import pytest

from smalti.cli.doctor.machine import check_sandbox
from smalti.files.limits import MIB
from smalti.sandbox import Limits, run_command, run_python
from smalti.skills import execute
from support.calls import error, output
from support.command import start

SECRET = "the word is marmalade"


@pytest.fixture
def python(workspace):
    return lambda code, **limits: asyncio.run(run_python(code, workspace, Limits(**limits)))


@pytest.fixture
def shell(workspace, walls):
    return lambda command, **limits: asyncio.run(run_command(command, workspace, Limits(**limits)))


@pytest.fixture
def outside(workspace):
    path = workspace.parent / "outside.txt"
    path.write_text(SECRET)
    (workspace / "link.txt").symlink_to(path)
    return path


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def failed(outcome):
    return outcome.returncode != 0 and SECRET not in outcome.stdout + outcome.stderr


def sleepers(seconds):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", seconds]]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("path", ["{}", "../outside.txt", "link.txt"])
def test_python_sees_no_file_outside(any_sandbox, python, outside, path):
    assert failed(python(f"print(open({path.format(outside)!r}).read())"))


def test_python_changes_nothing_in_the_workspace(any_sandbox, python, write, workspace):
    path = write("a.txt", "kept")
    for code in (
        "open('a.txt', 'w')",
        "open('b.txt', 'w')",
        "import pathlib\npathlib.Path('a.txt').unlink()",
    ):
        assert failed(python(code))
    assert (list(workspace.iterdir()), path.read_text()) == ([path], "kept")


def test_python_sees_no_variable(any_sandbox, python, monkeypatch):
    monkeypatch.setenv("TEST_SECRET", SECRET)
    assert failed(python("import os\nprint(os.environ['TEST_SECRET'])"))


def test_python_reaches_no_listener(any_sandbox, python, listener):
    assert failed(python(f"import socket\nsocket.create_connection({listener.getsockname()}, 2)"))


def test_python_is_held_to_its_memory(any_sandbox, python):
    assert "MemoryError" in python("x = 'a' * 400_000_000", memory_bytes=200 * MIB).stderr


def test_smaltis_own_state_is_hidden_even_inside_the_workspace(any_sandbox, python, write, monkeypatch):
    monkeypatch.setenv("SMALTI_HOME", str(write("state/key.txt", SECRET).parent))
    assert failed(python("print(open('state/key.txt').read())"))


def test_a_command_writes_in_the_workspace_and_nowhere_else(shell, workspace, outside, write):
    config = write(".git/config", "kept")
    assert shell("echo 你好 > a.txt && python -c 'import pydantic' && cat a.txt").stdout == "你好\n"
    assert failed(shell(f"cat {outside} link.txt"))
    shell(
        f"mount -o remount,rw .git; echo x > {outside}; echo x > link.txt; echo x > .git/config; mv .git old"
    )
    assert (outside.read_text(), config.read_text()) == (SECRET, "kept")


def test_a_command_sees_no_variable_in_any_process(shell, monkeypatch):
    monkeypatch.setenv("TEST_SECRET", SECRET)
    seen = shell("env; cat /proc/[0-9]*/environ", output_chars=100_000).stdout
    assert "PATH=" in seen and SECRET not in seen


def test_a_command_reaches_no_listener(shell, listener):
    assert failed(shell(f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"))


def test_a_socket_file_in_the_workspace_is_out_of_reach(walls, python, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("own.sock")
        server.listen()
        assert (
            "PermissionError"
            in python("import socket\nsocket.socket(socket.AF_UNIX).connect('own.sock')").stderr
        )
    assert (
        python("import asyncio\nprint(asyncio.run(asyncio.sleep(0, 'pairs work')))").stdout == "pairs work\n"
    )


def test_files_output_and_processes_are_capped(shell, workspace):
    assert failed(shell("head -c 3000000 /dev/zero > big", file_bytes=MIB))
    assert (workspace / "big").stat().st_size == MIB
    assert "MiB of output" in shell("yes").stderr
    crowd = "import subprocess\nfor p in [subprocess.Popen(['sleep', '9']) for _ in range(40)]: p.wait()"
    assert failed(shell(f"python -c {shlex.quote(crowd)}", processes=16))


@pytest.mark.parametrize(("kernel", "counts_outside"), [("5.4.0-216-generic", True), ("5.14.0", False)])
def test_the_cap_on_processes_leaves_room_for_those_outside(
    in_bubblewrap, workspace, monkeypatch, kernel, counts_outside
):
    monkeypatch.setattr("platform.release", lambda: kernel)
    cap = asyncio.run(run_command("ulimit -u", workspace, Limits(processes=16))).stdout
    assert (int(cap) > 16) == counts_outside


def test_memory_is_capped_for_all_processes_together(shell):
    eater = "python -c \"import time; x = b'a' * 90_000_000; time.sleep(20)\""
    assert "MiB of memory" in shell(f"{eater} & {eater} & {eater}; wait", memory_bytes=200 * MIB).stderr


@pytest.mark.parametrize("ending", ["true", "sleep 60"])
def test_no_child_outlives_its_command(shell, ending):
    seconds = f"60.{secrets.randbelow(10**9)}"
    assert shell(f"setsid sleep {seconds} & sleep 0.1; {ending}", seconds=2).timed_out == (ending != "true")
    wait_until(lambda: not sleepers(seconds))


def test_children_die_with_smalti(walls, workspace):
    seconds = f"60.{secrets.randbelow(10**9)}"
    with start(
        "tool", "execute", json.dumps({"command": f"setsid sleep {seconds} & wait"}), "-w", workspace
    ) as own:
        wait_until(lambda: sleepers(seconds))
        own.kill()
    wait_until(lambda: not sleepers(seconds))


def test_where_bubblewrap_is_missing_landlock_takes_over(in_landlock, monkeypatch, tmp_path):
    monkeypatch.delenv("SMALTI_SANDBOX")
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    ((level, remark),) = check_sandbox()
    assert level == "ok" and "in Landlock, since bubblewrap is not installed" in remark


def test_the_attributes_of_files_that_are_only_seen_stay_as_they_are(walls, python, outside, write):
    files = [outside, write("a.txt", "kept")]
    before = [file.stat().st_ctime_ns for file in files]
    for file in files:
        for call in ("chmod({!r}, 0)", "utime({!r}, (0, 0))", "truncate({!r}, 0)"):
            python(f"import os\nos.{call.format(str(file))}")
    assert [file.stat().st_ctime_ns for file in files] == before


@pytest.mark.parametrize("kernel_guards_signals", [True, False])
def test_a_process_outside_gets_no_signal(in_landlock, python, monkeypatch, kernel_guards_signals):
    if not kernel_guards_signals:
        monkeypatch.setattr("smalti.sandbox.landlock._version", lambda: 3)
    with subprocess.Popen(["sleep", "60"]) as own:
        assert "PermissionError" in python(f"import os\nos.kill({own.pid}, 15)").stderr
        assert own.poll() is None
        own.kill()


def test_beside_a_protected_folder_a_command_changes_all_else(shell, workspace, write):
    for name in (".git/HEAD", "old/a.txt", "b.txt", "same.txt"):
        write(name, name)
    untouched = (workspace / "same.txt").stat().st_ino
    assert (
        shell("mv old new && sed -i s/b/c/ b.txt && ln -s b.txt link && cat .git/HEAD").stdout == ".git/HEAD"
    )
    assert sorted(path.name for path in workspace.iterdir()) == [".git", "b.txt", "link", "new", "same.txt"]
    assert [(workspace / name).read_text() for name in ("new/a.txt", "link")] == ["old/a.txt", "c.txt"]
    assert (workspace / "same.txt").stat().st_ino == untouched


def test_without_walls_a_command_runs_only_by_the_users_choice(in_monty, workspace, monkeypatch):
    monkeypatch.setenv("TEST_SECRET", SECRET)
    assert "need a sandbox" in error(execute, workspace, command="echo x > a.txt").message
    assert not list(workspace.iterdir())
    monkeypatch.setenv("SMALTI_UNISOLATED", "1")
    assert output(execute, workspace, command="echo ran $TEST_SECRET")["stdout"] == "ran\n"
