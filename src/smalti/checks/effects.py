"""A file that the request wants made or changed must have been."""

from pathlib import PurePosixPath

from smalti.checks.draft import Draft, Objection
from smalti.checks.grounds import results_of
from smalti.language import language_of
from smalti.search.files import USUAL_SUFFIXES

_NOT_MADE = {"en": "Not done: {} was not made.", "zh": "未完成：没有生成 {}。"}
_NOT_CHANGED = {"en": "Not done: {} was not changed.", "zh": "未完成：{} 没有改动。"}


async def changes_were_made(draft: Draft) -> Objection | None:
    facts, language = draft.facts, language_of(draft.facts.request)
    if not any(tool.options.undoable and tool.groundings for tool in facts.tools.values()):
        return None
    changing = [
        m for m in results_of(facts) if m.name in facts.tools and not facts.tools[m.name].options.read_only
    ]
    if changing and all(message.result.error for message in changing):
        path = changing[-1].result.input.get("path")
        notice = _NOT_CHANGED[language].format(path) if path in facts.named_files else ""
        return Objection("Each change failed.", retry=False, assurance="not_done", notice=notice)
    if changing or facts.summarised_calls:
        return None
    for path in facts.named_missing[:1]:
        wanted = await draft.asks_for_a_change(path)
        is_a_file = path.lower().endswith(USUAL_SUFFIXES) and not facts.was_passed(path)
        is_claimed = is_a_file and PurePosixPath(path).name in draft.answer
        if wanted or (wanted is None and is_claimed):
            reason = f"{path} does not exist. Make it now if a tool can, or else say that it was not made."
            return Objection(reason, bool(wanted), "not_done", _NOT_MADE[language].format(path))
    is_a_question = any(
        facts.tools[call.name].options.is_specialist for call in facts.calls if call.name in facts.tools
    )
    for path in facts.named_files[:1] if not is_a_question else ():
        if await draft.asks_for_a_change(path):
            reason = f"{path} has not been changed. Change it now, or say that it was not changed."
            return Objection(reason, True, "not_done", _NOT_CHANGED[language].format(path))
    return None
