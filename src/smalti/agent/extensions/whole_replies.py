"""Gets a run past replies that break off."""

import asyncio
from dataclasses import replace
from itertools import count

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.calling import Reply
from smalti.errors import AnswerCutOff, StopRun, StreamBroken, UnreadableReply
from smalti.events import ReplyDiscarded
from smalti.messages import AssistantMessage
from smalti.models.chat_refusals import ONLY_THOUGHT
from smalti.tools import Facts

MOST_BROKEN_STREAMS = 3


class WholeReplies(Extension):
    """A broken stream is asked for again. So is an answer that hit the length limit, but shorter."""

    def __init__(self, run: RunContext) -> None:
        self._run = run

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        for broken_streams in count(1):
            try:
                reply = await proceed(facts)
                break
            except UnreadableReply as error:  # the server's own parser gave up
                return Reply(AssistantMessage(), problem=error)
            except StreamBroken as error:
                self._run.record(ReplyDiscarded(reason=str(error)))
                if broken_streams == MOST_BROKEN_STREAMS:
                    raise
                await asyncio.sleep(0.25 * broken_streams)
        if reply.cut_off and not reply.problem and not reply.message.tool_calls:
            if reply.message.reasoning and not reply.message.content and self._run.progress.rejected_in_a_row:
                self._run.record(reply.discarded("it was cut off"))
                raise StopRun("answer_cut_off", ONLY_THOUGHT)
            # The half that was written is left out: it fills the window, and a model would only repeat it.
            return replace(reply, message=AssistantMessage(), problem=AnswerCutOff(reply.message.content))
        return reply
