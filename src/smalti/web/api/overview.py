"""What a page needs first."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from smalti.concurrency import off_loop
from smalti.web.limits import MAX_UPLOAD_BYTES
from smalti.web.markdown import Element, elements_of
from smalti.web.service import Served
from smalti.web.site import Choices

MAX_MARKDOWN_CHARS = 200_000

router = APIRouter(tags=["server"])


class Overview(BaseModel):
    workspace: str
    first_page: str
    defaults: Choices
    options: dict[str, list[str]]
    max_upload_bytes: int = MAX_UPLOAD_BYTES


class Markdown(BaseModel):
    text: str = Field(max_length=MAX_MARKDOWN_CHARS)


@router.get("/site")
async def describe_site(service: Served) -> Overview:
    """The workspace, the default settings, and what each setting may be."""
    site = service.site
    await site.refresh_options()
    options = await off_loop(site.options)
    return Overview(
        workspace=str(site.workspace.root),
        first_page=site.first_page,
        defaults=site.defaults,
        options=options,
    )


@router.post("/markdown")
def parse_markdown(markdown: Markdown) -> list[Element | str]:
    """A tree of elements, with no raw HTML and no pictures."""
    return elements_of(markdown.text)


@router.post("/sign-out", status_code=204)
def sign_out(request: Request, response: Response, service: Served) -> None:
    service.access.sign_out(request, response)
