"""A file that the request wants made or changed must have been."""

from pathlib import PurePosixPath

from smalti.checks.draft import Draft, Objection
from smalti.checks.grounds import APPLY, results_of
from smalti.messages import ToolMessage, to_json
from smalti.search.files import USUAL_SUFFIXES
from smalti.text.language import language_of
from smalti.tools import Facts

NOT_DONE = {"en": "Not done. {}", "zh": "未完成。{}"}
ANY_FILE = ""
_LONGEST_REPORT = 400
_NOT_MADE = {"en": "Not done: {} was not made.", "zh": "未完成：没有生成 {}。"}
_NOT_CHANGED = {"en": "Not done: {} was not changed.", "zh": "未完成：{} 没有改动。"}
_NOTHING_CHANGED = {"en": "Not done: no file was changed.", "zh": "未完成：没有改动任何文件。"}


async def changes_were_made(draft: Draft) -> Objection | None:
    facts, language = draft.facts, language_of(draft.facts.request)
    if facts.summarised_calls or not any(t.options.undoable and t.groundings for t in facts.tools.values()):
        return None
    attempts = _attempts(facts)
    done = [message for message in attempts if not message.result.error]
    if attempts and not done:
        return await _all_failed(attempts[-1], draft)
    # A file that a change was given may be missing because it was deleted or moved.
    touched = to_json([message.result.input for message in done])
    # In Chinese, what looks like a name may have the words before it joined on.
    names = tuple(PurePosixPath(path).name for path in changed_paths(facts))
    unmade = (
        p for p in facts.named_missing if PurePosixPath(p).name not in touched and not p.endswith(names)
    )
    if path := next(unmade, None):
        wanted = await draft.asks_for_a_change(path)
        if wanted or (wanted is None and _is_claimed(path, draft)):
            reason = f"{path} does not exist. Make it now if a tool can, or else say that it was not made."
            return Objection(reason, bool(wanted), "not_done", _NOT_MADE[language].format(path), not done)
    is_a_question = any(
        facts.tools[m.name].options.is_specialist for m in results_of(facts) if m.name in facts.tools
    )
    for path in [] if done else [*facts.named_files[: not is_a_question], ANY_FILE]:
        if await draft.asks_for_a_change(path):
            reason = (
                f"{path or 'The file'} has not been changed. Change it now, or say that it was not changed."
            )
            notice = (_NOT_CHANGED if path else _NOTHING_CHANGED)[language].format(path)
            return Objection(reason, True, "not_done", notice, replaces_answer=True)
    return None


def changed_paths(facts: Facts) -> list[str]:
    outputs = [(m.name, m.result.output) for m in _attempts(facts) if m.result.output]
    listed = (output.get("paths", []) if name == APPLY else [output.get("path")] for name, output in outputs)
    return [path for paths in listed for path in paths if isinstance(path, str)]


def _attempts(facts: Facts) -> list[ToolMessage]:
    """A to-do list changes nothing of the user's."""
    results = (message for message in results_of(facts) if message.name in facts.tools)
    return [m for m in results if not facts.tools[m.name].options.read_only and m.name != "todo"]


async def _all_failed(attempt: ToolMessage, draft: Draft) -> Objection:
    """Where a change is known to be wanted, the model's own words might claim it, and the error is given."""
    facts, path = draft.facts, attempt.result.input.get("path")
    language, is_wanted = language_of(facts.request), bool(await draft.asks_for_a_change(ANY_FILE))
    wording = (
        _NOT_MADE if path in facts.named_missing else _NOT_CHANGED if path in facts.named_files else None
    )
    notice = wording[language].format(path) if wording else ""
    if is_wanted and attempt.result.error:
        cause = attempt.result.error.message.partition("\n")[0]
        notice = f"{notice or _NOTHING_CHANGED[language]} {cause}"
    return Objection("Each change failed.", False, "not_done", notice, is_wanted)


def _is_claimed(path: str, draft: Draft) -> bool:
    """Where the model cannot be asked: a short reply to an order names a file that it never looked for."""
    is_a_file = path.lower().endswith(USUAL_SUFFIXES) and not draft.facts.was_passed(path)
    may_explain = draft.facts.request.rstrip().endswith(("?", "？")) or len(draft.answer) > _LONGEST_REPORT
    return is_a_file and not may_explain and PurePosixPath(path).name in draft.answer
