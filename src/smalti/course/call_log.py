"""`tool_call_log.jsonl`, and the statistics that are drawn from it."""

import json
import logging
from pathlib import Path
from typing import Any

from smalti.course.files import InputError, Json, Outdir, PathLike, read_text, timestamp
from smalti.course.formats import exported
from smalti.messages import SkillResult, ToolMessage
from smalti.tools.statistics import call_statistics

log = logging.getLogger(__name__)

CALL_LOG = "tool_call_log.jsonl"


def log_call(
    out: Outdir,
    toolset: str,
    message: ToolMessage,
    original_args: Any,
    *,
    recovery: bool = True,
    cache_folder: Path | None = None,
    cache_key: str | None = None,
) -> None:
    is_stored = cache_folder and cache_key and message.status == "success"
    out.log(
        CALL_LOG,
        toolset=toolset,
        tool_call_id=message.tool_call_id,
        name=message.name,
        status=message.status,
        args=message.result.input,
        skill_result=json.loads(exported(message)["content"]),
        latency_ms=message.result.latency_ms,
        cache={
            "enabled": cache_folder is not None,
            "hit": message.cached,
            "cache_key": cache_key,
            "cache_path": f"{cache_folder}/{cache_key}.json" if is_stored else None,
        },
        recovery={
            "enabled": recovery,
            "recovered": bool(message.repairs) and message.status == "success",
            "repairs": message.repairs,
            "original_args": original_args,
        },
    )


def write_statistics(call_log: PathLike, out: Outdir) -> Json:
    report = {"generated_at": timestamp(), "source": str(call_log), **call_statistics(_logged(call_log))}
    out.write_json("tool_stats_report.json", report)
    return report


def _logged(call_log: PathLike) -> list[ToolMessage]:
    messages, unread = [], []
    for number, line in enumerate(read_text(call_log).split("\n"), 1):
        try:
            if line.strip():
                entry = json.loads(line)
                fields = {"status": entry["status"], "latency_ms": entry.get("latency_ms") or 0}
                message = ToolMessage(
                    tool_call_id="",
                    result=SkillResult(skill_name=entry["name"], input={}, **fields),
                    view="",
                    cached=bool((entry.get("cache") or {}).get("hit")),
                    repairs=["repaired"] if (entry.get("recovery") or {}).get("recovered") else [],
                )
                messages.append(message)
        except (ValueError, LookupError, TypeError, AttributeError):
            unread.append(number)
    if unread and not messages:
        raise InputError(f"{call_log} is not a {CALL_LOG}: no line of it is a call's record.")
    if unread:
        log.warning(
            "%d lines of %s are left out, from line %d: they are no calls.", len(unread), call_log, unread[0]
        )
    return messages
