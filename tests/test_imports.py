import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

PROGRAM = """
import gc, logging, os, signal, sys

def host():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return collector, handlers, [*sys.path], [*sys.meta_path], {**os.environ}, [*logging.root.handlers]

def refuse():
    raise SystemExit("the collector was touched")

gc.disable = gc.freeze = refuse
before = host()
from smalti import Agent
import httpx, smalti.skills

print(host() == before, None in sys.modules.values(), httpx.main.callback.__module__)
print({"smalti.memory", "duckdb", "numpy"} & sys.modules.keys())
"""


def test_importing_smalti_leaves_the_host_as_it_was_and_loads_nothing_needless():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["True False httpx._main", "set()"]


def test_no_module_imports_itself_by_way_of_others():
    """The contract in pyproject.toml compares siblings, so it misses a circle through an `__init__`."""
    graph = grimp.build_graph("smalti", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
