"""The calls that the mock reads out of a request."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from smalti.course.files import Json
from smalti.course.mock.arithmetic import expressions_in
from smalti.course.mock.paths import files_in, without_files
from smalti.text.language import fold

_NO_TOOLS = re.compile(
    r"(?:do not|don't|never|without|no need (?:to|for))[^.,;]{0,25}\btools?\b(?! again)|\bno tools\b"
    r"|(?:不需要|不要|不用|无需|无须|(?<!分)别|禁止)(?:使用|调用|用)?(?:任何)?工具"
)
_READERS = {"txt": "file_reader", "md": "file_reader", "csv": "table_analyzer", "tsv": "table_analyzer"}
_MOST_CHARS = re.compile(r"(?:前|最多读取?|first|at most|up to) ?(\d+) ?(?:个?字|char)")
_ROWS = re.compile(r"(?:preview|预览|前|first)\D{0,10}(\d+) ?(?:行|rows?)")
_TOP = re.compile(r"(?:top|前) ?(\d+)")
_QUOTED = re.compile(r"[“\"「‘]([^”\"」’]+)[”\"」’]|(?<![A-Za-z])'([^']+)'")
_CONVERT = re.compile(r"convert|转换|转成|转为|\bturn\b.*\binto\b")
_SEARCH = re.compile(
    r"(?<![a-z])search|\bfind\b|look (?:for|through)|搜索|查找|搜一下|找一下|^(?:请|帮我)?检索"
)
_WEB = re.compile(r"web_search|\bweb\b|internet|search online|网上|联网|上网|网络搜索|网页")
_FOLDER = re.compile(
    r"\bunder ([\w/-]+)|\b(?:in|the) ([\w/-]+) (?:folder|directory)"
    r"|在 ?([A-Za-z0-9_/-]+) ?(?:目录|文件夹|下|里|中)"
)
_QUERY = re.compile(
    r"(?:\b(?:for|about|mentions?) +(?:(?:recent )?information about |occurrences of )?"
    r"|(?:搜索|查找|检索|[搜找]一下)(?:一下)?(?:关于|包含|提到|有关)?)"
    r"(.+?)(?= and |[,.?](?: |$)|[，。？]|相关|的文[件档]|$)"
)
_CODE = re.compile(
    r"```(?:python)?\n?(.+?)```|(?::\s|：)\s*([A-Za-z].*\(.*)|(\bdef \w+\(.+|\bprint\(.+\))", re.DOTALL
)


class MockCall(NamedTuple):
    position: int
    name: str
    args: Json


def calls_for(request: str, offered: Collection[str]) -> list[MockCall]:
    """One for each part of the request, in its order."""
    if _NO_TOOLS.search(fold(request)):
        return []
    sums = [
        MockCall(at, "calculator", {"expression": text})
        for at, text in expressions_in(fold(without_files(request)))
    ]
    calls = [call for call in _running(request) if call.name in offered]
    calls = calls or [*_with_files(request, offered), *_searching(request, bool(sums)), *sums]
    return sorted((call for call in calls if call.name in offered), key=lambda call: call.position)


def conversion_in(request: str) -> Json | None:
    """Its format, and the new file's name if there is one."""
    asked, _, below = request.partition("\n")
    made = [file.path for file in files_in(asked) if file.is_output]
    if not (_CONVERT.search(fold(asked)) or (made and below.strip())):
        return None
    target = {"target_format": "json" if "json" in fold(asked) else "markdown"}
    return target | ({"output_filename": made[0]} if made else {})


def _with_files(request: str, offered: Collection[str]) -> Iterator[MockCall]:
    conversion = conversion_in(request)
    asked, _, below = request.partition("\n") if conversion else (request, "", "")
    files = {f.path: f for f in files_in(asked) if f.suffix != "json" and not (conversion and f.is_output)}
    for file in files.values():
        name = _READERS.get(file.suffix, "document_reader")
        limit, cue = ("max_rows_preview", _ROWS) if name == "table_analyzer" else ("max_chars", _MOST_CHARS)
        args: Json = {"path": file.path} | _number_as(limit, cue, asked)
        if conversion and name == "file_reader" and "read_then_convert" in offered:
            name, args = "read_then_convert", args | conversion
        yield MockCall(file.position, name, args)
    if conversion and not files:
        verb = _CONVERT.search(fold(asked))
        after_colon = "".join(re.split(": |：", asked, maxsplit=1)[1:]).strip()
        text = below.strip() or _quoted_in(asked) or after_colon or asked
        if conversion["target_format"] == "json" and "=" in text and ":" not in text:
            text = re.sub(r", *", "\n", text.rstrip(".")).replace("=", ": ")
        yield MockCall(verb.start() if verb else 0, "format_converter", {"text": text, **conversion})


def _searching(request: str, has_sums: bool) -> Iterator[MockCall]:
    cue = _SEARCH.search(without_files(request).lower())
    if not cue or (cue[0] == "find" and (has_sums or files_in(request))):
        return
    rest = re.split(r", (?:and )?(?=convert|calc)|，把|，并", request[cue.start() :])[0]
    phrase = _QUERY.search(rest)
    query = (_quoted_in(rest) or (phrase[1] if phrase else rest[len(cue[0]) :]).strip() or request)[:200]
    args: Json = {"query": query} | _number_as("top_k", _TOP, request)
    if _WEB.search(fold(request)):
        result = {
            "title": f"Mock result for {query}",
            "url": "https://example.com/",
            "snippet": "Nothing was sent.",
        }
        yield MockCall(cue.start(), "web_search", args | {"mock_results": [result]})
    else:
        folders = {"root_dir": "".join(found.groups(""))} if (found := _FOLDER.search(request)) else {}
        yield MockCall(cue.start(), "local_file_search", args | folders)


def _running(request: str) -> Iterator[MockCall]:
    asked, given = fold(request), _CODE.search(request)
    code = "".join(given.groups("")).strip().rstrip(".。") if given else None
    is_python = "python" in asked and bool(code or not files_in(request))
    if "python_unit_test_sandbox" in asked or (is_python and re.search(r"\btest|测试", asked)):
        pairs = re.findall(r"([A-Za-z_]\w*\([^()]*\)) ?==? ?([^\s,，、。]+)", request)[:20] or [
            ("True", "true")
        ]
        tests = [{"expression": call, "expected": _literal(value.rstrip("."))} for call, value in pairs]
        yield MockCall(
            0, "python_unit_test_sandbox", {"code": code or "pass  # a mock writes no code", "tests": tests}
        )
    elif "python_sandbox" in asked or (is_python and re.search(r"\b(?:run|use|execute)\b|运行|执行", asked)):
        values = re.search(r"\[[-\d., ]*\d *\]", request)
        summed = (
            values and f"values = {values[0]}\nprint('sum', sum(values), 'mean', statistics.mean(values))"
        )
        yield MockCall(0, "python_sandbox", {"code": code or summed or "print('A mock writes no code.')"})


def _number_as(name: str, cue: re.Pattern[str], request: str) -> Json:
    found = cue.search(fold(request))
    return {name: int(found[1])} if found else {}


def _quoted_in(text: str) -> str:
    return "".join(next(iter(_QUOTED.findall(text)), ()))


def _literal(text: str) -> object:
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval({"true": "True", "false": "False", "null": "None"}.get(text, text))
        return value if isinstance(value, str | int | float | None) else text
    return text
