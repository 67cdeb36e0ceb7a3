"""What a page needs first."""

from functools import partial

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from smalti.system.concurrency import off_loop
from smalti.web.elements import Element
from smalti.web.limits import MAX_UPLOAD_BYTES, JsonObject
from smalti.web.markdown import elements_of
from smalti.web.readiness import ModelState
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


class EarlierChoices(BaseModel):
    choices: Choices
    defaults: JsonObject = Field(description="The server's, when those were chosen.")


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


@router.post("/choices")
def carry_over_choices(earlier: EarlierChoices, service: Served) -> Choices:
    """Those that a client has kept, fit for this server. Where it has become stricter, its setting holds."""
    return service.site.carried_over(earlier.choices.model_dump(exclude_unset=True), earlier.defaults)


@router.get("/model")
async def describe_model(service: Served) -> ModelState:
    return service.readiness.state


@router.post("/model", status_code=202)
async def prepare_model(service: Served, choices: Choices | None = None) -> ModelState:
    """Downloads and loads it now, so that the first request need not."""
    chosen = choices.model_dump(exclude_unset=True) if choices else {}
    service.readiness.begin(await off_loop(partial(service.site.settled, chosen)))
    return service.readiness.state


@router.post("/markdown")
def parse_markdown(markdown: Markdown) -> list[Element | str]:
    """A tree of elements, with no raw HTML and no pictures."""
    return elements_of(markdown.text)


@router.post("/sign-out", status_code=204)
def sign_out(request: Request, response: Response, service: Served) -> None:
    service.access.sign_out(request, response)
