"""Questions about what the user means. The model answers them, since no list of words can."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from smalti.calling.guided.grammar import write_choice_grammar
from smalti.errors import ToolError
from smalti.files.documents import read_document
from smalti.files.media import is_media
from smalti.files.scans import is_picture
from smalti.messages import Message, is_note, is_request, request_index
from smalti.search.embedder import Embedder
from smalti.search.files import USUAL_SUFFIXES, search_files, searched_files
from smalti.specialists.intent_prompts import (
    KINDS,
    SORT_REQUEST,
    STAND_ALONE,
    TELLS_A_FACT,
    WANTS_A_CHANGE,
    WAS_SAID,
    WHAT_IS_TO_CHANGE,
    WHENCE_THE_VALUES,
    WHICH_FILE,
    to_judge,
    to_sort,
)
from smalti.specialists.prompt import Consult
from smalti.system.concurrency import off_loop
from smalti.tools import Facts

Way = Literal["files", "summary", "talk", "tools"]

ALREADY_KNOWN = {"en": "Already known:", "zh": "已知："}
"""Heads the note in which a step of a plan is told of earlier ones, as lines of `- task → result`."""

_WAYS: dict[str, Way] = {
    "lookup": "files",
    "overview": "summary",
    "trivia": "talk",
    "translate": "talk",
    "chat": "talk",
}
_ACTIONS = ("save", "run", "browse", "remember")
_DOUBT, _DOUBT_OF_A_SUMMARY = 0.1, 0.25
"""From this chance of a lookup, that is what is done."""
_DOUBT_OF_A_CHANGE = 0.2
_EARLIER_CHARS = 600
_SURE = 0.7
_SURE_OF_A_TEST = 0.9
"""A test's mere name in the request brings the chance of that word to 0.8."""
_ON_THE_SUBJECT = 0.55


async def kinds_of(consult: Consult, facts: Facts) -> dict[str, float]:
    """The chance of each kind of request."""
    return await SORT_REQUEST.chances(consult, to_sort(facts.request, _last_turn(facts.messages)[0]), KINDS)


async def may_change_files(consult: Consult, chances: dict[str, float], facts: Facts) -> bool:
    """Enough to ask for a plan, which may still say that no file is to change."""
    if chances["save"] + chances["run"] >= _DOUBT_OF_A_CHANGE:
        return True
    # A name that no file has may be of one to make, or of one that the user thinks is there.
    new_names = [path for path in facts.named_missing if path.lower().endswith(USUAL_SUFFIXES)]
    return bool(new_names) and await asks_for_a_change(consult, facts.request, new_names[-1])


async def way_for(
    consult: Consult, facts: Facts, chances: dict[str, float], embedder: Embedder | None
) -> Way:
    """A question is put to the files unless the model is sure that it is something else.

    A needless search ends in "not found", but a missed one ends in an invented answer.
    """
    kind = max(chances, key=chances.__getitem__)
    way = _WAYS.get(kind, "tools") if chances[kind] else "tools"
    doubt = _DOUBT_OF_A_SUMMARY if kind == "overview" else _DOUBT
    may_be_a_lookup = chances["lookup"] >= doubt
    if (kind not in _ACTIONS and (may_be_a_lookup or (facts.named_files and kind in ("trivia", "math")))) or (
        kind == "trivia" and await off_loop(partial(_files_speak_of, facts, embedder))
    ):
        way = "files"
    named = [*facts.named_files, *(p for p in facts.named_missing if p.lower().endswith(USUAL_SUFFIXES))]
    media = [path for path in named if is_media(Path(path))]
    if (way == "talk" and named) or (media and not await off_loop(partial(_all_hold_text, facts, media))):
        return "tools"
    return "talk" if way == "files" and not named and await _was_already_said(consult, facts) else way


def _all_hold_text(facts: Facts, paths: Sequence[str]) -> bool:
    """A picture with none can only be shown to the model."""
    try:
        return all(is_picture(path) and read_document(facts.workspace.file(path)).text for path in paths)
    except (ToolError, OSError):
        return False


