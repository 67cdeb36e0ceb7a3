"""Import paths of earlier releases. Each still imports, and takes its names from where they are now."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "agent.faults": ["agent.extensions.whole_replies"],
    "agent.guidance": ["agent.extensions.guidance"],
    "agent.memory_tools": ["agent.memory.tools"],
    "agent.output": ["agent.extensions.structured_output"],
    "agent.prompts": ["agent.extensions.prompt_record"],
    "agent.recovery": ["agent.extensions.recovery", "agent.journal.resuming"],
    "agent.remembering": ["agent.memory.remembering"],
    "agent.repetition": ["agent.extensions.repetition"],
    "agent.saving": ["agent.memory.saving"],
    "agent.skill_folders": ["agent.extensions.skill_folders"],
    "agent.transcript": ["agent.journal.transcript"],
    "concurrency": ["system.concurrency"],
    "course.scoring": ["evaluation.calls"],
    "decoding": ["text.decoding"],
    "files.index": ["search.files", "search.file_index"],
    "files.passages": ["search.snippets"],
    "grants": ["agent.grants"],
    "language": ["text.language"],
    "loopback": ["system.loopback"],
    "memory.course_index": ["_compat.course_index"],
    "memory.embedder": ["search.embedder"],
    "memory.keywords": ["search.keywords"],
    "memory.words": ["search.words"],
    "models.engine_process": ["models.engine.process"],
    "models.steady_prompt": ["models.engine.client"],
    "redaction": ["text.redaction"],
    "scale.crew": ["scale", "scale.workers"],
    "startup": ["_compat.moved"],
    "tools.audit": ["course.schema_audit"],
    "tools.grounding.arithmetic": ["tools.grounding.text"],
    "tools.grounding.code": ["tools.grounding.text"],
    "tools.grounding.keywords": ["tools.grounding.text"],
    "tools.grounding.passages": ["tools.grounding.text"],
}
_RENAMED = {"scale": {"Crew": "Pool", "Station": "Worker", "crew_for": "open_pool"}}

quick_imports = nullcontext  # it changed the host's garbage collector, which a library must not do


class _OldModule(ModuleType):
    """Loads nothing until one of its names is used."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return dir(self)
        for module in () if name.startswith("__") else self._new_places():
            if hasattr(module, name):
                return getattr(module, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return sorted({name for module in self._new_places() for name in vars(module) if name[0] != "_"})

    def _new_places(self) -> Iterator[ModuleType]:
        return (import_module(f"smalti.{path}") for path in MOVED[self.__name__.removeprefix("smalti.")])


def keep_old_paths(package_name: str) -> None:
    """Called at the end of a package's `__init__`. It adds to no module but Smalti's own."""
    package = sys.modules[package_name]
    for path in MOVED:
        parent, _, name = (whole := f"smalti.{path}").rpartition(".")
        if parent == package_name:
            sys.modules[whole] = old = _OldModule(whole)
            old.__spec__ = ModuleSpec(whole, None)
            setattr(package, name, old)
    for old_name, name in _RENAMED.get(package_name.removeprefix("smalti."), {}).items():
        setattr(package, old_name, getattr(package, name))
        package.__all__.append(old_name)
