"""The table analyser. The model says which rows and how to arrange them, and every figure is computed."""

from typing import Annotated, Any

from pydantic import Field

from smalti.files.tables import TABLE_SUFFIXES, open_table
from smalti.skills import examples
from smalti.skills.table_view import view_table
from smalti.tools import Column, Condition, ExistingFile, Sheet, Workspace, tool


@tool(
    read_only=True,
    cacheable=True,
    view=view_table,
    examples=examples.TABLE,
    advanced=["describe"],
)
def table_analyzer(
    path: Annotated[str, ExistingFile(*TABLE_SUFFIXES, if_named=[".txt"])],
    sheet: Annotated[str | None, Sheet(of="path")] = None,
    where: Annotated[str | None, Condition(of="path")] = None,
    group_by: Annotated[str | None, Column(of="path", optional=True, or_period=True)] = None,
    sort_by: Annotated[str | None, Column(of="path", optional=True)] = None,
    ascending: bool = False,
    max_rows_preview: Annotated[int, Field(ge=0)] = 5,
    describe: bool = True,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Count the rows of a CSV table or spreadsheet, and get each column's min, max, mean and total.

    Args:
        describe: Whether to work out statistics
        where: Such as: city = Oslo and age > 30
    """
    from smalti.files.tables.analysis import Question, analyse  # numpy is slow to load

    file = workspace.file(path)
    table = open_table(file, sheet or None)
    question = Question(where or "", group_by or "", sort_by or "", not ascending, max_rows_preview, describe)
    return {
        "path": workspace.relative(file),
        **({"sheet": table.sheet, "sheets": table.sheets} if table.sheets else {}),
        "num_columns": len(table.columns),
        "columns": table.columns,
        **analyse(table, question),
    }
