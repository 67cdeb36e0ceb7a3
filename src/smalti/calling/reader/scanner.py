"""One pass over a reply, from left to right. Markup inside a call's values is never seen as markup."""

import re
from dataclasses import dataclass

from smalti.calling.reader import quoting
from smalti.calling.reader.cursor import Broken, Cursor, CutOff
from smalti.calling.reader.drafts import Draft, Format, Found, Offered, unreadable
from smalti.calling.reader.formats import MARKED, MARKERS, UNMARKED
from smalti.errors import UnreadableReply

MOST_BROKEN_CALLS = 20
"""Each may be read to the end of the reply, so this limit keeps the time linear."""

REASONING_START = r"<think(?:ing)?>|\[THINK\]|<\|channel>thought"
REASONING_END = r"</think(?:ing)?>|\[/THINK\]|<channel\|>"
_END_TOKEN = (
    r"<\|(?:im_end|endoftext|eot_id|eom_id|eot|eom|end|return|observation|user)\|>|<｜end▁of▁sentence｜>"
    r"|<end_of_turn>|<turn\|>|<eos>|<\|tool_response>|<start_function_response>|</s>(?=\s*\Z)"
)
_FORMATS = {format.name: format for format in (*MARKED, *UNMARKED)}
_OPENERS = {
    "reasoning_start": REASONING_START,
    "reasoning_end": REASONING_END,
    "end_token": _END_TOKEN,
    **{format.name: format.opener for format in MARKED},
    "fence": r"(?<!`)`{3,}(?=[\w+-]*[ \t]*(?:\r?\n|[{\[]))|^~{3,}",
    "quotation": r"``[^`\n][^\n]{0,500}?``|`[^`\n]{1,500}`|^ {0,3}>.*",
    **{format.name: format.opener for format in UNMARKED},
}
_NEXT_OPENER = re.compile(
    "|".join(f"(?P<{name}>{opener})" for name, opener in _OPENERS.items()), re.MULTILINE
)
_LANGUAGES_OF_CALLS = ("", "json", "jsonc", "json5", "xml")
_DEBRIS = re.compile(r"(?:`+|</tool_call>|</[\w｜▁]*|\}|\s)*")


@dataclass(frozen=True)
class _Mark:
    """How things stood where reasoning began."""

    position: int = 0
    content_count: int = 0
    call_count: int = 0
    had_prose: bool = False
    problem: UnreadableReply | None = None


