"""The step for all else: the model writes a program, which runs on a copy."""

import re
from functools import partial
from itertools import islice

from smalti import sandbox
from smalti.errors import InvalidArgument
from smalti.evidence import Answer
from smalti.sandbox.copies import new_copy
from smalti.sandbox.harvest import stage_changes
from smalti.specialists.making.planning import Step
from smalti.specialists.making.prompts import WRITE_PROGRAM, to_plan
from smalti.specialists.making.work import Work
from smalti.system.concurrency import off_loop

_MOST_TRIES = 3
_FILES_LISTED = 25
_CHANGES_TOLD = 8
_RAN = {"en": "A program made these changes:", "zh": "程序做了这些改动："}
_FAILED = {"en": "None of {} programs worked. The last: {}", "zh": "试了 {} 个程序都不行。最后一个：{}"}


async def run_program(work: Work, step: Step) -> Answer:
    """Nothing shows that its changes are the ones that were asked for, so it is never `checked`."""
    job = work.job
    listed = dict.fromkeys([*job.paths, *islice(job.workspace.walk(), _FILES_LISTED)])
    turns = [to_plan(", ".join(listed), job.question)]
    for _ in range(_MOST_TRIES):
        turns.append(await WRITE_PROGRAM.ask(job.consult, *turns))
        code = re.sub(r"(?s)\A.*?```\w*\n(.*?)(?:```.*)?\Z", r"\1", turns[-1])
        with new_copy() as copy:
            outcome = await sandbox.run_python(code, job.workspace.root, sandbox.Limits(), copy=copy)
            if not outcome.returncode:
                await off_loop(partial(stage_changes, copy, job.workspace, work.staging))
        if changes := [f"- {change}".partition("\n")[0] for change in work.staging.changes.values()]:
            more = ["- …"] if changes[_CHANGES_TOLD:] else []
            return Answer(text="\n".join([job.in_users_language(_RAN), *changes[:_CHANGES_TOLD], *more]))
        failure = outcome.stderr.strip().rpartition("\n")[2] or "It did not finish."
        turns.append(f"{failure if outcome.returncode else 'It changed no file.'} Write it again.")
    raise InvalidArgument(
        job.in_users_language(_FAILED).format(_MOST_TRIES, turns[-1].removesuffix(" Write it again."))
    )
