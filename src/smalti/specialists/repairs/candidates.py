"""Ways to have a small model change code. Shown a bug, it often copies it, so each way asks differently."""

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from smalti.sandbox.testing import TestRun
from smalti.specialists.job import Job
from smalti.specialists.prompt import Prompt
from smalti.specialists.repairs.sources import Source

_MOST_LINES = 14
# No comment at the margin, where a small model would go on to explain itself.
_CODE = r'root ::= "```python\n" (([^`#\n] [^`\n]*)? "\n")+ "```"'
_MEND = Prompt(
    "mend the code",
    "The code has a bug. Give the corrected function, with no comments or tests.",
    grammar=_CODE,
    most_tokens=900,
)
_WRITE_ANEW = Prompt(
    "write the function anew",
    "Write the function whose body is missing, with no comments or tests.",
    grammar=_CODE,
    most_tokens=900,
)


def _about_a_line(line: str) -> str:
    return f"\n\nSuppose that this line is wrong: `{line}`\nIt should be:"


_MEND_A_LINE = Prompt(
    "mend one line",
    "The code has a bug. Give the one line that should stand in place of the wrong one.",
    [
        (
            "```python\ndef last(items):\n    return items[len(items)]\n```\n\nThe test says:\nIndexError"
            + _about_a_line("return items[len(items)]"),
            "`return items[len(items) - 1]`",
        )
    ],
    r'root ::= "`" [^\n` #] [^\n`]* "`"',
    most_tokens=80,
)


@dataclass(frozen=True)
class Candidate:
    source: Source
    text: str
    """The whole file."""
    is_anew: bool = False


async def candidates_for(job: Job, sources: Sequence[Source], failed: TestRun) -> AsyncIterator[Candidate]:
    """The smallest changes first."""

    async def rewritten(source: Source, is_anew: bool, temperature: float) -> Candidate:
        is_anew = is_anew and bool(source.suspects)
        asked = _asked(source, failed, is_anew) + ("" if is_anew else f"\n\nRequest: {job.question}")
        reply = await (_WRITE_ANEW if is_anew else _MEND).ask(
            job.consult, asked, temperature=temperature, seed=1
        )
        code = re.findall(r"(?s)```\w*\n(.*?)(?:```|\Z)", reply) or [reply]
        return Candidate(source, source.with_code(code[-1]), is_anew)

    for source in sources:
        yield await rewritten(source, False, 0)
    for source in sources[:1]:
        for number, line in list(source.suspect_lines().items())[:_MOST_LINES]:
            reply = await _MEND_A_LINE.ask(job.consult, _asked(source, failed, False) + _about_a_line(line))
            yield Candidate(source, source.with_line(number, reply.strip("`\n ").partition("\n")[0]))
        for is_anew, temperature in ((True, 0), (False, 0.9), (True, 0.9)):
            yield await rewritten(source, is_anew, temperature)


def _asked(source: Source, failed: TestRun, is_anew: bool) -> str:
    return f"```python\n{source.shown(without_bodies=is_anew)}\n```\n\nThe test says:\n{failed.failure}"
