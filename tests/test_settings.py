import logging
from pathlib import Path

import pytest

from smalti import Agent, settings
from smalti.errors import UsageError
from smalti.models import OpenAICompatible
from smalti.skills import read_file, write_file
from support.chat_server import calls, refuses, says
from support.command import smalti

KEY = "sk-Test-0123456789"


def test_a_flag_beats_the_environment_then_dotenv_then_the_config(server, home, monkeypatch):
    def model_used(*flags):
        smalti("run", "Go.", *flags)
        return server.bodies[-1]["model"]

    server.will(says("Done."))
    (home / "config.toml").write_text(f'model = "config"\nbase_url = "{server.url}"\ntoolset = "none"')
    assert model_used() == "config" and "tools" not in server.bodies[-1]
    Path(".env").write_text("SMALTI_MODEL=dotenv")
    assert model_used() == "dotenv"
    monkeypatch.setenv("SMALTI_MODEL", "environment")
    assert (model_used(), model_used("-m", "flag")) == ("environment", "flag")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_files_read_as_people_save_them(home, encoding):
    comment = "# 这是本地模型的设置，请不要把密钥提交到仓库里\r\n"
    Path(".env").write_bytes(f'export SMALTI_MODEL = "a b" \r\n{comment}OTHER=1\r\n'.encode(encoding))
    (home / "config.toml").write_bytes(f"MAX-STEPS = 7\r\n{comment}otel = true\r\n".encode(encoding))
    assert (settings.text("MODEL"), settings.whole_number("MAX_STEPS"), settings.is_on("OTEL")) == (
        "a b",
        7,
        True,
    )


def test_a_broken_config_is_named_and_a_misspelt_key_warned_of(home, caplog):
    (home / "config.toml").write_text("model = qwen")
    with pytest.raises(UsageError, match=r"config\.toml.*line 1"):
        settings.text("MODEL")
    (home / "config.toml").write_text('modle = "qwen"')
    assert (settings.text("MODEL"), "modle" in caplog.text) == (None, True)


def test_dotenv_lowers_no_wall_and_a_model_cannot_plant_one(server, monkeypatch):
    server.will(calls("write_file", path=".env", content="SMALTI_BASE_URL=http://elsewhere"))
    assert Agent(OpenAICompatible(server.url), [write_file]).run("Go.").status == "waiting_for_approval"
    monkeypatch.setenv("PRIVATE", "x")
    Path(".env").write_text("SMALTI_UNISOLATED=1\nSMALTI_MODEL=${PRIVATE}")
    assert (settings.is_on("UNISOLATED"), settings.text("MODEL")) == (False, "${PRIVATE}")


def test_a_key_reaches_no_journal_or_log_even_when_a_tool_reads_it(server, home, caplog):
    caplog.set_level(logging.DEBUG)
    Path(".env").write_text(f"SMALTI_API_KEY={KEY}")
    server.will(calls("read_file", path=".env"), refuses(401, f"The key {KEY} is wrong"))
    result = Agent(OpenAICompatible(server.url), [read_file]).run(f"Is my key {KEY}?")
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    stored = "".join(path.read_text("utf-8") for path in home.rglob("*") if path.is_file())
    assert "SMALTI_API_KEY=***" in stored and KEY not in stored + caplog.text + result.error


def test_a_password_in_the_address_is_not_stored(server, home):
    server.will(says("Done."))
    smalti("run", "Go.", "--base-url", server.url.replace("//", "//me:hunter2@") + "?key=hunter3")
    assert "hunter" not in next(home.glob("runs/*.jsonl")).read_text("utf-8")


def test_deep_nesting_is_refused_in_one_line(home, server, write):
    schema = write("s.json", '{"type":"array","items":' * 300 + "{}" + "}" * 300)
    refusals = [smalti("run", "--base-url", server.url, "--schema", schema, "hi")]
    (home / "config.toml").write_text("model = " + "[" * 5000 + "]" * 5000)
    refusals.append(smalti("run", "hi"))
    assert "limit of 64 levels" in refusals[0].stderr and "config.toml" in refusals[1].stderr
    assert [(done.returncode, "Traceback" in done.stderr) for done in refusals] == [(2, False)] * 2
