"""Keeps keys out of what is stored or logged."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Any


def redacted(value: Any, secrets: Collection[str]) -> Any:
    """Text, or the texts inside lists and dicts, with a mark in place of each secret."""
    return _replaced(value, _marks(secrets))


def restored(value: Any, secrets: Collection[str]) -> Any:
    """The reverse, so that a call which holds a key is resumed as it was written."""
    return _replaced(value, {mark: secret for secret, mark in _marks(secrets).items()})


def _marks(secrets: Collection[str]) -> dict[str, str]:
    """Four digits of a hash tell two keys apart, and are too few to check a guess by."""
    real = filter(_is_a_real_key, secrets)
    return {secret: f"***{hashlib.sha256(secret.encode()).hexdigest()[:4]}***" for secret in real}


def _replaced(value: Any, texts: Mapping[str, str]) -> Any:
    if texts and isinstance(value, dict):
        return {key: _replaced(member, texts) for key, member in value.items()}
    if texts and isinstance(value, list):
        return [_replaced(member, texts) for member in value]
    for old, new in texts.items() if isinstance(value, str) else ():
        value = value.replace(old, new)
    return value


def _is_a_real_key(secret: str) -> bool:
    """Local servers take a placeholder, such as "none" or "anything", which also occurs as a word."""
    return len(secret) >= 8 and not (secret.isalpha() and secret.islower() and len(secret) < 14)
