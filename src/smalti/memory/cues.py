"""Words that say how a sentence is meant. None of them is by itself enough to drop a fact."""

import re


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


CORRECTS = _any_of("actually|correction|update(?=:)|now", "其实|更正(?:一下)?|说错了|现在")
CHANGES = _any_of("changed|moved|switched|instead", "[改换搬]")
LEAD_IN = re.compile(r"^(?:please )?(?:remember|note)(?: that|[:,])|^请?记住", re.IGNORECASE)
KEEP = _any_of(
    "remember|note|keep in mind|(?:don['’]t|not|never) forget|for future reference",
    "(?:帮我|以后)?记[住得下]|记一下|(?:别|不要)忘[了记]?",
)
DROP = _any_of(
    "(?<!n't )(?<!n’t )(?<!not )forget|delete|remove|erase|drop|stop remembering|no longer",
    "(?<![别要])忘[掉记了]|删|清[除掉空]|[别不][要用再]?再?记",
)
ASKS = re.compile(
    r"[?？]$|^(?:what|when|where|which|who|why|how|is|are|do|does|did|can|could)\b"
    r"|\b(?:wonder|want to know)\b|什么|多少|哪|谁|怎么|几(?![乎何])|[吗呢]\W*$",
    re.IGNORECASE,
)
"""People often leave out the question mark."""
