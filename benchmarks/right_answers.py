"""Where the seconds of a task set go: right_answers.py MODEL TASKS...

Each set has the default toolset and an empty memory, as `smalti run` has. Its engine is loaded, but has read
nothing. The engine's own time is what its log gives for reading and writing tokens.
"""

import os
import re
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from smalti import Agent, settings
from smalti.agent.journal import journal_path, read_journal
from smalti.evaluation import Contender, Evaluation, Task, load_tasks
from smalti.events import ModelReplied, ReplyDiscarded
from smalti.messages import Usage
from smalti.models import EmbeddedModel
from smalti.models.engine import ensure_engine
from smalti.skills import toolset
from smalti.tools import Workspace

SAMPLE = slice(0, 40, 5)
"""Eight of the first forty tasks. `smalti eval` runs them all."""


class WithMemory(Task):
    def equip(self, agent: Agent) -> Agent:
        return agent.replace(memory=agent.workspace.root.parent / "memory")


def tokens_read_again(run_id: str) -> int:
    """Those of the prompt before that the next one did not find in the cache."""
    replies = [e for e in read_journal(journal_path(run_id)) if isinstance(e, ModelReplied | ReplyDiscarded)]
    usages = [reply.usage for reply in replies if reply.usage.prompt_tokens]
    return sum(max(before.prompt_tokens - after.cached_tokens, 0) for before, after in pairwise(usages))


def measure(model: EmbeddedModel, file: Path) -> None:
    tasks = [WithMemory(**dict(task)) for task in load_tasks(file)[SAMPLE]]
    evaluation = Evaluation(tasks, [Contender(model, None)], toolset(), Workspace(file.parent / "workspace"))
    engine = ensure_engine(model.path, model.name)
    try:
        started = time.perf_counter()
        outcomes = list(evaluation.run())
        seconds = time.perf_counter() - started
    finally:
        engine.stop()
    engine_seconds = sum(map(float, re.findall(r"total time = +([\d.]+) ms", engine.log.read_text()))) / 1000
    solved, usage = sum(o.solved for o in outcomes), sum((o.usage for o in outcomes), Usage())
    read, again = (
        usage.prompt_tokens - usage.cached_tokens,
        sum(tokens_read_again(o.run_id) for o in outcomes),
    )
    print(f"{file}: {solved} of {len(tasks)} in {seconds:.0f} s, {seconds / max(solved, 1):.1f} s for each")
    print(f"  missed: {', '.join(o.task for o in outcomes if not o.solved) or 'none'}")
    print(f"  {seconds / engine_seconds:.3f} times the engine's own time")
    print(
        f"  {read} tokens read, {again} ({again / read:.1%}) of them again; {usage.completion_tokens} written"
    )


if __name__ == "__main__":
    usual = settings.home()
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as home:
            for kept in filter(Path.exists, (usual / "models", usual / "servers")):
                Path(home, kept.name).symlink_to(kept)
            os.environ["SMALTI_HOME"] = home
            measure(EmbeddedModel(sys.argv[1]), Path(name))
