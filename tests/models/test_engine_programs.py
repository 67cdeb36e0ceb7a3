"""Other builds of llama.cpp: how they are got, chosen and given up."""

import hashlib
import io
import json
import os
import shutil
import signal
import sys
import tarfile
from pathlib import Path

import psutil
import pytest

from smalti import Agent, settings
from smalti.models import EmbeddedModel
from smalti.models.engine import ensure_engine, measure_programs, running_engines
from smalti.models.engine.programs import programs
from smalti.models.engine.releases import archive_ending
from support.chat_server import Response
from support.command import smalti

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for the program is a script.")
write_program = pytest.importorskip("support.llama_server").write_program
REAL = next((str(program) for program in programs() if program.path), None)


@pytest.fixture(autouse=True)
def own(monkeypatch, tmp_path):
    """Where the user's own program would be. No other is on the path."""
    monkeypatch.delenv("SMALTI_ENGINE")
    others = [p for p in os.environ["PATH"].split(os.pathsep) if not Path(p, "llama-server").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *others]))
    return tmp_path / "bin" / "llama-server"


def timed(tiny, *, reading):
    """Tries the programs, and then rewrites how fast the user's own was found to read."""
    trial = next(t for t in measure_programs(tiny, "tiny") if t.program.name == "yours")
    assert not trial.fault
    (file,) = settings.home().glob(f"engines/*/trial-{trial.program.version}.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"reading": reading, "writing": reading}))


@pytest.mark.parametrize(("reading", "chosen"), [(1e9, "yours"), (0.5, "bundled")])
def test_the_faster_program_is_used_and_is_timed_only_once(tiny, own, reading, chosen):
    write_program(own)
    timed(tiny, reading=reading)
    done = smalti("run", "What is the capital of Italy?", "-m", tiny, "--toolset", "none")
    assert "Rome" in done.stdout
    assert "Timing" not in done.stderr
    assert [engine.program for engine in running_engines()] == [chosen]


@pytest.mark.parametrize(
    ("flaw", "words"), [("other processor", "ended with code -4"), ("wrong sums", "in place of")]
)
def test_a_flawed_program_is_passed_over(tiny, own, flaw, words):
    write_program(own, flaw)
    engine = ensure_engine(tiny, "tiny")
    faults = [json.loads(file.read_text())["fault"] for file in engine.log.parent.glob("trial-*.json")]
    assert engine.program == "bundled" and words in "".join(faults)


def test_the_doctor_says_why_a_program_is_passed_over(tiny, own):
    write_program(own, "old")
    (line,) = [line for line in smalti("doctor", "-m", tiny).stdout.splitlines() if str(own) in line]
    assert line.startswith("warning") and "invalid argument" in line


@pytest.mark.parametrize(("cause", "afterwards"), [("SIGSEGV", "bundled"), ("SIGKILL", "yours")])
def test_a_run_goes_on_when_the_program_dies_and_only_a_crash_counts_against_it(tiny, own, cause, afterwards):
    write_program(own)
    timed(tiny, reading=1e9)
    ended = []

    def end_once(event):
        if event.type == "text_delta" and not ended:
            ended.extend(psutil.Process(running_engines()[0].pid).children())
            ended[0].send_signal(getattr(signal, cause))

    agent = Agent(EmbeddedModel(tiny, options={"max_tokens": 60, "ignore_eos": True}))
    assert agent.run("Write a long story.", on_event=end_once).status == "answer_cut_off"
    assert [engine.program for engine in running_engines()] == [afterwards]


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, only `stop` ends both.")
def test_the_program_does_not_outlive_a_killed_engine(tiny, own, monkeypatch):
    monkeypatch.setenv("SMALTI_ENGINE", str(write_program(own)))
    engine = psutil.Process(ensure_engine(tiny, "tiny").pid)
    (program,) = engine.children()
    assert running_engines()[0].key not in " ".join(program.cmdline())
    engine.kill()
    _, alive = psutil.wait_procs([program], timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_folder_cannot_bring_a_program_of_its_own(monkeypatch):
    program = write_program(Path("llama-server"))
    Path(".env").write_text(f"SMALTI_ENGINE={program.absolute()}")
    monkeypatch.setenv("PATH", ".")
    assert [program.name for program in programs()] == ["bundled"]


@pytest.mark.skipif(not REAL, reason="It needs a llama-server, as from `smalti engine build`.")
def test_the_real_program_takes_our_flags_and_keeps_a_prefix(tiny, workspace, monkeypatch):
    monkeypatch.setenv("SMALTI_ENGINE", REAL)
    assert measure_programs(tiny, "tiny")[0].instructions
    for _ in range(2):
        smalti("models", "stop")
        done = smalti("run", "What is 12 * 34?", "-m", tiny, "-w", workspace, "--max-steps", 1, "--json")
    usage = json.loads(done.stdout)["usage"]
    assert usage["prompt_tokens"] - usage["cached_tokens"] < 40 < usage["cached_tokens"]


@pytest.mark.skipif(not REAL, reason="It needs a llama-server, as from `smalti engine build`.")
@pytest.mark.parametrize(("setting", "drafts"), [("3", True), ("0", False)])
def test_the_real_program_drafts_what_it_copies(tiny, monkeypatch, setting, drafts):
    monkeypatch.setenv("SMALTI_ENGINE", REAL)
    monkeypatch.setenv("SMALTI_DRAFT_TOKENS", setting)
    line = "The keeper climbed the stairs at dusk and trimmed the wick."
    body = {"prompt": f"Copy this: {line}\n", "grammar": f'root ::= "{line}"', "temperature": 0}
    reply = ensure_engine(tiny, "tiny").ask("/completion", body)
    assert reply["content"] == line
    assert bool(reply["timings"].get("draft_n_accepted")) == drafts


@pytest.fixture
def release(server, monkeypatch, tmp_path):
    def release(*, digest=None, name="llama-b1/llama-server"):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.add(write_program(tmp_path / "program"), name)
        file = f"llama-b1{archive_ending(False)}"
        digest = digest or hashlib.sha256(packed.getvalue()).hexdigest()
        asset = {"name": file, "digest": f"sha256:{digest}", "browser_download_url": f"{server.url}/{file}"}
        listing = [{"assets": [{"name": "nightly-tag.txt", "digest": None}]}, {"assets": [asset]}]
        server.will(Response(json.dumps(listing)), Response(packed.getvalue()))
        return smalti("engine", "download")

    monkeypatch.setenv("SMALTI_ENGINE_RELEASES", server.url)
    return release


def test_a_release_is_installed_and_stays_when_a_later_one_fails_its_checksum(release, tiny):
    assert release().returncode == 0
    failed = release(digest="0" * 64)
    assert (failed.returncode, "checksum" in failed.stderr) == (1, True)
    assert {t.program.name: t.fault for t in measure_programs(tiny, "tiny")} == {"bundled": "", "release": ""}


def test_a_release_writes_nothing_outside_its_folder(release, home):
    done = release(name="../../../llama-server")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert not list(home.rglob("llama-server"))


@pytest.mark.skipif(not shutil.which("cmake"), reason="It needs CMake.")
def test_a_build_is_given_its_options_and_replaces_the_last_only_if_it_succeeds(write, workspace):
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.14)\nproject(stand-in NONE)\n"
        'if(BROKEN)\nmessage(FATAL_ERROR "broken")\nendif()\nadd_custom_target(llama-server)\n'
        'file(WRITE ${CMAKE_BINARY_DIR}/bin/llama-server "${GGML_NATIVE} ${GGML_CUDA}")\n',
    )
    built = Path(smalti("engine", "build", "--source", workspace, "-DGGML_CUDA=ON").stdout.strip())
    assert "build.log" in smalti("engine", "build", "--source", workspace, "-DBROKEN=ON").stderr
    assert built.read_text() == "ON ON"
    smalti("engine", "build", "--source", workspace)
    assert built.read_text() == "ON "
