"""A specialist's prompt, and the way in which it reaches the model."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from smalti.calling.guided.grammar import write_choice_grammar
from smalti.messages import AssistantMessage, Message, SystemMessage, UserMessage
from smalti.models.base import Completion, Request

Consult = Callable[[str, Request], Awaitable[Completion]]
"""Asks the model apart from the conversation. The text says what for."""


@dataclass(frozen=True)
class Prompt:
    """Instructions and worked examples. They never change, so the engine reads them only once."""

    purpose: str
    instructions: str
    examples: Sequence[tuple[str, str]] = ()
    grammar: str | None = None
    most_tokens: int = 200

    async def ask(self, consult: Consult, *turns: str, **sampling: Any) -> str:
        """`turns` are the user's and the model's, alternately."""
        return (await self._complete(consult, turns, self.grammar, sampling)).text.strip()

    async def chances(self, consult: Consult, question: str, words: Collection[str]) -> dict[str, float]:
        """How likely each word is as the reply. 0 or 1 where the backend gives no probabilities."""
        wanted = {"logprobs": True, "top_logprobs": 10}
        completion = await self._complete(consult, [question], write_choice_grammar(words), wanted)
        said = next(iter(re.findall("[a-z]+", completion.text.lower())), "")
        odds = dict.fromkeys(words, 0.0)
        for token, chance in (completion.first_token_odds or {said: 1.0}).items():
            if start := token.strip().lower():
                for word in [word for word in words if word.startswith(start)][:1]:
                    odds[word] += chance
        return {word: chance / (sum(odds.values()) or 1) for word, chance in odds.items()}

    async def chance_of_yes(self, consult: Consult, question: str) -> float:
        return (await self.chances(consult, question, ("yes", "no")))["yes"]

    async def _complete(
        self, consult: Consult, turns: Sequence[str], grammar: str | None, sampling: dict[str, Any]
    ) -> Completion:
        texts = [*(text for example in self.examples for text in example), *turns]
        messages: list[Message] = [SystemMessage(content=self.instructions)]
        messages += [
            AssistantMessage(content=t) if n % 2 else UserMessage(content=t) for n, t in enumerate(texts)
        ]
        options = {"max_tokens": self.most_tokens, **sampling}
        request = Request(messages, grammar=grammar, sampling=options, examples=2 * len(self.examples))
        return await consult(self.purpose, request)
