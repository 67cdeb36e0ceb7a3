"""Checks of the files that a user writes."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from smalti import settings
from smalti.cli.building import configured_experts, with_settings
from smalti.cli.doctor.findings import Remarks, unfailing
from smalti.cli.doctor.models import check_loading
from smalti.cli.recipe import Recipe
from smalti.course.memory_config import MemoryConfig
from smalti.course.model_config import ModelConfig, experts_in
from smalti.course.tools_config import tool_names_in
from smalti.errors import SmaltiError
from smalti.mcp import read_servers
from smalti.mcp.config import WORKSPACE_FILE
from smalti.memory import Memory
from smalti.models.downloading import NotHere


def check_settings() -> Remarks:
    settings.config()
    for name in settings.WHOLE_NUMBERS:
        settings.whole_number(name)
    with_settings(Recipe())
    configured_experts()
    files = [str(file.absolute()) for file in (Path(".env"), settings.config_path()) if file.is_file()]
    yield "ok", f"Read from {' and '.join(['the environment', *files])}."


def check_mcp(workspace: Path) -> Remarks:
    """No server is started: one that came with the workspace may not be trusted yet."""
    for file in filter(Path.is_file, (settings.home() / "mcp.json", workspace / WORKSPACE_FILE)):
        yield from unfailing(partial(_check_servers, file, workspace))


def _check_servers(file: Path, workspace: Path) -> Remarks:
    for server in (server.expanded() for server in read_servers(file)):
        program, search = server.command, server.env.get("PATH")
        if (
            not program
            or shutil.which(program, path=search)
            or Path(workspace, server.cwd or "", program).is_file()
        ):
            yield "ok", f"{file} names the server {server.name}."
        else:
            yield "fault", f"{server.name} in {file} needs {program}. Install it, or give its full path."


def check_course(folder: Path) -> Remarks:
    """Only in a course's folder, since any project may have a `configs/model.yaml`."""
    if not (folder.parent / "code" / "b1_agent_runtime.py").is_file():
        return
    checks: dict[str, Callable[[Path], Remarks]] = {
        "model.yaml": _check_course_model,
        "expert_models.yaml": lambda file: [("ok", f"{file} has {len(experts_in(file))} experts.")],
        "tools.yaml": lambda file: [("ok", f"{file} has {len(tool_names_in(file))} tools.")],
        "memory.yaml": _check_course_memory,
    }
    for name, check in checks.items():
        yield from unfailing(partial(check, folder / name))


def _check_course_model(file: Path) -> Remarks:
    try:
        yield "ok", f"{file} uses {ModelConfig(file).choose().model.name}."
    except NotHere as missing:
        yield "warning", f"{file}: {missing}"


def _check_course_memory(file: Path) -> Remarks:
    config = MemoryConfig(file)
    yield "ok", f"{file} keeps its notes in {config.root}."
    try:
        yield from check_loading(config.embedder())
    except SmaltiError as error:
        yield "warning", f"{file}: only keywords can be searched. {error}"


def check_memory() -> Remarks:
    memory = Memory()
    yield "ok", f"{memory.folder} holds {len(memory.notes())} notes."
    if waiting := len(memory.proposals()):
        yield "warning", f"{waiting} changes to the memory wait for `smalti memory review`."
