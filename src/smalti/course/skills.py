"""The ten skills, with the course's signatures and its three rules. Each hands the work to a built-in tool.

The rules: a reader refuses the others' suffixes, search starts in `docs`, and code passes a filter.
"""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from smalti import skills
from smalti.course import project
from smalti.course.code_filter import check_code
from smalti.course.files import Json, PathLike
from smalti.errors import UnsupportedFormat
from smalti.internet.searching import Hit
from smalti.skills.code import Case, OutputChars, Seconds, ShortCode
from smalti.skills.conversion import FileName, Format
from smalti.skills.reading import Count, Length, view_part
from smalti.system.concurrency import in_background
from smalti.tools import Arithmetic, Example, ExampleCall, ExistingFile, Folder, Keywords, Passage, Workspace

Function = TypeVar("Function", bound=Callable[..., Any])

_TEXT, _TABLE, _DOCUMENT = (".txt", ".md"), (".csv", ".tsv"), (".pdf", ".docx", ".pptx")
_TABLE_EXAMPLE = Example(
    "How heavy is the heaviest in parcels.csv?", [[ExampleCall("table_analyzer", {"path": "parcels.csv"})]]
)


def workspace_of(data_root: PathLike | None, output_dir: PathLike | None = None) -> Workspace:
    return Workspace(data_root or project.path("data"), output_dir or project.path("outputs/skill_files"))


def _as(built_in: Callable[..., Any], **changes: Any) -> Callable[[Function], Function]:
    """Takes over the built-in tool's view, examples and options."""

    def mark(function: Function) -> Function:
        function.__dict__["tool_options"] = replace(built_in.__dict__["tool_options"], **changes)
        return function

    return mark


def _view_start(output: Json, request: str) -> str:
    """These readers take no offset."""
    cut = f"\n[Only the first {output['num_chars']} characters.]" if output["truncated"] else ""
    return view_part(output | {"truncated": False}, request) + cut


def _of_type(path: str, suffixes: Sequence[str]) -> str:
    if not path.lower().endswith(tuple(suffixes)):
        raise UnsupportedFormat(
            f"{Path(path).name} is not of a type that this skill reads: {', '.join(suffixes)}."
        )
    return path


def _awaited(running: Coroutine[Any, Any, Json]) -> Json:
    with in_background(running) as outcome:
        return outcome.result()


@_as(skills.calculator)
def calculator(expression: Annotated[str, Arithmetic()]) -> Json:
    """Work out any arithmetic.

    Args:
        expression: Numbers, brackets and + - * / // % **
    """
    return skills.calculator(expression)


@_as(skills.file_reader, view=_view_start)
def file_reader(
    path: Annotated[str, ExistingFile(*_TEXT)], max_chars: Length = 2000, *, data_root: str | None = None
) -> Json:
    """Read a .txt or .md file whose path is known.

    Args:
        path: The file's path in the data folder
        max_chars: The most characters to return
    """
    return skills.file_reader(_of_type(path, _TEXT), max_chars, workspace=workspace_of(data_root))


@_as(skills.local_file_search)
def local_file_search(
    query: Annotated[str, Keywords()],
    root_dir: Annotated[str, Folder()] = "docs",
    file_types: Sequence[str] = ("txt", "md"),
    top_k: Annotated[int, Field(ge=1, le=50)] = 5,
    *,
    data_root: str | None = None,
) -> Json:
    """Find something in the user's notes when no path is known.

    Args:
        query: A few keywords
        root_dir: The folder to search, with all below it
        file_types: The suffixes to search
        top_k: The most files to return
    """
    suffixes = tuple(file_types or ("txt", "md"))
    return skills.local_file_search(query, root_dir, suffixes, top_k, workspace=workspace_of(data_root))


@_as(skills.table_analyzer, examples=[_TABLE_EXAMPLE])
def table_analyzer(
    path: Annotated[str, ExistingFile(*_TABLE)],
    max_rows_preview: Count = 5,
    describe: bool = True,
    *,
    data_root: str | None = None,
) -> Json:
    """Count a .csv or .tsv table's rows, and get min, max and mean.

    Args:
        path: The table's path in the data folder
        max_rows_preview: How many rows to show
        describe: Whether to work out statistics
    """
    return skills.table_analyzer(
        _of_type(path, _TABLE),
        max_rows_preview=max_rows_preview,
        describe=describe,
        workspace=workspace_of(data_root),
    )


