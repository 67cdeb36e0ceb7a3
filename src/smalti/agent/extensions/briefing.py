"""Puts each request's briefing in front of it. It is kept on the request, so later prompts begin the same."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from smalti.agent.extension import Extension, Proceed
from smalti.messages import Message, UserMessage
from smalti.models import EmbeddedModel, Model
from smalti.models.base import Completion, Request
from smalti.search.embedder import Embedder
from smalti.search.multilingual import embedder_for_files
from smalti.specialists.briefing import write_briefing
from smalti.system.concurrency import off_loop
from smalti.tools import Facts, Tool, Workspace


class Briefed(Extension):
    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        return await proceed(replace(request, messages=list(map(_with_briefing, request.messages))))


async def briefing_for(prompt: str, tools: Iterable[Tool], workspace: Workspace, model: Model) -> str:
    if not any(tool.options.wants_briefing for tool in tools):
        return ""
    facts = Facts(workspace, {}, [UserMessage(content=prompt)])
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
