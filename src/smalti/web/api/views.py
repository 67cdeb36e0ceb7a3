"""What stands behind an answer: a file at the quoted place, and a query's rows."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from smalti import evidence
from smalti.web.failures import Conflict, NotFound
from smalti.web.locations import BINARY, Download, Location
from smalti.web.previews import Preview, Wanted, preview_of
from smalti.web.query_rows import QueryRows, rows_of, write_rows
from smalti.web.records import read_run
from smalti.web.service import Served, Service

router = APIRouter(tags=["views"])
Number = Annotated[int, Path(ge=0, le=1_000_000, description="Its place in the run's evidence, from 0.")]


class PageOfFile(Location):
    page: int = Field(1, ge=1, le=1_000_000)


@router.post("/files/preview")
def preview_file(wanted: Wanted, service: Served) -> Preview:
    with wanted.readable_in(service.site.workspace) as file:
        return preview_of(file, wanted)


@router.get("/files/picture", response_class=Response, responses={200: BINARY})
def draw_page(wanted: Annotated[PageOfFile, Query()], service: Served) -> Response:
    """A page of a PDF or a picture, as PNG. An SVG file comes as an attachment, which only `img` can show."""
    from smalti.files.documents.showing import page_as_png

    if wanted.name.lower().endswith(".svg"):
        return Download(wanted.file_in(service.site.workspace), wanted.name, "image/svg+xml")
    with wanted.readable_in(service.site.workspace) as file:
        return Response(page_as_png(file, wanted.page), media_type="image/png")


@router.get("/runs/{run_id}/evidence/{number}/rows")
def get_rows(run_id: str, number: Number, service: Served) -> QueryRows:
    """The first 1,000 of a query, which is run again for this."""
    return rows_of(_query(run_id, number, service), service.site.workspace)


@router.get("/runs/{run_id}/evidence/{number}/table", response_class=Download, responses={200: BINARY})
def download_rows(
    run_id: str, number: Number, service: Served, behind: bool = False, format: Literal["xlsx", "csv"] = "csv"
) -> Download:
    """All of them. With `behind`, those that the query summed up."""
    write = partial(write_rows, _query(run_id, number, service), service.site.workspace, behind)
    return Download.made_by(write, "rows" if behind else "result", f".{format}")


def _query(run_id: str, number: int, service: Service) -> evidence.Query:
    started, progress = read_run(run_id)
    if started.workspace != str(service.site.workspace.root):
        raise Conflict("That run is of another workspace.")
    if not isinstance(item := next(iter(progress.result.evidence[number:]), None), evidence.Query):
        raise NotFound("That run has no such query.")
    return item
