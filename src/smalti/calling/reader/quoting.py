"""Tells a call that a reply makes from one that it only talks about."""

import re

from smalti.calling.reader.drafts import Offered
from smalti.text.language import HAN

_NEARBY = 200
_PROSE = re.compile(
    rf"""[ \t]*(?:[.,;:!?)'"”’，。、；：）…]|[{HAN}])|[ \t]+[A-Za-z]+(?![\w.-]*\s*[(\[{{]|\w|\s*<arg)"""
)
_INTRODUCES_EXAMPLE = re.compile(
    r"\b(?:(?:for|an|this|one) example|example(?: call| of|:)|e\.g\.|for instance"
    r"|looks? (?:something )?like|such as|would (?:be|send|write|call|use|reply|emit)"
    r"|you (?:can|could|would|might)|(?:the|this) (?:format|syntax|shape))"
    r"|例如|比如|示例|举例|例子|像这样|格式[是为如]|你可以",
    re.IGNORECASE,
)
_DISOWNS = re.compile(
    r"\b(?:only|just|merely) an? (?:example|illustration|sample)"
    r"|\b(?:not|n't) (?:actually )?(?:run|call|execut|sen[dt])"
    r"|[只仅]是.{0,6}(?:示例|例子)|仅供参考",
    re.IGNORECASE,
)


def is_mention(text: str, marker_end: int, offered: Offered) -> bool:
    """Whether a sentence goes on after the marker, as in "the <tool_call> tag"."""
    after = text[marker_end : marker_end + _NEARBY]
    return _PROSE.match(after) is not None and not after.lstrip("\"' ").startswith(tuple(offered))


def is_in_quotes(text: str, start: int, end: int) -> bool:
    return text[max(start - 1, 0) : start] + text[end : end + 1] in ('""', "''", "“”", "‘’", "「」")


def is_example(text: str, start: int, end: int, prose_start: int) -> bool:
    """Whether the prose around `text[start:end]`, from `prose_start` on, offers it as an example."""
    before, after = text[max(start - _NEARBY, prose_start) : start], text[end : end + _NEARBY]
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    if re.search(r"\w", line_before) and re.match(r"[\s,，)]*\w", line_after):
        return True  # in the middle of a sentence
    lead_in = re.split(r"(?<!e\.g)[.!?]\s|[。！？\n]", before.rstrip() + " ")[-1]
    return bool(_INTRODUCES_EXAMPLE.search(lead_in) or _DISOWNS.search(after.partition("{")[0]))
