"""Asks for a reply again until one is accepted. A rejected try is journalled, but is no step of the run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from smalti.calling.strategy import Emit, Reply


@dataclass(frozen=True)
class Rejection:
    reason: str
    instead: Reply | None = None
    """An earlier reply to settle for, in place of another try."""


async def until_accepted(
    ask: Callable[[], Awaitable[Reply]], review: Callable[[Reply], Awaitable[Reply | Rejection]], emit: Emit
) -> Reply:
    """`review` accepts a reply by returning it, changed or not. It also decides when to stop trying."""
    while True:
        reply = await ask()
        verdict = await review(reply)
        if isinstance(verdict, Reply):
            return verdict
        emit(reply.discarded(verdict.reason))
        if verdict.instead:
            return verdict.instead
