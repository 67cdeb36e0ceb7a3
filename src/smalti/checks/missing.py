"""An answer after only failed looks for a file has nothing to rest on."""

from smalti.checks.draft import Draft, Objection
from smalti.checks.grounds import results_of
from smalti.text.language import language_of

NO_SUCH_FILE = {"en": "The file {} was not found.", "zh": "没有找到文件 {}。"}


async def files_were_found(draft: Draft) -> Objection | None:
    facts = draft.facts
    errors = [message.result.error for message in results_of(facts)]
    if not errors or not all(error and error.code == "FILE_NOT_FOUND" for error in errors):
        return None
    sought = [path for path in facts.named_missing if facts.was_passed(path) and path not in draft.answer]
    has_specialists = any(tool.options.is_specialist for tool in facts.tools.values())
    notice = NO_SUCH_FILE[language_of(facts.request)].format(sought[0]) if sought and has_specialists else ""
    return Objection("No file was found.", retry=False, assurance="not_found", notice=notice)