def _files_speak_of(facts: Facts, embedder: Embedder | None) -> bool:
    """The user's own papers may say otherwise than the model remembers."""
    paths = searched_files(facts.workspace) if embedder else []
    hits = search_files(facts.workspace, paths, facts.request, embedder, is_glance=True).hits
    return any(hit.cosine >= _ON_THE_SUBJECT for hit in hits[:3])


async def _was_already_said(consult: Consult, facts: Facts) -> bool:
    earlier = [
        m for m in facts.messages[1 : request_index(facts.messages)] if m.role in ("user", "assistant")
    ]
    said = "\n".join(message.content for message in earlier if message.content)[-2 * _EARLIER_CHARS :]
    return (
        bool(said) and await WAS_SAID.chance_of_yes(consult, f"{said}\n\nQuestion: {facts.request}") >= _SURE
    )


async def tells_a_fact(consult: Consult, request: str) -> bool:
    """Among all the kinds of request, a small model takes a bare statement for talk."""
    return (await TELLS_A_FACT.chances(consult, to_judge(request), ("fact", "request", "chat")))["fact"] > 0.5


async def asks_for_a_change(consult: Consult, request: str, path: str) -> bool:
    chance = await WANTS_A_CHANGE.chance_of_yes(consult, f"Request: {request}\nMust {path} be written to?")
    return chance >= _SURE


async def asks_to_change_a_test(consult: Consult, request: str) -> bool:
    chances = await WHAT_IS_TO_CHANGE.chances(consult, f'Request: "{request}"', ("code", "test"))
    return chances["test"] >= _SURE_OF_A_TEST


async def asks_for_copied_values(consult: Consult, request: str) -> bool:
    chances = await WHENCE_THE_VALUES.chances(
        consult, f'Request: "{request[:_EARLIER_CHARS]}"', ("given", "own")
    )
    return chances["own"] < _SURE


async def standing_alone(consult: Consult, request: str, messages: Sequence[Message]) -> str:
    """A specialist sees no earlier turn, so a follow-up is first written out in full."""
    before, answer = _steps_before(messages) or _last_turn(messages)
    turn = f"Before: {before}\nAnswer: {answer}\nLast: {request}"
    return (before and await STAND_ALONE.ask(consult, turn)) or request


async def file_meant(consult: Consult, request: str, paths: Sequence[str]) -> str:
    """`paths` has the likeliest first. In doubt a model takes the top line, so later dates go there."""
    if len(paths) == 1:
        return paths[0]
    prompt = replace(WHICH_FILE, grammar=write_choice_grammar(paths))
    chosen = await prompt.ask(consult, "\n".join([*sorted(paths, reverse=True), f"Request: {request}"]))
    return chosen if chosen in paths else paths[0]


def _steps_before(messages: Sequence[Message]) -> tuple[str, str] | None:
    """In a plan, the steps that this one needs, and their results."""
    for note in filter(is_note, messages[: request_index(messages)]):
        heading, _, lines = note.content.partition("\n")
        if heading in ALREADY_KNOWN.values():
            steps = [line.removeprefix("- ").split(" → ", 1) for line in lines.splitlines() if " → " in line]
            return " ".join(s[0] for s in steps)[:_EARLIER_CHARS], " ".join(s[1] for s in steps)[
                :_EARLIER_CHARS
            ]
    return None


def _last_turn(messages: Sequence[Message]) -> tuple[str, str]:
    """The request before the present one, and its answer."""
    places = [place for place, message in enumerate(messages) if is_request(message)]
    if len(places) < 2:
        return "", ""
    answers = [m.content for m in messages[places[-2] : places[-1]] if m.role == "assistant"]
    return messages[places[-2]].content[:_EARLIER_CHARS], "".join(answers[-1:])[:_EARLIER_CHARS]
