"""A file that the request wants made or changed must have been."""

from pathlib import PurePosixPath

from smalti.checks.draft import Draft, Objection
from smalti.checks.grounds import results_of
from smalti.language import language_of
from smalti.messages import ToolMessage, to_json
from smalti.search.files import USUAL_SUFFIXES
from smalti.tools import Facts

_LONGEST_REPORT = 400
_NOT_MADE = {"en": "Not done: {} was not made.", "zh": "未完成：没有生成 {}。"}
_NOT_CHANGED = {"en": "Not done: {} was not changed.", "zh": "未完成：{} 没有改动。"}


async def changes_were_made(draft: Draft) -> Objection | None:
    facts, language = draft.facts, language_of(draft.facts.request)
    if facts.summarised_calls or not any(t.options.undoable and t.groundings for t in facts.tools.values()):
        return None
    results = [message for message in results_of(facts) if message.name in facts.tools]
    attempts = [message for message in results if not facts.tools[message.name].options.read_only]
    done = [message for message in attempts if not message.result.error]
    if attempts and not done:
        return Objection("Each change failed.", False, "not_done", _what_failed(attempts[-1], facts))
    # A file that a change was given may be missing because it was deleted or moved.
    touched = to_json([message.result.input for message in done])
    for path in [path for path in facts.named_missing if PurePosixPath(path).name not in touched][:1]:
        wanted = await draft.asks_for_a_change(path)
        if wanted or (wanted is None and _is_claimed(path, draft)):
            reason = f"{path} does not exist. Make it now if a tool can, or else say that it was not made."
            return Objection(reason, bool(wanted), "not_done", _NOT_MADE[language].format(path))
    is_a_question = any(facts.tools[message.name].options.is_specialist for message in results)
    for path in [] if done or is_a_question else facts.named_files[:1]:
        if await draft.asks_for_a_change(path):
            reason = f"{path} has not been changed. Change it now, or say that it was not changed."
            return Objection(reason, True, "not_done", _NOT_CHANGED[language].format(path))
    return None


def _what_failed(attempt: ToolMessage, facts: Facts) -> str:
    path, language = attempt.result.input.get("path"), language_of(facts.request)
    if path in facts.named_missing:
        return _NOT_MADE[language].format(path)
    return _NOT_CHANGED[language].format(path) if path in facts.named_files else ""


def _is_claimed(path: str, draft: Draft) -> bool:
    """Where the model cannot be asked: a short reply to an order names a file that it never looked for."""
    is_a_file = path.lower().endswith(USUAL_SUFFIXES) and not draft.facts.was_passed(path)
    may_explain = draft.facts.request.rstrip().endswith(("?", "？")) or len(draft.answer) > _LONGEST_REPORT
    return is_a_file and not may_explain and PurePosixPath(path).name in draft.answer
