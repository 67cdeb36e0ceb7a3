"""From a run to a note of its conversation."""

from smalti.agent.result import RunResult
from smalti.memory import Memory, Note
from smalti.memory.compression import Compression
from smalti.memory.layout import Kind
from smalti.models import Model


def save_run(
    memory: Memory,
    result: RunResult,
    scope: str,
    *,
    name: str | None = None,
    model: Model | None = None,
    kind: Kind = "conversation",
    if_version: int | None = None,
) -> Note:
    """Without the system prompt, which every run has. `model` shortens a long one, in place of rules."""
    return memory.save_conversation(
        [message for message in result.messages if message.role != "system"],
        name or result.run_id,
        scope,
        answer=result.answer,
        trace={"run_id": result.run_id, "status": result.status, "model": result.model},
        kind=kind,
        compression=Compression(model=model),
        if_version=if_version,
    )
