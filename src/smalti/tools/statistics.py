"""How often each tool was called, and how it fared."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from smalti.messages import ToolMessage


class _Call(NamedTuple):
    succeeded: bool
    latency_ms: float
    cached: bool
    repaired: bool


def call_statistics(messages: Iterable[ToolMessage]) -> dict[str, Any]:
    """Each tool's calls, failures, repairs, cache hits and time."""
    by_tool: dict[str, list[_Call]] = {}
    for message in messages:
        call = _Call(
            message.status == "success", message.result.latency_ms, message.cached, bool(message.repairs)
        )
        by_tool.setdefault(message.name, []).append(call)
    return {
        "overall": _figures([call for calls in by_tool.values() for call in calls]),
        "by_tool": {name: _figures(by_tool[name]) for name in sorted(by_tool)},
    }


def _figures(calls: Sequence[_Call]) -> dict[str, Any]:
    def per_call(amount: float) -> float:
        return round(amount / len(calls), 4) if calls else 0.0

    successes, hits = sum(call.succeeded for call in calls), sum(call.cached for call in calls)
    latencies = [call.latency_ms for call in calls]
    return {
        "total_calls": len(calls),
        "success_count": successes,
        "error_count": len(calls) - successes,
        "success_rate": per_call(successes),
        "failure_rate": per_call(len(calls) - successes),
        "avg_latency_ms": per_call(sum(latencies)),
        "min_latency_ms": min(latencies, default=0.0),
        "max_latency_ms": max(latencies, default=0.0),
        "cache_hit_count": hits,
        "cache_hit_rate": per_call(hits),
        "recovered_count": sum(call.repaired and call.succeeded for call in calls),
    }
