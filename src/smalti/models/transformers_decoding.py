"""What the Transformers backend adds to `generate`: a grammar, the first token's odds, and a prompt cache."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from smalti.errors import ModelError
from smalti.models.constraints.patterns import as_one_lexeme


class FirstTokenOdds:
    """A logits processor that changes nothing. It must come before the grammar's, as in llama.cpp."""

    def __init__(self, tokenizer: Any, count: int) -> None:
        self._tokenizer, self._count = tokenizer, count
        self.odds: dict[str, float] = {}

    def __call__(self, tokens: Any, scores: Any) -> Any:
        if self._count and not self.odds:
            chances, likeliest = torch.softmax(scores[0].float(), -1).topk(self._count)
            self.odds = {
                self._tokenizer.decode([t]): c for t, c in zip(likeliest, chances.tolist(), strict=True)
            }
        return scores


class HeldToGrammar:
    """A logits processor that rules out each token that the grammar does not allow next."""

    def __init__(self, vocabulary: Any, grammar: str) -> None:
        import llguidance

        self._matcher = llguidance.LLMatcher(
            vocabulary, llguidance.grammar_from("gbnf", as_one_lexeme(grammar)), log_level=0
        )
        self._has_begun = False

    def __call__(self, tokens: Any, scores: Any) -> Any:
        if self._has_begun:
            self._matcher.consume_token(int(tokens[0, -1]))
        self._has_begun = True
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        if self._matcher.is_error():
            raise ModelError(f"The reply could not be held to its grammar: {self._matcher.get_error()[:300]}")
        return scores.masked_fill(allowed[: scores.shape[-1]].to(scores.device) == 0, -torch.inf)


class PromptCaches:
    """The model's state after its latest prompts. Specialists take turns, so one would never be reused."""

    def __init__(self) -> None:
        self._kept: list[tuple[list[int], Any]] = []

    def take(self, prompt: list[int]) -> tuple[Any, int]:
        """A cache that holds the start of the prompt, and how many tokens that is. Or None and 0."""
        best, most = None, 0
        for place, (tokens, cache) in enumerate(self._kept):
            shared = _shared_length(tokens, prompt[:-1])  # the last token must be read, to get the next
            is_usable = shared == len(tokens) or (_can_rewind(cache) and shared > len(tokens) / 4)
            if is_usable and shared > most:
                best, most = place, shared
        if best is None:
            return None, 0
        tokens, cache = self._kept.pop(best)
        if most < len(tokens):
            cache.crop(most - len(tokens))
        return cache, most

    def keep(self, tokens: list[int], cache: Any, most_tokens: int) -> None:
        if cache is not None:
            self._kept.append((tokens[:-1], cache))  # the last one was written, but not read
        while sum(len(kept) for kept, _ in self._kept) > most_tokens:
            del self._kept[0]


def _can_rewind(cache: Any) -> bool:
    """Not with recurrent layers or a sliding window."""
    plain = transformers.cache_utils.DynamicLayer
    return type(cache) is transformers.DynamicCache and all(type(layer) is plain for layer in cache.layers)


def _shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))