class Scanner:
    """Sorts a reply into content, reasoning and calls."""

    def __init__(self, text: str, offered: Offered, *, in_fence: bool = False) -> None:
        self.content: list[str] = []
        self.reasoning: list[str] = []
        self.calls: list[Draft] = []
        self.problem: UnreadableReply | None = None
        self._text = text
        self._offered = offered
        self._in_fence = in_fence
        self._position = 0
        self._prose_start = 0
        """Where the text after the last piece of markup begins."""
        self._open_reasoning: _Mark | None = None
        self._reasoned = False
        self._broken_calls = 0
        self._has_prose = False
        self._has_markers = False

    def scan(self) -> "Scanner":
        while opener := _NEXT_OPENER.search(self._text, self._position):
            self._position = opener.end()
            match opener.lastgroup:
                case "reasoning_start":
                    self._start_reasoning(opener)
                case "reasoning_end":
                    self._end_reasoning(opener)
                case "end_token":
                    self._drop_end_token(opener)
                case "fence":
                    self._read_fence(opener)
                case str(name) if name in _FORMATS:
                    self._read_format(_FORMATS[name], opener)
        self._finish()
        return self

    def _take(self, start: int, end: int, found: Found) -> None:
        """Keep the prose before this markup, and what the markup holds."""
        prose = self._text[self._prose_start : start]
        if not (self.calls and _DEBRIS.fullmatch(prose)):
            self.content.append(prose)
            self._has_prose |= bool(prose.strip())
        self.content.append(found.content)
        self.reasoning.append(found.reasoning)
        self.calls += found.calls
        self._position = self._prose_start = end

    def _read_format(self, format: Format, opener: re.Match[str]) -> None:
        start, text = opener.start(), self._text
        if format.markers and opener[0][-1] in ">]" and quoting.is_mention(text, opener.end(), self._offered):
            return
        cursor = Cursor(text, start)
        try:
            found = format.read(cursor, self._offered)
        except Broken as error:
            if format.markers or not quoting.is_example(text, start, len(text), self._prose_start):
                self._note_problem(error, start)
            found = None
        while cursor.position > opener.end() and text[cursor.position - 1].isspace():
            cursor.position -= 1
        end = max(cursor.position, opener.end())
        if found is None:
            # A broken draft may have swallowed the end of the reasoning.
            swallowed = self._open_reasoning and re.compile(REASONING_END).search(text, start, end)
            self._position = max(swallowed.start() if swallowed else end, self._position)
        elif self._is_quoted(format, start, end):
            self._position = end
        else:
            self._has_markers |= bool(format.markers)
            self._take(start, end, found)

    def _is_quoted(self, format: Format, start: int, end: int) -> bool:
        if quoting.is_in_quotes(self._text, start, end):
            return True
        return not format.markers and quoting.is_example(self._text, start, end, self._prose_start)

    def _note_problem(self, error: Broken, start: int) -> None:
        nearby = self._text[start : start + 200]
        named = [name for name in self._offered if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", nearby)]
        self.problem = self.problem or unreadable(error, min(named, key=nearby.find, default=None))
        self._broken_calls += 1
        swallowed_the_rest = isinstance(error, CutOff) and not self._open_reasoning
        if swallowed_the_rest or self._broken_calls > MOST_BROKEN_CALLS:
            self._position = len(self._text)

    def _read_fence(self, opener: re.Match[str]) -> None:
        """A fenced block is text, unless it holds only calls and is not offered as an example."""
        text, start = self._text, opener.start()
        if self._in_fence or self._open_reasoning:
            return
        if (
            self._prose_start
            and not text[self._prose_start : start].strip()
            and not self._opens_block(opener)
        ):
            return  # stray backticks after a call
        info = re.compile(r"[\w+-]*").match(text, opener.end())
        body_start = info.end() if info else opener.end()
        closer = re.compile(rf"(?:^ {{0,3}}|(?<=[}}\]>])){opener[0]}[`~]*(?=[ \t]*(?:\r?$|<))", re.M).search(
            text, body_start
        )
        body_end, end = closer.span() if closer else (len(text), len(text))
        self._position = end
        if text[opener.end() : body_start].lower() not in _LANGUAGES_OF_CALLS:
            return
        inside = Scanner(text[body_start:body_end].strip(), self._offered, in_fence=True).scan()
        only_json = not inside._has_markers and text[body_start:body_end].lstrip().startswith(("{", "["))
        alone = not self._has_prose and not text[self._prose_start : start].strip()
        if not (only_json or alone) or quoting.is_example(text, start, end, self._prose_start):
            return
        if inside.problem:
            self.problem = self.problem or inside.problem
        elif inside._prose_start and not inside._has_prose and inside.content:
            self._take(start, end, Found(inside.calls, "".join(inside.content)))

    def _opens_block(self, opener: re.Match[str]) -> bool:
        return re.compile(r"\w|\s*[{\[]").match(self._text, opener.end()) is not None

    def _start_reasoning(self, opener: re.Match[str]) -> None:
        if not self._open_reasoning and not self._is_in_sentence(opener):
            self._take(opener.start(), opener.end(), Found())
            self._open_reasoning = _Mark(
                opener.end(), len(self.content), len(self.calls), self._has_prose, self.problem
            )

    def _end_reasoning(self, opener: re.Match[str]) -> None:
        """All since the reasoning began was a draft. Some templates begin it in the prompt."""
        if not self._open_reasoning and (self._reasoned or self._is_in_sentence(opener)):
            return
        began = self._open_reasoning or _Mark()
        del self.content[began.content_count :], self.calls[began.call_count :]
        self.reasoning.append(self._text[began.position : opener.start()])
        self.problem, self._open_reasoning, self._reasoned = began.problem, None, True
        self._has_prose = self._has_prose and began.had_prose
        self._prose_start = opener.end()

    def _is_in_sentence(self, opener: re.Match[str]) -> bool:
        """As in "it writes <think> first"."""
        before = self._text[max(opener.start() - 2, self._prose_start) : opener.start()]
        return re.search(r"""[\w,] \Z|["'“(（]\Z|[用在以和与]\Z""", before) is not None

    def _is_mention(self, opener: re.Match[str]) -> bool:
        return quoting.is_mention(self._text, opener.end(), self._offered)

    def _drop_end_token(self, opener: re.Match[str]) -> None:
        struck_out = opener[0] == "</s>" and "<s>" in self._text[self._prose_start : opener.start()]
        if not struck_out and not self._is_mention(opener):
            self._take(opener.start(), opener.end(), Found())

    def _finish(self) -> None:
        rest = self._text[self._prose_start :].strip()
        next_call_began = rest and any(begun.startswith(rest) for begun in (*MARKERS, *self._offered))
        if self.calls and next_call_began and rest.strip("`"):
            self.problem = self.problem or unreadable(CutOff())
        if not (self._prose_start and _DEBRIS.fullmatch(rest)):
            self.content.append(self._text[self._prose_start :])
            self._has_prose |= bool(rest)
        if self._open_reasoning:  # a call made without closing the reasoning still counts
            content_count = self._open_reasoning.content_count
            self.reasoning += self.content[content_count:]
            del self.content[content_count:]
