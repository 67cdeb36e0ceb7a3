"""The table analyser. The model says which rows and how to arrange them, and every figure is computed."""

from typing import Annotated, Any

from smalti.files.tables import TABLE_SUFFIXES, open_table
from smalti.skills import examples
from smalti.skills.reading import Count
from smalti.skills.table_view import view_table
from smalti.tools import Column, Condition, ExistingFile, Sheet, Workspace, tool


@tool(
    read_only=True,
    cacheable=True,
    view=view_table,
    examples=examples.TABLE,
    advanced=["describe"],
    superseded_by="ask_files",
    # Before it has seen the columns, a small model fills in all of these with guesses.
    follow_up=["sheet", "group_by", "sort_by", "lowest_first", "max_rows_preview"],
)
def table_analyzer(
    path: Annotated[str, ExistingFile(*TABLE_SUFFIXES, if_named=[".txt"])],
    sheet: Annotated[str | None, Sheet(of="path")] = None,
    where: Annotated[str | None, Condition(of="path")] = None,
    group_by: Annotated[str | None, Column(of="path", optional=True, or_period=True)] = None,
    sort_by: Annotated[str | None, Column(of="path", optional=True)] = None,
    lowest_first: bool = False,
    max_rows_preview: Count = 5,
    describe: bool = True,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Count a table's rows, and get min, max, mean and total.

    Args:
        describe: Whether to work out statistics
        where: e.g. city = Oslo
    """
    from smalti.files.tables.analysis import Question, analyse  # numpy is slow to load

    file = workspace.file(path)
    table = open_table(file, sheet or None)
    question = Question(
        where or "", group_by or "", sort_by or "", not lowest_first, max_rows_preview, describe
    )
    return {
        "path": workspace.relative(file),
        **({"sheet": table.sheet, "sheets": table.sheets} if table.sheets else {}),
        "num_columns": len(table.columns),
        "columns": table.columns,
        **analyse(table, question),
    }
