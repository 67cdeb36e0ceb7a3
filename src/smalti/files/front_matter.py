"""The YAML between two lines of `---` at the top of a Markdown file."""

import re
from typing import Any

LONGEST_FRONT_MATTER = 20_000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\n---[ \t]*(?:\r?\n|\Z)", re.DOTALL)


def split_front_matter(content: str) -> tuple[str, str]:
    """The YAML, which may be empty, and the text after it."""
    found = _FRONT_MATTER.match(content[:LONGEST_FRONT_MATTER])
    return (found[1], content[found.end() :]) if found else ("", content)


def read_fields(front_matter: str) -> Any:
    """With every value as text. Raises `ValueError` for what is not YAML."""
    import yaml

    # People write "description: Use when: ...", which YAML allows only in quotes.
    quoted = re.sub(r"(?m)^(description|title): +(?![\"'|>])(?=.*: )", r"\1: >-\n  ", front_matter)
    try:
        return yaml.load(quoted, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"its front matter is not YAML ({' '.join(str(error).split())})") from None