@_as(skills.format_converter)
def format_converter(
    text: Annotated[str, Passage()],
    target_format: Format,
    output_filename: FileName = None,
    *,
    output_dir: str | None = None,
) -> Json:
    """Save text as a new file: lines as a Markdown list, or "key: value" lines as JSON.

    Args:
        text: The text to convert
        target_format: markdown or json
        output_filename: The new file's name
    """
    return skills.format_converter(
        text, target_format, output_filename, workspace=workspace_of(".", output_dir)
    )


@_as(skills.document_reader, view=_view_start)
def document_reader(
    path: Annotated[str, ExistingFile(*_DOCUMENT)],
    max_chars: Annotated[int, Field(ge=1, le=50_000)] = 4000,
    *,
    data_root: str | None = None,
) -> Json:
    """Read a PDF, Word or PowerPoint document.

    Args:
        path: The document's path in the data folder
        max_chars: The most characters to return
    """
    return skills.document_reader(_of_type(path, _DOCUMENT), max_chars, workspace=workspace_of(data_root))


@_as(skills.read_then_convert)
def read_then_convert(
    path: Annotated[str, ExistingFile(*_TEXT)],
    target_format: Format,
    max_chars: Length = 2000,
    output_filename: FileName = None,
    *,
    data_root: str | None = None,
    output_dir: str | None = None,
) -> Json:
    """Save a .txt or .md file's text as a new Markdown list or JSON file.

    Args:
        path: The file to read
        target_format: markdown or json
        max_chars: The most characters to read
        output_filename: The new file's name
    """
    workspace = workspace_of(data_root, output_dir)
    return skills.read_then_convert(
        _of_type(path, _TEXT), target_format, max_chars, output_filename, workspace=workspace
    )


@_as(skills.python_sandbox, advanced=["timeout_seconds", "max_output_chars"])
def python_sandbox(
    code: ShortCode,
    timeout_seconds: Seconds = 2,
    max_output_chars: OutputChars = 2000,
    *,
    data_root: str | None = None,
) -> Json:
    """Run a short piece of Python, and get what it prints.

    Args:
        code: The code. It can use math and statistics, but no other module and no file.
        timeout_seconds: How long it may run
        max_output_chars: The most characters of output to return
    """
    check_code(code)
    return _awaited(
        skills.python_sandbox(code, timeout_seconds, max_output_chars, workspace=workspace_of(data_root))
    )


@_as(skills.python_unit_test_sandbox, advanced=["timeout_seconds", "max_output_chars"])
def python_unit_test_sandbox(
    code: ShortCode,
    tests: Annotated[Sequence[Case], Field(min_length=1, max_length=20)],
    timeout_seconds: Seconds = 2,
    max_output_chars: OutputChars = 2000,
    *,
    data_root: str | None = None,
) -> Json:
    """Run Python code, then check that each test's expression has its expected value.

    Args:
        code: The code to test
        tests: Each has an expression and its expected value
        timeout_seconds: How long it may all run
        max_output_chars: The most characters of output to return
    """
    for text in (code, *(Case.model_validate(test).expression.strip() for test in tests)):
        check_code(text)
    workspace = workspace_of(data_root)
    return _awaited(
        skills.python_unit_test_sandbox(code, tests, timeout_seconds, max_output_chars, workspace=workspace)
    )


@_as(skills.web_search)
def web_search(
    query: Annotated[str, Field(max_length=200)],
    top_k: Annotated[int, Field(ge=1, le=10)] = 5,
    timeout_seconds: Annotated[float, Field(gt=0, le=10)] = 5,
    mock_results: Sequence[Hit] | None = None,
) -> Json:
    """Search the web.

    Args:
        query: What to search for
        top_k: The most results to return
        timeout_seconds: How long to wait for a search engine
        mock_results: Results to return, with nothing sent
    """
    return skills.web_search(query, top_k, timeout_seconds, mock_results)


SKILLS: dict[str, Callable[..., Any]] = {
    skill.__name__: globals()[skill.__name__] for skill in skills.toolset("extended_tools")
}
