"""`native`: the server puts the tools in the prompt, and picks out the calls."""

from smalti.calling.live_text import LiveProse
from smalti.calling.strategy import Emit, Reply, Strategy
from smalti.models.base import Complete, Request
from smalti.tools import Facts


class Native(Strategy):
    async def next_reply(self, facts: Facts, complete: Complete, emit: Emit) -> Reply:
        return self.read(
            await complete(Request(facts.messages, self.schemas), LiveProse(self.tools, emit).add)
        )
