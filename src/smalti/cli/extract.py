"""`smalti extract`"""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from smalti.cli import options
from smalti.cli.batch import keep, worker
from smalti.cli.failures import FAILED
from smalti.cli.recipe import Recipe

if TYPE_CHECKING:
    from smalti.specialists.extraction.fields import Extract, Field

_FILES_LISTED = 30
_FORM = "NAME[:TYPE[:DESCRIPTION]]"


def extract(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="An xlsx, CSV, TSV or JSONL file.")
    ],
    field: Annotated[
        list[str] | None,
        typer.Option("--field", "-f", metavar=_FORM, help="A column: text, number or date. May be repeated."),
    ] = None,
    each: Annotated[
        list[str] | None,
        typer.Option(
            metavar=_FORM, help="A column of a file's own rows, such as an invoice's lines. May be repeated."
        ),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Read every file again.")] = False,
    model: options.ModelName = None,
    base_url: options.BaseUrls = None,
    calling: options.Calling = None,
    concurrency: options.Concurrency = None,
    ray: options.RayAddress = None,
    as_json: options.Json = False,
) -> None:
    """Take values out of documents and scans, into a table. A second run reads only what has changed.

    Example: smalti extract receipts --field shop --field date:date --field total:number -o receipts.xlsx
    """
    from smalti.batch import fault_of, open_ledger
    from smalti.cli.terminal import note, print_json
    from smalti.extraction.finding import files_in
    from smalti.extraction.running import extract_row, extracts_in, rows_for
    from smalti.extraction.saving import check_output, progress_file, save
    from smalti.scale import open_pool, spread
    from smalti.specialists.extraction.fields import Field, checked_fields

    fields = checked_fields(
        [*map(Field.read, field or ()), *(Field.read(one, repeats=True) for one in each or ())]
    )
    check_output(out := out.expanduser())
    recipe = Recipe(model=model, calling=calling and calling.value, toolset="none", guidance=False)
    rows = rows_for(files_in(paths, out), fields)
    with open_ledger(rows, progress_file(out), of_files=True, afresh=fresh) as ledger:
        if ledger.done < ledger.total:
            with open_pool(
                partial(worker, recipe, base_url or [None], concurrency, extract_row, has_tools=False), ray
            ) as pool:
                keep(spread(ledger.missing(), pool, fault_of), ledger, "Files")
        save(partial(extracts_in, ledger), fields, out)
        note(f"Saved {out}: {ledger.total:,} file(s), of which {ledger.done:,} had been read before.")
        doubted, statuses = _list_doubted(extracts_in(ledger), fields), ledger.statuses()
    if as_json:
        print_json(
            {"results": str(out), "total": ledger.total, "done_before": ledger.done, "need_a_look": doubted}
        )
    if statuses.keys() != {"success"}:
        note("The model failed on some files. The same command tries those again.", "yellow")
        raise typer.Exit(FAILED)


def _list_doubted(extracts: Iterable[tuple[str, "Extract"]], fields: Sequence["Field"]) -> int:
    from smalti.cli.terminal import note, one_line
    from smalti.specialists.extraction.sheets import doubts_in, rows_of

    count = 0
    for name, found in extracts:
        doubts = (
            f"{column}: {why}"
            for row in rows_of(found, fields)
            for column, why in doubts_in(row, found).items()
        )
        if (reasons := " ".join(dict.fromkeys([found.error, *doubts])).strip()) and (
            count := count + 1
        ) <= _FILES_LISTED:
            if count == 1:
                note("These need a look:", "yellow")
            note(f"  {one_line(f'{name}: {reasons}', 200)}", "yellow")
    if not 0 < count <= _FILES_LISTED:
        note(
            f"  … and {count - _FILES_LISTED:,} more. See the column `doubts`."
            if count
            else "None needs a look."
        )
    return count
