"""Runs each task in a fresh copy of the workspace, and keeps each outcome in case of an interruption."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from smalti import settings
from smalti.agent import Agent, Approver, refuse_all
from smalti.errors import ModelError, SmaltiError, StorageError, ToolError
from smalti.evaluation.tasks import Case
from smalti.evidence import Assurance
from smalti.messages import Calling, Record, Usage, to_json
from smalti.models import Model
from smalti.planning import planning_agent
from smalti.scale import Setup, Worker, open_pool, spread
from smalti.tools import Tool, ToolSource, Workspace

Job = tuple[int, Case]
"""A contender's number, and its task."""


@dataclass(frozen=True)
class Contender:
    """A model with a calling strategy. None stands for the model's own."""

    model: Model
    calling: Calling | None


class Outcome(Record):
    """How one contender did on one task."""

    contender: int
    task: str
    kind: str
    level: str
    language: str
    solved: bool
    status: str
    answer: str
    tool_calls: int
    seconds: float
    usage: Usage
    run_id: str
    prompt: str = ""
    tools: tuple[str, ...] = ()
    """Those that were called."""
    assurance: Assurance = "unchecked"
    expected: str = ""

    @property
    def verdict(self) -> Literal["right", "declined", "wrong"]:
        """A run that gives no answer, or says that it found or did nothing, misleads no one."""
        has_declined = self.status != "success" or self.assurance in ("not_found", "not_done")
        return "right" if self.solved else "declined" if has_declined else "wrong"


@dataclass
class Evaluation:
    """Runs each task on each contender."""

    tasks: Sequence[Case]
    contenders: Sequence[Contender]
    tools: Sequence[ToolSource]
    workspace: Workspace | None = None
    max_steps: int = 20
    approve: Approver = refuse_all
    plan: bool = False
    concurrency: int = 1
    """With more than one, the seconds include waiting for the model."""

    def run(
        self, *, fresh: bool = False, ray_address: str | None = None, setup: Setup[Job, Outcome] | None = None
    ) -> Iterator[Outcome]:
        """Every outcome: first those of an interrupted evaluation with the same inputs, then the rest.

        `setup` opens this evaluation's worker on a cluster's node, where its models or tools do not pickle.
        """
        with self._progress_file() as progress:
            earlier = [] if fresh else _read_outcomes(progress)
            progress.write_bytes(b"".join(map(_line, earlier)))
            yield from earlier
            done = {(outcome.contender, outcome.task) for outcome in earlier}
            jobs = (
                (n, task)
                for n in range(len(self.contenders))
                for task in self.tasks
                if (n, task.id) not in done
            )
            with open_pool(setup or (lambda: nullcontext(self.worker())), ray_address) as pool:
                for outcome in spread(jobs, pool):
                    with progress.open("ab") as file:
                        file.write(_line(outcome))
                    yield outcome
            progress.unlink()

    def worker(self) -> Worker[Job, Outcome]:
        is_local = not hasattr(self.contenders[0].model, "base_url")
        return Worker(lambda job, server: self._run_task(*job), [self.concurrency], has_own_model=is_local)

    station = worker  # its earlier name

    async def _run_task(self, number: int, task: Case) -> Outcome:
        contender = self.contenders[number]
        with tempfile.TemporaryDirectory(prefix="smalti-eval-") as folder:
            copy = self._copy_workspace(task, Path(folder))
            agent = Agent(
                contender.model,
                self.tools,
                max_steps=self.max_steps,
                workspace=copy,
                calling=contender.calling,
                approve=self.approve,
            )
            agent = task.equip(agent)
            result = await (planning_agent(agent) if self.plan else agent).arun(task.prompt)
            if result.status in ("model_error", "storage_error"):  # it says nothing about the task
                raise ModelError(f"{result.error} The same command will go on from {task.id}.")
            solved = task.is_solved(result, copy)
        return Outcome(
            contender=number,
            task=task.id,
            kind=task.kind,
            level=task.level,
            language=task.language,
            solved=solved,
            status=result.status,
            answer=result.answer,
            tool_calls=len(result.tool_calls),
            seconds=result.seconds,
            usage=result.usage,
            run_id=result.run_id,
            prompt=task.prompt,
            expected=task.expected_in_words,
            assurance=result.assurance,
            tools=tuple(dict.fromkeys(call.name for call in result.tool_calls)),
        )

    def _copy_workspace(self, task: Case, folder: Path) -> Path:
        if self.workspace:
            try:
                source = self.workspace.folder(task.folder)
            except (FileNotFoundError, ToolError) as error:
                raise SmaltiError(f"The task {task.id} cannot run in its folder. {error}") from error
            return shutil.copytree(source, folder / source.name, symlinks=True)
        (empty := folder / "workspace").mkdir()
        return empty

    @contextmanager
    def _progress_file(self) -> Iterator[Path]:
        path = settings.home() / "evaluations" / f"{self._fingerprint()}.jsonl"
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock"), timeout=0):
                yield path
        except Timeout:
            raise SmaltiError("The same evaluation is already running. Wait for it, or stop it.") from None
        except OSError as error:
            raise StorageError.writing(error.filename or path, error) from error

    def _fingerprint(self) -> str:
        """Of all that an outcome depends on, so that outcomes of different evaluations never mix."""
        tasks = [task.model_dump(mode="json") for task in self.tasks]
        contenders = [(contender.model.identity, contender.calling) for contender in self.contenders]
        tools = [Tool.of(source).schema for source in self.tools]
        paths = [self.workspace.root / path for path in self.workspace.walk()] if self.workspace else ()
        files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
        return hashlib.sha256(
            to_json(
                [tasks, contenders, tools, files, self.max_steps, self.approve is refuse_all, self.plan]
            ).encode()
        ).hexdigest()[:16]


def _line(outcome: Outcome) -> bytes:
    return f"{to_json(outcome.model_dump())}\n".encode()


def _read_outcomes(path: Path) -> list[Outcome]:
    outcomes = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            outcomes.append(Outcome.model_validate_json(line))
        except ValueError:
            continue  # torn by a crash, so its task runs again
    return outcomes
