"""After a crash, keeps a call that may already have changed something from running a second time."""

import logging

from smalti.agent.approvals import refusal
from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.agent.journal import (
    Journal,
)
from smalti.errors import OutcomeUnknown
from smalti.messages import ToolCall, ToolMessage

log = logging.getLogger(__name__)

_UNKNOWN = (
    "The run was stopped during this call, so its outcome is unknown: it may or may not have taken effect. "
    "It was not run again. Check before you repeat it, and tell the user."
)


class Recovery(Extension):
    """A call that was cut off runs again only if that can do no harm."""

    def __init__(self, run: RunContext, journal: Journal) -> None:
        self._run, self._journal = run, journal
        self._cut_off = set(run.progress.begun)

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        if decided := self._run.progress.refused.get(call.id):
            raise refusal(decided.reason)
        tool = self._run.tools.get(call.name)
        if tool and tool.options.may_run_again:
            return await proceed(call)
        if call.id in self._cut_off:
            log.warning("%.200s was cut off, so its outcome is unknown. It was not run again.", call)
            raise OutcomeUnknown(_UNKNOWN)
        self._journal.sync()  # or after a power cut, the change could be there and its record not
        return await proceed(call)
