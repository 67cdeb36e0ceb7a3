"""`smalti doctor`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from smalti.cli import options
from smalti.cli.failures import FAILED


def doctor(
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    workspace: options.WorkspaceFolder = Path(),
    offline: Annotated[bool, typer.Option("--offline", help="Ask neither the hub nor a server.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check the set-up, and say how to mend each fault.

    It downloads nothing. It asks your server if you named one, and the hub only if the model is not here.

    Example: smalti doctor -m smol
    """
    from functools import partial

    from smalti.cli.doctor import configs, machine, models
    from smalti.cli.doctor.findings import Check, examine
    from smalti.cli.terminal import print_json, printable
    from smalti.files.workspace import Workspace

    folder = Workspace(workspace).root
    checks: dict[str, Check] = {
        "Settings": configs.check_settings,
        "MCP": partial(configs.check_mcp, folder),
        "Course": partial(configs.check_course, folder / "configs"),
        "Disk": machine.check_disk,
        "RAM": machine.check_ram,
        "Engine": machine.check_engine,
        "Sandbox": machine.check_sandbox,
        "Model": partial(models.check_model, model, base_url, offline),
        "Embedder": models.check_embedder,
        "Memory": configs.check_memory,
    }
    findings = []
    for finding in examine(checks):
        findings.append(finding)
        if not as_json:
            print(printable(f"{finding.verdict:8}{finding.subject:10}{finding.text}"), flush=True)
    if as_json:
        print_json([asdict(finding) for finding in findings])
    if any(finding.verdict == "fault" for finding in findings):
        raise typer.Exit(FAILED)
