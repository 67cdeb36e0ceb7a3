"""The last resort for Python: Monty, an interpreter that can reach nothing but its mounts."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_monty import AsyncMonty, MontyError, MountDir, ResourceLimits

from smalti import settings
from smalti.sandbox.base import Limits, Outcome, Output, Value

_FOLDER = "/workspace"
# Monty has `statistics` from 1.7, which needs Python 3.11.
_IMPORTS = "import math\ntry:\n    import statistics\nexcept ImportError:\n    pass"


async def run_in_monty(code: str, expressions: Sequence[str], workspace: Path, limits: Limits) -> Outcome:
    outputs = {"stdout": Output(limits.output_chars), "stderr": Output(limits.output_chars)}
    outcome = Outcome(workdir=_FOLDER)
    caps: ResourceLimits = {"max_memory": limits.memory_bytes, "max_suspensions": 1_000_000}
    caps["max_feed_duration_secs"] = limits.seconds + 1  # for a worker that outlives this process

    async def run() -> None:
        with MountDir(host_path=workspace, virtual_path=_FOLDER, mode="read-only") as mount:
            # A mount cannot leave out a part, and Smalti's home holds keys.
            shown = not settings.home().resolve().is_relative_to(workspace)
            context: dict[str, Any] = {"mount": mount, "cwd": _FOLDER} if shown else {}
            context["print_callback"] = lambda stream, text: outputs[stream].add(text)
            async with AsyncMonty() as pool, pool.checkout(script_name="<code>", limits=caps) as session:
                await session.feed_run(_IMPORTS)
                await session.feed_run(code, **context)
                for expression in expressions:
                    try:
                        plain, shown_as = await session.feed_run(
                            f"_ = ({expression}\n)\n_, repr(_)", **context
                        )
                        outcome.values.append(Value(_as_json(plain, shown_as), shown_as))
                    except MontyError as error:
                        outcome.values.append(Value(error=_last_line(error)))

    try:
        await asyncio.wait_for(run(), limits.seconds)
    except asyncio.TimeoutError:
        outcome.timed_out, outcome.returncode = True, -9
    except MontyError as error:
        outcome.returncode = 1
        outputs["stderr"].add(error.display() if hasattr(error, "display") else _last_line(error))
    outcome.stdout, outcome.stderr = map(str, outputs.values())
    outcome.truncated = any(output.truncated for output in outputs.values())
    return outcome


def _last_line(error: MontyError) -> str:
    return f"{type(error.exception()).__name__}: {error.exception()}"


def _as_json(value: Any, otherwise: str) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return otherwise
