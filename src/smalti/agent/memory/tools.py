"""`remember`, `recall` and `forget`. Only what the user said is remembered unasked: a file may lie."""

import math
from functools import partial
from typing import Annotated, Any

from smalti.agent.extension import current_call
from smalti.agent.memory.corrections import chance_outdated
from smalti.agent.memory.remembering import Remembering, block_of, recalled_lines
from smalti.errors import InvalidArgument, ModelError
from smalti.memory import SHARED, Hit, Memory, cues
from smalti.memory.relevance import bears_on
from smalti.memory.statements import substance_of
from smalti.memory.updates import statements_in
from smalti.messages import request_index
from smalti.search.words import content_words, weight_of
from smalti.system.concurrency import off_loop
from smalti.text.language import language_of
from smalti.tools import Doubt, Example, ExampleCall, Facts, Grounding, Tool, tool
from smalti.tools.grounding.base import Arguments
from smalti.tools.request_facts import RequestFacts

_SHARE_IN_OWN_WORDS = 0.75
_MOST_WORDS_LEFT = 2
"""Of a request, once its fact is taken out. More may be a second task."""
_WORDING = {
    "en": {
        "kept": "Remembered: {}",
        "replaced": 'It replaces the old note "{}".',
        "conflict": 'An older note may conflict with it: "{}"',
        "proposed": "It will be remembered once it is accepted, with `smalti memory review`.",
    },
    "zh": {
        "kept": "已记住：{}",
        "replaced": "它取代了旧笔记“{}”。",
        "conflict": "它可能与一条旧笔记冲突：“{}”",
        "proposed": "用 `smalti memory review` 确认后才会记住。",
    },
}
_RECALLING = Example(
    block_of(["[2021-04-09] The boiler is checked in October."], "en") + "\n\nWhen is the heating man due?",
    [],
    "In October.",
    is_aside=True,
)
_REMEMBERING = Example(
    "By the way, our van is parked in bay 7 now.",
    [[ExampleCall("remember", {"fact": "Our van is parked in bay 7 now."})]],
    is_aside=True,
)


def memory_tools(remembering: Remembering, *, trusting: bool = False) -> list[Tool]:
    """`trusting` is for a caller that answers for its facts itself, where the user's words are not known."""
    memory, scope = remembering.memory, remembering.scope or SHARED

    @tool(resumable=True, timeout=math.inf, examples=[_REMEMBERING, _RECALLING], view=_view_update)
    async def remember(fact: Annotated[str, _Told()], facts: Facts) -> dict[str, Any]:
        """Keep a fact that the user tells or corrects."""
        if remembering.review or not (trusting or _is_the_users(fact, facts)):
            proposal = await off_loop(partial(memory.propose, fact, scope))
            return {"action": "proposed", "proposal": proposal.id}
        judged = await _judged(memory, fact, scope)
        update = await off_loop(partial(memory.remember, fact, scope, said=facts.request, judged=judged))
        conflicts = [conflict.outdated for conflict in update.conflicts]
        return {
            "action": update.action,
            "fact": fact,
            "id": update.note.id,
            "replaced": update.replaced,
            "conflicts": conflicts,
        }

    @tool(
        read_only=True, view=lambda output, request: "\n".join(output["passages"]) or "No note tells of that."
    )
    def recall(query: Annotated[str, _Sought(remembering)]) -> dict[str, Any]:
        """Look up facts kept earlier."""
        return {"passages": remembering.lines_for(remembering.search(query))}

    def preview(fact: str) -> str:
        hit, sentence = _to_forget(remembering, fact)
        return f"Forget this, from the note {hit.id}:\n{sentence or hit.title}"

    @tool(approval=preview, view=lambda output, request: "Forgotten.")
    def forget(fact: Annotated[str, _Unwanted(remembering)]) -> dict[str, Any]:
        """Drop a kept fact, if told to."""
        hit, sentence = _to_forget(remembering, fact)
        memory.forget(hit.id, sentence=sentence)
        return {"id": hit.id}

    return [Tool(remember), Tool(recall), Tool(forget)]


async def _judged(memory: Memory, fact: str, scope: str) -> dict[str, float]:
    """With no model to ask, the fact is still kept, and what it may outdate is shown as a conflict."""
    run, _ = current_call.get(None) or (None, None)
    if not (run and run.can_consult):
        return {}
    rivals = await off_loop(partial(memory.rivals, fact, scope))
    try:
        return {old: await chance_outdated(run.consult, old, fact) for old in rivals}
    except ModelError:
        return {}


