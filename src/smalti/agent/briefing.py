"""Puts each request's briefing in front of it. It is kept on the request, so later prompts begin the same."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from smalti.agent.extension import Extension, Proceed
from smalti.concurrency import off_loop
from smalti.messages import Message, UserMessage
from smalti.models import EmbeddedModel, Model
from smalti.models.base import Completion, Request
from smalti.search.embedder import Embedder
from smalti.search.multilingual import embedder_for_files
from smalti.specialists.briefing import write_briefing
from smalti.tools import Facts

if TYPE_CHECKING:
    from smalti.agent.agent import Agent


class Briefed(Extension):
    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        return await proceed(replace(request, messages=list(map(_with_briefing, request.messages))))


async def briefing_for(prompt: str, agent: "Agent", model: Model) -> str:
    if not any(tool.options.wants_briefing for tool in agent.tools):
        return ""
    facts = Facts(agent.workspace, {}, [UserMessage(content=prompt)])
    return await off_loop(partial(write_briefing, facts, embedder_beside(model)))


def embedder_beside(model: Model) -> Embedder | None:
    """It is fetched unasked only for a user whose model Smalti runs too."""
    return embedder_for_files(may_download=isinstance(model, EmbeddedModel))


def _with_briefing(message: Message) -> Message:
    if isinstance(message, UserMessage) and message.briefing:
        return message.model_copy(
            update={"content": f"{message.briefing}\n\n{message.content}", "briefing": ""}
        )
    return message
