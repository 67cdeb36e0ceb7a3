import subprocess
import sys
from pathlib import Path

from smalti.cli import site
from smalti.skills import toolset
from support.chat_server import says


def test_no_generated_request_gets_a_500(app, server, monkeypatch):
    monkeypatch.setattr(
        site, "STANDING_ALONE", toolset("calculator,read_file,write_file")
    )  # none that goes online
    server.will(says("{}"))
    flags = (
        "--checks not_a_server_error --seed 1 --max-examples 10 --phases fuzzing --generation-database none"
    )
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{app.url}/openapi.json",
        *flags.split(),
    ]
    done = subprocess.run(
        [*command, "-H", f"Authorization: Bearer {app.token}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
