"""Conversations, to find, rename, export and delete."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Path
from pydantic import BaseModel, Field

from smalti.errors import SmaltiError
from smalti.evidence import MARKS, lines_about
from smalti.files.writers.grids import escaped
from smalti.system.concurrency import off_loop
from smalti.text.language import language_of
from smalti.web import conversations
from smalti.web.conversations import Conversation, ConversationSummary
from smalti.web.failures import Conflict
from smalti.web.limits import Limit
from smalti.web.locations import BINARY, Download
from smalti.web.records import read_run
from smalti.web.service import Served

router = APIRouter(prefix="/conversations", tags=["conversations"])


def _conversation(
    conversation: Annotated[str, Path(pattern=f"^{conversations.ID_PATTERN}$")], service: Served
) -> Conversation:
    return conversations.read_conversation(conversation, service.site)


Chosen = Annotated[Conversation, Depends(_conversation)]


class Renaming(BaseModel):
    title: str = Field(max_length=200, description="If it is empty, the first request stands for it again.")


@router.get("")
def list_conversations(
    service: Served, limit: Limit = 50, query: str = "", after: str = ""
) -> list[ConversationSummary]:
    """The latest first. Each word of `query` must stand in the title, a request or an answer."""
    return list(islice(conversations.find_conversations(service.site, query, after), limit))


@router.get("/{conversation}")
def get_conversation(chosen: Chosen) -> Conversation:
    return chosen


@router.patch("/{conversation}", status_code=204)
def rename_conversation(chosen: Chosen, renaming: Renaming) -> None:
    with conversations.changing_details(chosen.conversation) as details:
        details.title = " ".join(renaming.title.split())


@router.get("/{conversation}/export", response_class=Download, responses={200: BINARY})
def export_conversation(chosen: Chosen) -> Download:
    """As Markdown, with each answer's assurance and sources."""
    parts = [
        f"# {escaped(' '.join(chosen.title.split()))}",
        *(p for run in chosen.runs for p in _exported(run)),
    ]
    content = ("\n\n".join(filter(None, parts)) + "\n").encode(errors="replace")
    return Download.made_by(
        lambda file: file.write_bytes(content), f"conversation-{chosen.conversation}", ".md"
    )


@router.delete("/{conversation}", status_code=204)
async def delete_conversation(chosen: Chosen, service: Served) -> None:
    """With the journals of all its runs. Its files, and any note that holds it, stay."""
    if service.turns.is_busy(chosen.conversation):
        raise Conflict("The conversation's last turn is still going. Wait for it, or stop it.")
    await off_loop(partial(conversations.delete_conversation, chosen.conversation))


def _exported(run_id: str) -> Iterator[str]:
    yield "---"
    try:
        result = read_run(run_id)[1].result
    except SmaltiError as error:
        yield escaped(str(error))
        return
    yield "\n".join(f"> {escaped(line)}" for line in result.request.splitlines())
    yield result.answer
    is_answered = result.status == "success"
    yield (
        MARKS[result.assurance][language_of(result.request)]
        if is_answered
        else escaped(result.error or result.status)
    )
    yield "\n".join(f"- {escaped(' '.join(' '.join(lines_about(item)).split()))}" for item in result.evidence)
