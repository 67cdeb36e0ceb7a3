"""The mark and the evidence that an answer has before any check objects."""

from collections.abc import Mapping

from smalti.checks.draft import Draft
from smalti.checks.effects import NOT_DONE
from smalti.checks.grounds import APPLY, answer_in, results_of
from smalti.events import SubRunEnded
from smalti.evidence import Answer, Assurance, weakest
from smalti.messages import ToolMessage
from smalti.text.language import language_of
from smalti.tools import Facts


def specialists_answer(facts: Facts) -> Answer | None:
    """Of the last step, if it called only specialists, and gave none a question of the model's own."""
    steps = facts.steps[-2:] if facts.calls and facts.calls[-1].name == APPLY else facts.steps[-1:]
    calls = [call for step in steps for call in step]
    results = results_of(facts)[-len(calls) :] if calls else []
    is_own = not any(call.args.get(name) for call in calls for name in ("question", "request"))
    if not (calls and is_own and all(_is_specialist(call.name, facts) for call in calls)):
        return None
    given = [_given(m, facts) for m in results if "staged" not in (m.result.output or {})]
    if not (answers := [answer for answer in given if answer]) or len(answers) < len(given):
        return None
    # Each was given the whole request, so one that found nothing has no part in the answer.
    answers = [answer for answer in answers if answer.assurance != "not_found"] or answers[:1]
    return Answer(
        text="\n".join(dict.fromkeys(answer.text for answer in answers)),
        assurance=weakest(answer.assurance for answer in answers),
        evidence=[item for answer in answers for item in answer.evidence],
    )


def _is_specialist(name: str, facts: Facts) -> bool:
    return name in facts.tools and facts.tools[name].options.is_specialist


def _given(message: ToolMessage, facts: Facts) -> Answer | None:
    if message.name == APPLY and (error := message.result.error):
        text = NOT_DONE[language_of(facts.request)].format(error.message)
        return Answer(text=text, assurance="not_done")
    return answer_in(message, facts.tools)


def as_supported(draft: Draft, sub_runs: Mapping[str, SubRunEnded]) -> Answer:
    """For an answer in the model's own words."""
    drawn_on = draft.support.drawn_on
    used = [ground for ground in draft.grounds if ground.is_essential or ground in drawn_on]
    evidence = list({item.model_dump_json(): item for ground in used for item in ground.evidence}.values())
    given = [answer_in(message, draft.facts.tools) for message in results_of(draft.facts)]
    marks = {answer and answer.assurance for answer in given} or {
        ended.assurance for ended in sub_runs.values() if ended.answer
    }
    # An answer that takes nothing from a result may say the opposite, unless it only reports a change.
    has_support = evidence and (drawn_on or any(item.kind == "file" for item in evidence))
    assurance: Assurance = "checked" if has_support and all(g.is_verified for g in used) else "unchecked"
    if "not_done" in marks or marks == {"not_found"}:
        assurance = "not_done" if "not_done" in marks else "not_found"
    return Answer(text=draft.answer, assurance=assurance, evidence=evidence)
