"""The plan that the mock writes."""

import re
from collections.abc import Mapping

from smalti.course.files import Json
from smalti.course.mock.calls import calls_for, conversion_in
from smalti.course.plan_file import Task, Tasks, task_id
from smalti.course.skills import SKILLS
from smalti.messages import to_json
from smalti.tools import Tool

_BETWEEN_STEPS = re.compile(r"[；。]|,? (?:and )?then |, and |，(?:然后|再|并)")
_TASK_TYPES = {
    "generate_code": r"(?:write|generate|生成|写).{0,30}(?:function|code|函数|代码)",
    "explain_code": r"(?:explain|解释).{0,20}(?:code|代码)",
    "rewrite_text": r"rewrite|rephrase|改写|润色",
    "summarize_short_text": r"summari[sz]e|总结|概括",
    "classify_intent": r"classify|分类",
}


def mock_steps(request: str) -> list[Json]:
    """In words, for the core's planner: a step for each clause, if each asks for a tool."""
    clauses = [clause.strip() for clause in _BETWEEN_STEPS.split(request) if clause.strip()]
    stand_alone = all(calls_for(clause, SKILLS) for clause in clauses)
    return [{"task": task, "needs": []} for task in (clauses if clauses and stand_alone else [request])]


def mock_tasks(request: str, tools: Mapping[str, Tool]) -> Tasks:
    parts = [(call.name, call.args) for call in calls_for(request, tools.keys() - {"read_then_convert"})]
    tasks = [
        Task(id=task_id(n), task=name, args=args, task_tools=[name])
        for n, (name, args) in enumerate(parts, 1)
    ]
    steps = [f"{name} {to_json(args)}" for name, args in parts]
    readers = [task.id for task in tasks if task.task == "file_reader"]
    if readers and "format_converter" in tools and (conversion := conversion_in(request)):
        args = {"text": f"{{{{{readers[0]}.output.content}}}}", **conversion}
        tasks.append(
            Task(
                id=task_id(len(tasks) + 1),
                task="format_converter",
                args=args,
                dependencies=readers[:1],
                task_tools=["format_converter"],
            )
        )
        steps.append(f"format_converter {to_json(conversion)}")
    kind = next((kind for kind, cue in _TASK_TYPES.items() if re.search(cue, request, re.IGNORECASE)), None)
    if kind or not tasks:
        tasks.append(
            Task(id=task_id(len(tasks) + 1), task=kind or "answer", dependencies=[task.id for task in tasks])
        )
        steps.append(request.replace("{{", "\\{{"))
    return Tasks(steps=steps, summary=request, tasks=tasks)
