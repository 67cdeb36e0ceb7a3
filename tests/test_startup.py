import subprocess
import sys

PROGRAM = """
import gc, sys
from smalti import Agent
print(gc.isenabled(), gc.get_freeze_count(), {"rich", "smalti.memory", "httpx._main"} & sys.modules.keys())
"""


def test_importing_the_agent_loads_nothing_needless_and_leaves_the_collector_as_it_was():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "True 0 set()\n"
