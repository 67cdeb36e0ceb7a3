"""A result that is too long goes to a file. The model gets a preview, and a tool to read on with."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from smalti import settings
from smalti.agent.context.excerpts import excerpt, matching_passages
from smalti.agent.extension import current_call
from smalti.errors import InvalidArgument, StorageError
from smalti.files.replacing import replacing
from smalti.messages import ToolMessage, to_json
from smalti.text.language import terms
from smalti.text.redaction import redacted
from smalti.tools import tool


def results_folder() -> Path:
    return settings.home() / "results"


def offloaded(message: ToolMessage, request: str, tokens: int, secrets: Collection[str]) -> ToolMessage:
    """`tokens` is the size of the preview."""
    view, result = message.view, message.result
    path = _save(redacted(view, secrets), ".txt")
    preview = excerpt(view, terms(request), tokens)
    if result.error:
        result = result.model_copy(update={"error": result.error.model_copy(update={"message": preview})})
    else:
        is_plain = result.output == {"result": view}
        whole = path if is_plain else _save(to_json(redacted(result.output, secrets)), ".json")
        result = result.model_copy(update={"output": {"preview": preview, "saved_to": str(whole)}})
    call = f'read_result(id="{message.tool_call_id}"'
    advice = (
        f"[Shortened from {len(view):,} characters, and saved to a file. "
        f'To read it, call {call}, offset=0). To search it, call {call}, find="words").]'
    )
    return message.model_copy(
        update={"result": result, "view": f"{preview}\n{advice}", "saved_to": str(path)}
    )


def whole_output(message: ToolMessage) -> dict[str, Any] | None:
    """What the tool gave, also where that went to a file."""
    output = message.result.output
    if not (message.saved_to and output and output.keys() == {"preview", "saved_to"}):
        return output
    try:
        text = Path(output["saved_to"]).read_bytes().decode()
    except OSError:  # the user has cleared the folder
        return output
    return {"result": text} if output["saved_to"] == message.saved_to else dict(json.loads(text))


def _save(text: str, suffix: str) -> Path:
    data = text.encode(errors="replace")
    path = results_folder() / f"{hashlib.sha256(data).hexdigest()[:32]}{suffix}"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path, 0o600) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise StorageError.writing(f"a long result to {path}", error) from error
    return path


def _view(output: dict[str, Any], request: str) -> str:
    more = output.get("next_offset")
    return str(output["content"]) + (f"\n[To read on, call again with offset={more}.]" if more else "")


@tool(read_only=True, view=_view, advanced=["max_chars"], length_parameter="max_chars")
def read_result(
    id: str, offset: Annotated[int, Field(ge=0)] = 0, find: str = "", max_chars: int = 2000
) -> dict[str, Any]:
    """Read a result that was shortened, from an offset, or find words in it."""
    run, _ = current_call.get()
    results = (m for m in run.result.messages if isinstance(m, ToolMessage) and m.tool_call_id == id)
    if not (message := next(results, None)):
        raise InvalidArgument(
            f"No result that is still kept has the id {id!r}. Check the id, or read it anew."
        )
    text = Path(message.saved_to).read_bytes().decode() if message.saved_to else message.view
    if find.strip():
        passages = matching_passages(text[offset:], terms(find), max_chars // 2)
        return {"content": "\n…\n".join(passages) or "Those words are not in it."}
    end = offset + max_chars
    return {
        "content": text[offset:end] or "There is no more.",
        "next_offset": end if end < len(text) else None,
    }