class _Told(Grounding):
    def fits(self, facts: Facts) -> bool:
        is_a_job = facts.named_files and not cues.KEEP.search(facts.request)
        return bool(_told_in(facts.request)) and not is_a_job and not _has_called(facts, "remember", "forget")

    def settles(self, facts: Facts) -> bool:
        kept = " ".join(str(call.args.get("fact")) for call in facts.calls if call.name == "remember")
        left = {*substance_of(facts.request)} - {*substance_of(kept)}
        did_only_that = {call.name for call in facts.calls} == {"remember"}
        return did_only_that and weight_of(left) <= _MOST_WORDS_LEFT and _only_tells(facts)

    def doubt(self, value: str | None, args: Arguments, facts: RequestFacts) -> Doubt | None:
        if _is_the_users(value or "", facts):
            return None
        if facts.calls:  # one that comes from a result waits for review
            return None if cues.KEEP.search(facts.request) else Doubt("the user did not ask to keep that")
        told = _told_in(facts.request)
        return Doubt("the user did not say that", list(dict.fromkeys([" ".join(told), *told])))


class _Noted(Grounding):
    def __init__(self, remembering: Remembering) -> None:
        self._remembering = remembering

    def doubt(self, value: str | None, args: Arguments, facts: RequestFacts) -> Doubt | None:
        return None if self._remembering.search(value or "") else Doubt("no note tells of that")


class _Sought(_Noted):
    def waits(self, facts: Facts) -> bool:
        return bool(facts.unread_files)

    def fits(self, facts: Facts) -> bool:
        is_recalled = recalled_lines(facts.messages[: request_index(facts.messages) + 1])
        has_notes = self._remembering.memory.folder.exists()
        return has_notes and not is_recalled and not _has_called(facts, "remember", "forget")


class _Unwanted(_Noted):
    def fits(self, facts: Facts) -> bool:
        return bool(cues.DROP.search(facts.request))


def _has_called(facts: Facts, *names: str) -> bool:
    return any(call.name in names for call in facts.calls)


def _only_tells(facts: Facts) -> bool:
    asks = _told_in(facts.request) != statements_in(facts.request)
    return not (asks or facts.unread_files or facts.unsaved_files)


def _told_in(request: str) -> list[str]:
    """A question tells nothing, unless it asks for something to be kept."""
    return [s for s in statements_in(request) if not cues.ASKS.search(s) or cues.KEEP.search(s)]


def _is_the_users(fact: str, facts: RequestFacts) -> bool:
    """A correction may borrow words from the note that it corrects, but none from a tool's result."""
    recalled = recalled_lines(facts.messages[: request_index(facts.messages) + 1])
    said = {*content_words(f"{facts.user_text[-20_000:]} user 用户")}
    words, known = content_words(fact), {*content_words(" ".join(recalled))}
    unsaid = [word for word in words if word not in said and word not in known]
    results = " ".join(message.view for message in facts.messages if message.role == "tool")
    return (
        bool(said.intersection(words))
        and weight_of(unsaid) <= weight_of(words) * (1 - _SHARE_IN_OWN_WORDS)
        and not any(word.isdigit() for word in words if word not in said)
        and not {*unsaid} & {*content_words(results[-20_000:])}
    )


def _to_forget(remembering: Remembering, fact: str) -> tuple[Hit, str | None]:
    """One sentence, or the whole of a conversation, whose text repeats itself."""
    for hit in remembering.relevant(fact):
        if hit.note.kind == "conversation":
            return hit, None
        sought = {*content_words(fact)}
        sentences = [sentence for sentence in statements_in(hit.passage) if bears_on(sentence, fact)]
        if sentences:
            return hit, max(sentences, key=lambda sentence: len(sought & {*content_words(sentence)}))
    raise InvalidArgument("No note tells of that, so there is nothing to forget.")


def _view_update(output: dict[str, Any], request: str) -> str:
    wording = _WORDING[language_of(request)]
    if output["action"] == "proposed":
        return wording["proposed"]
    lines = [wording["kept"].format(output["fact"])]
    lines += [wording["replaced"].format(output["replaced"])] if output["replaced"] else []
    return "\n".join([*lines, *map(wording["conflict"].format, output["conflicts"])])
