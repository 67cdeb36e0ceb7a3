"""Proves that a server obeys a constraint. One that does not know the field ignores it without a word."""

import hashlib
import json
import re
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from smalti import settings
from smalti.messages import UserMessage
from smalti.models.base import Complete, Request
from smalti.models.chat_refusals import Refused

WORD = "zorvik"
"""No model says it of its own accord."""
_REQUEST = Request(
    [UserMessage(content="Say hello.")],
    grammar=f'root ::= "{WORD}"',
    sampling={"max_tokens": 24, "logprobs": True, "top_logprobs": 2},
)
_OF_THE_CONSTRAINT = re.compile(r"grammar|schema|format|ebnf|structured", re.IGNORECASE)
_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Proof:
    fault: str = ""
    """Empty where it obeys."""
    gives_odds: bool = False


async def prove(complete: Complete, identity: str) -> Proof:
    """Only a success is kept. Asking costs little, but pushes a prompt out of a small server's cache."""
    path = _path(identity)
    with suppress(OSError, ValueError, TypeError):
        if time.time() - path.stat().st_mtime < _KEPT_SECONDS:
            return Proof(**json.loads(path.read_bytes()))
    proof = await _tried(complete)
    if not proof.fault:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(asdict(proof)), encoding="utf-8")
    return proof


def forget_proof(identity: str) -> None:
    with suppress(OSError):
        _path(identity).unlink()


async def _tried(complete: Complete) -> Proof:
    try:
        completion = await complete(_REQUEST, lambda text: None)
    except Refused as error:
        if not _OF_THE_CONSTRAINT.search(error.body):
            raise
        return Proof(f"it refused one: {error}")
    has_thought = bool(completion.reasoning.strip())
    if completion.text.strip().strip('"') == WORD and not has_thought:
        return Proof(gives_odds=bool(completion.first_token_odds))
    if has_thought:
        return Proof("the model thinks first. Turn thinking off in the server's own settings.")
    return Proof("it ignored one. A newer version of it may obey.")


def _path(identity: str) -> Path:
    return settings.home() / "proofs" / f"{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}.json"
