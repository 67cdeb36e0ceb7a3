"""`auto`: the small model labels each request, and the label picks the model that answers it."""

import logging
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from smalti import settings
from smalti.agent.experts import Expert, ModelSource, describe, ready
from smalti.calling.guided.grammar import write_choice_grammar
from smalti.calling.strategy import read
from smalti.errors import SmaltiError
from smalti.messages import AssistantMessage, Message, SystemMessage, UserMessage
from smalti.models import Complete, Model, Request, choose_model
from smalti.models.choosing import default_model
from smalti.system.concurrency import off_loop
from smalti.tools.request_facts import without_pasted_text

log = logging.getLogger(__name__)

AUTO, EASY, DIFFICULT = "auto", "easy", "difficult"

_INSTRUCTIONS = f"""Label each request with one word. Do not carry it out.
{EASY}: one step will do, such as one fact, one sum, one search or one file
{DIFFICULT}: it has several parts, one step needs the result of another, or it takes reasoning"""
_EXAMPLES = (
    ("Who signed lease.md?", EASY),
    ("Read both offers, work out which is cheaper over three years, and write a note on it.", DIFFICULT),
    ("先查出每个班的人数，再算出要租几辆车。", DIFFICULT),
    ("19 乘以 46 是多少？", EASY),
)


class Router(Model):
    """Chooses a model for each run. A model that is named, not given, is fetched only when it is chosen.

    Args:
        small: Labels each request, and answers the easy ones. By default, `SMALTI_SMALL_MODEL` or `small`.
        large: Answers the others. By default, `SMALTI_LARGE_MODEL` or the best that can be had.
        experts: Those with a model of their own get the requests of their kind.
    """

    name = AUTO

    def __init__(
        self,
        small: ModelSource | None = None,
        large: ModelSource | None = None,
        experts: Sequence[Expert] = (),
    ) -> None:
        self._experts = [expert for expert in experts if expert.model]
        self._sources = {expert.name: expert.model for expert in self._experts} | {
            EASY: small or settings.text("SMALL_MODEL"),
            DIFFICULT: large or settings.text("LARGE_MODEL"),
        }

    @property
    def identity(self) -> str:
        return repr({label: getattr(source, "identity", source) for label, source in self._sources.items()})

    async def label(self, request: str) -> str:
        """An unclear label, or none, counts as `difficult`."""
        turns: list[Message] = [SystemMessage(content=f"{_INSTRUCTIONS}\n{describe(self._experts)}".strip())]
        for example, label in _EXAMPLES:
            turns += [UserMessage(content=example), AssistantMessage(content=label)]
        turns.append(UserMessage(content=without_pasted_text(request)))
        try:
            small = await self.model_for(EASY)
            grammar = write_choice_grammar(self._sources) if await small.find_calling() == "guided" else None
            async with small.connect() as complete:
                asked = Request(turns, grammar=grammar, examples=2 * len(_EXAMPLES))
                completion = await complete(asked, lambda text: None)
        except SmaltiError as error:
            log.warning("The small model could not label the request, so the large one gets it. %s", error)
            return DIFFICULT
        words = re.findall(r"[\w-]+", read(completion, {}).message.content.casefold())
        return next((label for label in self._sources if words == [label.casefold()]), DIFFICULT)

    async def model_for(self, label: str | None) -> Model:
        if source := self._sources.get(label or DIFFICULT, self._sources[DIFFICULT]):
            return await ready(source)
        return await off_loop(partial(default_model, "small" if label == EASY else "large"))

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Complete]:
        """With no request to go by, the large model."""
        async with (await self.model_for(DIFFICULT)).connect() as complete:
            yield complete


def open_model(
    name: str | os.PathLike[str] | None = None, base_url: str | None = None, experts: Sequence[Expert] = ()
) -> Model:
    """`choose_model`, which also knows `auto`. A server gets that name like any other, unless two are set."""
    if (name or settings.text("MODEL")) != AUTO:
        return choose_model(name, base_url)
    if not (base_url := settings.text("BASE_URL") if base_url is None else base_url):
        return Router(experts=experts)
    small, large = settings.text("SMALL_MODEL"), settings.text("LARGE_MODEL")
    if not (small and large):
        return choose_model(AUTO, base_url)
    return Router(choose_model(small, base_url), choose_model(large, base_url), experts)
