"""The words by which people mark a correction, an addition or a denial, in English and Chinese."""

import re


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


MOVED = _any_of("moved|relocated", "搬家?[到去]?")
CHANGED = _any_of(
    f"{MOVED.pattern}|changed my mind|changed|switched|renamed|rescheduled|postponed|updated?|became"
    "|raised|increased|decreased|(?:went|gone) (?:up|down)|instead|actually"
    "|correction|wrong|mistake|no longer|any ?more",
    "[改换变][成为到用在]?|推迟到?|提前到?|[涨降调]到|调整[为到成]?|更正|纠正|更新为?|其实|[说记弄打写搞看]错|不再|不对",
)
NOW = _any_of("now|(?<=my )new|(?<=our )new|(?<=the )new|currently", "现在|目前|如今|已经|(?<=的)新|新的")
ALSO = _any_of("also|too|another|as well", "也|还|另外?")
NOT = _any_of("not|never|no longer|cannot|[a-z]+n['’]t", "不[再是]?|没有?")
LINK = _any_of(f"is|are|am|was|were|will be|{CHANGED.pattern}", r"[是叫在为对=]")
"""It ends a statement's subject."""
PLACED = _any_of("lives?|in|at|on", "[住在]")
LIVES = _any_of("lives?", "住")
NAMED = _any_of("called|named|renamed", "名字|名(?=叫)")
KEEP = _any_of(
    "remember|note|keep in mind|(?:don['’]t|not|never) forget|for future reference",
    "(?:帮我|以后)?记[住得下]|记一下|(?:别|不要)忘[了记]?",
)
DROP = _any_of(
    "(?<!n't )(?<!n’t )(?<!not )forget|delete|remove|erase|drop|stop remembering|no longer",
    "(?<![别要])忘[掉记了]|删|清[除掉空]|[别不][要用再]?再?记",
)
OF_ONESELF = _any_of("i|we|my|our|the|actually|correction|update", "我|咱|其实|更正|[^请帮把]{2,15}是")
"""A sentence that begins so tells, and does not order."""
ASKS = re.compile(
    r"[?？]$|^(?:what|when|where|which|who|why|how|is|are|do|does|did|can|could)\b"
    r"|\b(?:wonder|want to know)\b|什么|多少|哪|谁|怎么|几(?![乎何])|[吗呢]\W*$",
    re.IGNORECASE,
)
"""People often leave out the question mark."""
POLITE = _any_of(
    "user|please|sorry|by the way|usually|normally", "用户|请|一下|抱歉|之前|刚才|一般|平时|通常"
)
