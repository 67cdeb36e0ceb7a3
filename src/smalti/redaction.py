"""Keeps keys out of what is stored or logged."""

from collections.abc import Collection
from typing import Any


def redacted(value: Any, secrets: Collection[str]) -> Any:
    """Text, or the texts inside lists and dicts, with stars in place of each secret."""
    if not secrets:
        return value
    if isinstance(value, dict):
        return {key: redacted(member, secrets) for key, member in value.items()}
    if isinstance(value, list):
        return [redacted(member, secrets) for member in value]
    if isinstance(value, str):
        for secret in filter(_is_a_real_key, secrets):
            value = value.replace(secret, "***")
    return value


def _is_a_real_key(secret: str) -> bool:
    """Local servers take a placeholder, such as "none" or "anything", which also occurs as a word."""
    return len(secret) >= 8 and not (secret.isalpha() and secret.islower() and len(secret) < 14)
