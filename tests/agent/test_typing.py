import subprocess
import sys
from pathlib import Path

import smalti

PROGRAM = """
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, Literal

from typing_extensions import assert_type

from smalti import Agent, Extension, Injected, RunResult
from smalti.agent import RunContext

@dataclass
class Delivery:
    sacks: int

def stock(db: Injected[Connection]) -> int:
    return assert_type(db, Connection).total_changes

class Counting(Extension):
    def for_run(self, run: RunContext) -> Extension:
        assert_type(run.progress.steps, int)
        return self

agent = assert_type(Agent("smol", [stock], output_type=Delivery), Agent[Delivery])
assert_type(agent.run("?"), RunResult[Delivery])
assert_type(agent.replace(deps=1), Agent[Delivery])
assert_type(agent.replace(output_type=int), Agent[Any])
assert_type(agent.stream("?").result, RunResult[Delivery])
assert_type(Agent(output_type=list[Delivery]).resume(), RunResult[list[Delivery]])
either: Agent[int | str] = Agent(output_type=int | str)
choice: Agent[Literal["yes", "no"]] = Agent(output_type=Literal["yes", "no"])
assert_type(Agent(output_type={"type": "object"}), Agent[Any])
plain: RunResult = assert_type(Agent(), Agent[Any]).run("?")
count: int = agent.run("?").output.sacks
agent.run("?").output.bags
"""


def test_mypy_knows_the_output_and_the_injected_objects(monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(Path(smalti.__file__).parents[1]))
    Path("program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "program.py"]
    command += ["--no-site-packages"]  # reading other libraries would take a minute
    *errors, _ = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert len(errors) == 1 and 'has no attribute "bags"' in errors[0], errors
