"""What a note, a fact, an id and a scope may be."""

import re

from smalti import settings
from smalti.errors import UsageError
from smalti.text.redaction import redacted

MAX_NAME_CHARS = 1000
MAX_FACT_CHARS = 1000


def as_fact(text: str) -> str:
    check_text(text, "fact")
    if len(text) > MAX_FACT_CHARS:
        raise UsageError(f"A fact may have at most {MAX_FACT_CHARS} characters. Make it shorter.")
    return str(redacted(" ".join(text.split()), secrets()))


def secrets() -> list[str]:
    return list(filter(None, [settings.text("API_KEY")]))


def check_text(text: str, what: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"The {what} is empty. Give it some text.")
    if re.search("[\ud800-\udfff]", text):
        raise UsageError(f"The {what} holds bytes that are not text. Check its encoding.")


def check_names(id: str | None = None, scope: str | None = None) -> None:
    for what, name in (("id", id), ("scope", scope or None)):
        if name is not None:
            check_text(name, what)
            if len(name) > MAX_NAME_CHARS or re.search("[\0-\x1f\x7f-\x9f\u2028\u2029]", name):
                raise UsageError(f"A note's {what} is one line of at most {MAX_NAME_CHARS} characters.")
