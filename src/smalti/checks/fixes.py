"""Code that was changed must pass the test that the request names."""

from smalti.checks.draft import Draft, Objection
from smalti.checks.effects import changed_paths
from smalti.sandbox.running import chosen
from smalti.sandbox.testing import is_test, run_test
from smalti.text.language import language_of

_STILL_FAILS = {
    "en": "Not done: {} was changed, but {} still fails. `smalti undo` reverses the change.",
    "zh": "未完成：改了 {}，但 {} 仍然不通过。可用 `smalti undo` 撤销。",
}


async def named_tests_pass(draft: Draft) -> Objection | None:
    facts = draft.facts
    code = [path for path in changed_paths(facts) if path.endswith(".py") and not is_test(path)]
    for test in filter(is_test, facts.named_files) if code and chosen().walls else ():
        if not (run := await run_test(test, facts.workspace, {})).passed:
            notice = _STILL_FAILS[language_of(facts.request)].format(code[0], test)
            return Objection(
                f"{test} still fails:\n{run.failure}", False, "not_done", notice, True, [run.evidence]
            )
    return None
