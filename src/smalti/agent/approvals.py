"""Asks whether a call may run. Only the approver decides: what a model or a file says plays no part."""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from smalti.errors import ApprovalNeeded, NotAllowed
from smalti.events import ApprovalDecided, ApprovalRequested, Event
from smalti.system.concurrency import off_loop


class Decision(NamedTuple):
    """An approver's answer."""

    allowed: bool
    reason: str = ""
    """Why not. The model reads it."""


Verdict = Decision | bool | None
Approver = Callable[[ApprovalRequested], Verdict | Awaitable[Verdict]]
"""A function that decides on a call.

It may block or be async. None means that it cannot decide, and the run stops to wait.
"""


def allow_all(request: ApprovalRequested) -> Decision:
    """An approver that lets every call run."""
    return Decision(True)


def refuse_all(request: ApprovalRequested) -> Decision:
    """An approver that lets no call run, and tells the model so."""
    return Decision(False, "there is no one to ask for approval")


async def seek_approval(
    request: ApprovalRequested, approve: Approver | None, record: Callable[[Event], None]
) -> None:
    """Returns only if the call may run."""
    record(request)
    answer = await off_loop(partial(approve, request)) if approve else None
    verdict = await answer if inspect.isawaitable(answer) else answer
    if verdict is None:
        raise ApprovalNeeded(f"{request.call.name} needs approval, and there is no one to ask.")
    allowed, reason = verdict if isinstance(verdict, Decision) else (verdict is True, "")
    record(ApprovalDecided(call_id=request.call.id, allowed=allowed, reason=reason))
    if not allowed:
        raise refusal(reason)


def refusal(reason: str) -> NotAllowed:
    return NotAllowed(f"The user refused this call, so nothing was done{f': {reason}' if reason else '.'}")


def having_decided(
    pending: ApprovalRequested, decision: Decision | bool, approve: Approver | None
) -> Approver:
    """An approval holds only for what was shown. If the file has changed since, the user is asked again."""
    allowed = decision.allowed if isinstance(decision, Decision) else decision

    def approver(request: ApprovalRequested) -> Verdict | Awaitable[Verdict]:
        if request.call.id == pending.call.id and (request.preview == pending.preview or not allowed):
            return decision
        return approve(request) if approve else None

    return approver
