"""The calls that the mock reads out of a request, by rules. They prove only the plumbing."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from smalti.course.files import Json
from smalti.language import HAN, fold

_NO_TOOLS = re.compile(
    r"(?:do not|don't|never|without|no need (?:to|for))[^.,;]{0,25}\btools?\b(?! again)|\bno tools\b"
    r"|(?:不需要|不要|不用|无需|无须|别|禁止)(?:使用|调用|用)?(?:任何)?工具"
)
_FILE = re.compile(r"[\w./\\-]*\w\.(txt|md|csv|tsv|pdf|docx|pptx|json)(?![A-Za-z0-9])", re.IGNORECASE)
_VERB_BEFORE_FILE = re.compile(rf"^[{HAN}]+(?=[A-Za-z])|^[{HAN}]*(?:读取|阅读|打开|分析|保存为|输出到)")
_READERS = {"txt": "file_reader", "md": "file_reader", "csv": "table_analyzer", "tsv": "table_analyzer"}
_OUTPUT_CUE = re.compile(r"(?:\b(?:as|to|called|named|into)|为|到|成)\s*$")
_EXPRESSION = re.compile(r"[-(\s]*\d[\d.]*[\s)]*(?:(?:\*\*|//|[-+*/%×÷])[-\s(]*\d[\d.]*[\s)]*)+")
_OPERATORS = {
    "乘以|乘| times | multiplied by ": " * ",
    "除以| divided by ": " / ",
    "加上|加| plus ": " + ",
    "减去|减| minus ": " - ",
}
_QUOTED = re.compile(r"[“\"「‘]([^”\"」’]+)[”\"」’]|(?<![A-Za-z])'([^']+)'")
_CONVERT = re.compile(r"convert|转换|转成|转为|\bturn\b.*\binto\b")
_SEARCH = re.compile(r"search|\bfind\b|look (?:for|through)|搜索|查找|搜一下|检索(?!演)|找一下")
_WEB = re.compile(r"web_search|\bweb\b|internet|online|网上|联网|网络|网页")
_FOLDER = re.compile(
    r"\bunder ([\w/-]+)|\bin (?:the )?([\w/-]+) (?:folder|directory)"
    r"|在 ?([A-Za-z0-9_/-]+) ?(?:目录|文件夹|下|里|中)"
)
_QUERY = re.compile(
    r"(?:\b(?:for|about|mentions?) +(?:(?:recent )?information about |occurrences of )?|搜索|查找|搜一下)"
    r"(.+?)(?= and |[,.?](?: |$)|[，。？]|相关|$)"
)


class MockCall(NamedTuple):
    position: int
    name: str
    args: Json


def calls_for(request: str, offered: Collection[str]) -> list[MockCall]:
    """One for each part of the request, in its order."""
    if _NO_TOOLS.search(fold(request)):
        return []
    calls = [*_running(request)] or [
        *_with_files(request, offered),
        *_searching(request),
        *_calculating(request),
    ]
    return sorted((call for call in calls if call.name in offered), key=lambda call: call.position)


def conversion_in(request: str) -> Json | None:
    """Its format, and the new file's name if there is one."""
    asked = request.partition("\n")[0]
    wants_file = "\n" in request.strip() and re.search(r"json|markdown|\.md", fold(asked))
    if not (_CONVERT.search(fold(asked)) or wants_file):
        return None
    named = [path for found, path in _files_in(asked) if _is_output(found, asked, bool(wants_file))]
    target = {"target_format": "json" if "json" in fold(asked) else "markdown"}
    return target | ({"output_filename": named[0]} if named else {})


def _files_in(text: str) -> Iterator[tuple[re.Match[str], str]]:
    return ((found, _VERB_BEFORE_FILE.sub("", found[0])) for found in _FILE.finditer(text))


def _is_output(found: re.Match[str], text: str, text_follows: bool) -> bool:
    start = found.end() - len(_VERB_BEFORE_FILE.sub("", found[0]))
    return found[1].lower() in ("md", "json") and (text_follows or bool(_OUTPUT_CUE.search(text[:start])))


