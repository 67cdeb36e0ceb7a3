"""Chooses the build of llama.cpp that runs a model fastest here, by trying each of them once.

A name says little: a build may lack this processor's instructions, crash on it, or crawl. So one takes the
bundled build's place only if it writes the same text, and sooner. What was measured is kept in the engine's
folder, in a file for each version of each build.
"""

import json
import logging
import math
import re
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from smalti import settings
from smalti.models.engine.programs import BUNDLED, Program, programs
from smalti.models.engine.record import LOG_NAME, Engine
from smalti.models.engine.starting import NotLoaded, start
from smalti.models.machine import has_avx512

log = logging.getLogger(__name__)

HOW_TO_GET_ONE = "`smalti engine download` or `smalti engine build` gets an engine that is made for it."
_TYPICAL_READ, _TYPICAL_WRITTEN = 600, 60
"""Tokens, in a question over files."""
_WORTH_SWITCHING = 0.95
_REST_AFTER_A_CRASH = 24 * 3600
_COUNTING = " ".join(map(str, range(1, 61)))
"""Every model goes on with it in the same way."""
_INSTRUCTIONS = re.compile(r"\b(AVX\w*|AMX\w*|NEON|SVE|SME\d?|DOTPROD|MATMUL_INT8|RISCV_V|VSX) = 1")


@dataclass(frozen=True)
class Trial:
    program: Program
    reading: float = 0
    """In tokens a second, as `writing` is."""
    writing: float = 0
    text: str = ""
    seconds: float = 0
    """What the whole trial took."""
    instructions: list[str] = field(default_factory=list)
    gpus: list[str] = field(default_factory=list)
    fault: str = ""
    crashed_at: float = 0

    @property
    def typical_seconds(self) -> float:
        """The engine's share of a typical question."""
        return math.inf if self.fault else _TYPICAL_READ / self.reading + _TYPICAL_WRITTEN / self.writing


def last_trial(folder: Path, program: Program) -> Trial | None:
    try:
        return Trial(program, **json.loads(_path(folder, program).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def note_crash(folder: Path, program: Program, cause: str) -> None:
    """It is passed over for a day, and then tried again."""
    _keep(folder, Trial(program, fault=cause, crashed_at=time.time()))


@dataclass(frozen=True)
class Trials:
    folder: Path
    model_path: Path
    name: str

    def start_fastest(self, slots: int) -> Engine:
        candidates = programs()
        if len(candidates) > 1:
            candidates = [trial.program for trial in self._ranked(candidates, afresh=False)]
        elif candidates == [BUNDLED] and has_avx512() and not settings.text("ENGINE"):
            log.info("This processor can read faster. %s", HOW_TO_GET_ONE)
        for program in candidates:
            try:
                return start(self.folder, self.model_path, self.name, program, slots=slots)
            except NotLoaded as error:
                if program == BUNDLED or len(candidates) == 1:
                    raise
                log.warning("%s did not start, so another engine is used: %s.", program, error.cause)
                note_crash(self.folder, program, error.cause)
        raise AssertionError("the bundled build is always a candidate")

    def measure_all(self) -> list[Trial]:
        trials = self._ranked(programs(), afresh=True)
        if trials[0].fault:
            raise NotLoaded(self.model_path, trials[0].fault, self.folder / LOG_NAME)
        return trials

    def _ranked(self, candidates: list[Program], afresh: bool) -> list[Trial]:
        """The first candidate is the one to beat."""
        trials: list[Trial] = []
        for program in candidates:
            trial = None if afresh else last_trial(self.folder, program)
            if not trial or 0 < trial.crashed_at < time.time() - _REST_AFTER_A_CRASH:
                trial = self._try(program, trials[0] if trials and not trials[0].fault else None)
                _keep(self.folder, trial)
            trials.append(trial)
        return sorted(trials, key=lambda t: t.typical_seconds * (1 if t.program.path else _WORTH_SWITCHING))

    def _try(self, program: Program, to_beat: Trial | None) -> Trial:
        from http.client import HTTPException

        log.info("Timing %s", program)
        began, limit = time.monotonic(), 20 + 3 * to_beat.seconds if to_beat else 600
        try:
            engine = start(self.folder, self.model_path, self.name, program, on_trial=True, seconds=limit)
        except NotLoaded as error:  # perhaps for lack of memory, which passes
            return Trial(program, fault=error.cause, crashed_at=time.time())
        try:
            trial = _measured(engine, program, limit)
        except TimeoutError:
            return Trial(program, fault=f"it took more than {limit:.0f} s over a few words")
        except (OSError, HTTPException, ValueError, KeyError) as error:
            return Trial(program, fault=f"it gave no reply ({error})", crashed_at=time.time())
        finally:
            engine.stop()
        if to_beat and trial.text[:3] != to_beat.text[:3]:
            return Trial(program, fault=f"it wrote {trial.text!r} in place of {to_beat.text!r}")
        return replace(trial, seconds=time.monotonic() - began)


def _measured(engine: Engine, program: Program, limit: float) -> Trial:
    greedy = {"temperature": 0, "ignore_eos": True}
    engine.ask("/completion", {"prompt": "Hello", "n_predict": 2, **greedy}, limit)  # pages the weights in
    reply = engine.ask("/completion", {"prompt": _COUNTING, "n_predict": 12, **greedy}, limit)
    return Trial(
        program,
        reply["timings"]["prompt_per_second"],
        reply["timings"]["predicted_per_second"],
        reply["content"],
        instructions=list(dict.fromkeys(_INSTRUCTIONS.findall(engine.log.read_text("utf-8", "replace")))),
        gpus=list(engine.gpus),
    )


def _path(folder: Path, program: Program) -> Path:
    return folder / f"trial-{program.version}.json"


def _keep(folder: Path, trial: Trial) -> None:
    values = {name: value for name, value in asdict(trial).items() if name != "program"}
    _path(folder, trial.program).write_text(json.dumps(values), encoding="utf-8")
