"""`native`: the server puts the tools in the prompt, and picks out the calls."""

from smalti.calling.live_text import LiveProse
from smalti.calling.strategy import Emit, Reply, Strategy, advertised, read, schemas_of
from smalti.models.base import Complete, Request
from smalti.tools import Facts


class Native(Strategy):
    async def next_reply(self, facts: Facts, complete: Complete, emit: Emit) -> Reply:
        request = Request(facts.messages, schemas_of(advertised(facts.tools)))
        return read(await complete(request, LiveProse(facts.tools, emit).add), facts.tools)
