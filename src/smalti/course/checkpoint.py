"""`checkpoint.json`. It shows how far a run has come, and names the journals that the core resumes."""

import logging
from pathlib import Path
from typing import Annotated

from pydantic import Field

from smalti.agent.journal import journal_path
from smalti.course.files import InputError, Json, Outdir, Section, checked, read_json, timestamp
from smalti.memory.layout import digest_of
from smalti.messages import new_run_id, to_json

log = logging.getLogger(__name__)

_NAME = "checkpoint.json"


class _Saved(Section):
    input_hash: str
    run_ids: list[Annotated[str, Field(pattern=r"^[\w-]+$")]]
    selected_memory: Json
    trace: Json


class Checkpoint:
    def __init__(self, out: Outdir, inputs: object, turns: int, resume: bool) -> None:
        self._out, self._hash = out, digest_of(to_json(inputs))
        self.run_ids = [new_run_id() for _ in range(turns)]
        self.selected_memory: Json | None = None
        """As it was loaded at the start."""
        if resume and (file := out.path(_NAME)) and Path(file).exists():
            saved = checked(_Saved, read_json(file), file)
            if saved.input_hash != self._hash or len(saved.run_ids) != turns:
                raise InputError(f"The input has changed since {file} was written. Run without --resume.")
            if saved.trace.get("turns") and not journal_path(saved.run_ids[0]).exists():
                raise InputError(
                    "The run's journal is missing. Use the same SMALTI_HOME, or run without --resume."
                )
            self.run_ids, self.selected_memory = saved.run_ids, saved.selected_memory
        elif resume:
            log.warning("There is no checkpoint in %s, so the run starts from the beginning.", out.folder)

    def save(self, **so_far: object) -> None:
        self._out.write_json(
            _NAME, {"input_hash": self._hash, "saved_at": timestamp(), "run_ids": self.run_ids, **so_far}
        )

    def remove(self) -> None:
        self._out.remove(_NAME)
