"""The files that a request names."""

import re
from typing import NamedTuple

from smalti.text.language import HAN

_FILE = re.compile(r"[\w./\\-]{0,200}?\w\.(txt|md|csv|tsv|pdf|docx|pptx|json)(?![A-Za-z0-9])", re.IGNORECASE)
# Chinese has no spaces, so the sentence runs into the name.
_BEFORE_THE_NAME = re.compile(
    rf"^[^/\\]*[{HAN}](?=[A-Za-z][\w-]*[./\\])|^[^/\\]*(?:读取|阅读|打开|分析|总结|看看|一下|保存为|输出到|把|将)|^[和与及]"
)
_SAVED_AS = re.compile(
    r"(?:\b(?:as|called|named|(?:write|save|output) (?:\w+ )?(?:to|into))|为|到|成|给我一个|wants? an?)\s*$"
)


class Named(NamedTuple):
    position: int
    path: str
    suffix: str
    is_output: bool


def files_in(text: str) -> list[Named]:
    named = []
    for found in _FILE.finditer(text[:4000]):
        path, suffix = _BEFORE_THE_NAME.sub("", found[0]), found[1].lower()
        start = found.end() - len(path)
        named.append(
            Named(start, path, suffix, suffix in ("md", "json") and bool(_SAVED_AS.search(text[:start])))
        )
    return named


def without_files(text: str) -> str:
    """All else keeps its place."""
    for file in files_in(text):
        text = text[: file.position] + " " * len(file.path) + text[file.position + len(file.path) :]
    return text