def _with_files(request: str, offered: Collection[str]) -> Iterator[MockCall]:
    conversion = conversion_in(request)
    asked, _, below = request.partition("\n") if conversion else (request, "", "")
    made = (conversion or {}).get("output_filename")
    files = {path: found for found, path in _files_in(asked) if path != made and found[1].lower() != "json"}
    for path, found in files.items():
        name = _READERS.get(found[1].lower(), "document_reader")
        args: Json = {"path": path}
        if name != "table_analyzer" and (most := re.search(r"(\d+) ?(?:个?字|char)", asked)):
            args["max_chars"] = int(most[1])
        if name == "table_analyzer" and (rows := re.search(r"(?:preview|预览)\D{0,10}(\d+)", fold(asked))):
            args["max_rows_preview"] = int(rows[1])
        if conversion and name == "file_reader" and "read_then_convert" in offered:
            name, args = "read_then_convert", args | conversion
        yield MockCall(found.start(), name, args)
    if conversion and not files:
        cue = _CONVERT.search(fold(asked))
        after_colon, quoted = re.split(": |：", asked, maxsplit=1)[1:], _QUOTED.search(asked)
        text = below.strip() or (quoted and (quoted[1] or quoted[2])) or "".join(after_colon).strip() or asked
        if conversion["target_format"] == "json" and "=" in text and ":" not in text:
            text = re.sub(r", *", "\n", text.rstrip(".")).replace("=", ": ")
        yield MockCall(cue.start() if cue else 0, "format_converter", {"text": text, **conversion})


def _searching(request: str) -> Iterator[MockCall]:
    if not (cue := _SEARCH.search(fold(_FILE.sub(lambda found: " " * len(found[0]), request)))):
        return
    if not re.search(r"search|搜|找", cue[0]) and (_FILE.search(request) or cue[0] == "检索" != request[:2]):
        return  # "find" in a named file, or 检索 as a noun
    rest = re.split(r", (?:and )?(?=convert|calc)|，把|，并", request[cue.start() :])[0]
    quoted, phrase = _QUOTED.search(rest), _QUERY.search(rest)
    query = (
        (quoted and (quoted[1] or quoted[2]))
        or (phrase and phrase[1].strip())
        or rest[len(cue[0]) :].strip()
        or request
    )
    args: Json = {"query": query[:200]}
    if most := re.search(r"(?:top|前) ?(\d+)", fold(request)):
        args["top_k"] = int(most[1])
    if _WEB.search(fold(request)):
        result = {
            "title": f"Mock result for {query[:200]}",
            "url": "https://example.com/",
            "snippet": "Nothing was sent.",
        }
        yield MockCall(cue.start(), "web_search", args | {"mock_results": [result]})
    else:
        folder = _FOLDER.search(request)
        yield MockCall(
            cue.start(),
            "local_file_search",
            args | ({"root_dir": folder[folder.lastindex or 0]} if folder else {}),
        )


def _calculating(request: str) -> Iterator[MockCall]:
    text = re.sub(
        r"\d{4}[-/]\d\d?[-/]\d\d?", "", _FILE.sub(lambda found: " " * len(found[0]), fold(request[:2000]))
    )
    for words, sign in _OPERATORS.items():
        text = re.sub(rf"(?<=[\d)]) ?(?:{words}) ?(?=[\d(])", sign, text)
    for found in _EXPRESSION.finditer(text):
        expression = found[0].strip().rstrip(".")
        while expression.count("(") != expression.count(")") and (
            expression[0] == "(" or expression[-1] == ")"
        ):
            expression = (
                expression[1:] if expression.count("(") > expression.count(")") else expression[:-1]
            ).strip()
        yield MockCall(found.start(), "calculator", {"expression": expression})


def _running(request: str) -> Iterator[MockCall]:
    asked = fold(request)
    given = re.search(r"```(?:python)?\n?(.+?)```|(\bdef \w+\(.+|\bprint\(.+\))", request, re.DOTALL)
    code = (given[1] or given[2]).strip().rstrip(".。") if given else None
    if "python_unit_test_sandbox" in asked or ("python" in asked and re.search(r"\btest|测试", asked)):
        pairs = re.findall(r"([A-Za-z_]\w*\([^()]*\)) ?==? ?([^\s,，、。]+)", request)
        tests = [{"expression": call, "expected": _literal(value.rstrip("."))} for call, value in pairs[:20]]
        args = {
            "code": code or "pass  # a mock writes no code",
            "tests": tests or [{"expression": "True", "expected": True}],
        }
        yield MockCall(0, "python_unit_test_sandbox", args)
    elif "python_sandbox" in asked or (
        "python" in asked and re.search(r"\b(?:run|use|execute)\b|运行|执行", asked)
    ):
        values = re.search(r"\[[-\d., ]*\d *\]", request)
        summed = (
            values and f"values = {values[0]}\nprint('sum', sum(values), 'mean', statistics.mean(values))"
        )
        yield MockCall(0, "python_sandbox", {"code": code or summed or "print('A mock writes no code.')"})


def _literal(text: str) -> object:
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval({"true": "True", "false": "False", "null": "None"}.get(text, text))
        return value if isinstance(value, str | int | float | None) else text
    return text
