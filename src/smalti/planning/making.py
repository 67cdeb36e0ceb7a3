"""Has a model write a plan. It writes only what a small one can: each step in words, and what it needs."""

from collections.abc import Sequence
from typing import Any

from smalti.agent import Agent, Expert
from smalti.agent.experts import describe
from smalti.calling.strategy import advertised
from smalti.errors import SmaltiError
from smalti.messages import AssistantMessage, Message, UserMessage, to_json
from smalti.planning.plan import REFERENCE, Plan, Step
from smalti.text.language import language_of

MOST_WRITTEN_STEPS = 12

_INSTRUCTIONS = """Split the request into the fewest steps that each need one tool. Do not carry them out.
Write each step as a full request of its own, in the user's language, with its file names and numbers.
Steps count from 1. "needs" lists the earlier steps whose results a step uses."""
_EXAMPLES: dict[str, list[tuple[str, list[tuple[str, list[int]]]]]] = {
    "en": [
        ("Who signed lease.md?", [("Who signed lease.md?", [])]),
        (
            "Compare the rents in flats/elm.md and flats/oak.md, and note the gap in gap.txt.",
            [
                ("What is the rent in flats/elm.md?", []),
                ("What is the rent in flats/oak.md?", []),
                ("Calculate the gap between the two rents.", [1, 2]),
                ("Save the gap in gap.txt.", [3]),
            ],
        ),
    ],
    "zh": [
        ("lease.md 是谁签的？", [("lease.md 是谁签的？", [])]),
        (
            "比较 flats/elm.md 和 flats/oak.md 里的租金，把差额记到 gap.txt。",
            [
                ("flats/elm.md 里的租金是多少？", []),
                ("flats/oak.md 里的租金是多少？", []),
                ("计算两处租金的差额。", [1, 2]),
                ("把差额保存到 gap.txt。", [3]),
            ],
        ),
    ],
}


def make_plan(agent: Agent, request: str, experts: Sequence[Expert] = ()) -> Plan:
    """A plan for this agent's tools, written by its model. No tool is called."""
    result = planner_for(agent, experts).run(request, history=examples_for(request))
    if result.status != "success":
        raise SmaltiError(f"The model wrote no plan. {result.error}")
    return plan_of(result.output["steps"], request)


def planner_for(agent: Agent, experts: Sequence[Expert]) -> Agent:
    step: dict[str, Any] = {
        "task": {"type": "string", "pattern": r"\S"},
        "needs": {"type": "array", "items": {"type": "integer"}, "maxItems": MOST_WRITTEN_STEPS},
    }
    tools = advertised({tool.name: tool for tool in agent.tools}).values()
    parts = [_INSTRUCTIONS, "The tools:", *(f"{tool.name}: {tool.description}" for tool in tools)]
    if experts:
        step["expert"] = {"enum": [expert.name for expert in experts]}
        parts += ['Give "expert" only where a step is of one of these kinds:', describe(experts)]
    item = {"type": "object", "properties": step, "required": ["task", "needs"]}
    steps = {"type": "array", "items": item, "minItems": 1, "maxItems": MOST_WRITTEN_STEPS}
    schema = {"type": "object", "properties": {"steps": steps}, "required": ["steps"]}
    return agent.replace(
        tools=(),
        system_prompt="\n".join(parts),
        output_type=schema,
        max_steps=3,
        guidance=False,
        memory=None,
        recipe=None,
    )


def examples_for(request: str) -> list[Message]:
    """In the request's language, or a small model writes the steps in another."""
    turns: list[Message] = []
    for example, steps in _EXAMPLES[language_of(request)]:
        written = {"steps": [{"task": task, "needs": needs} for task, needs in steps]}
        turns += [UserMessage(content=example), AssistantMessage(content=to_json(written))]
    return turns


def plan_of(written: list[dict[str, Any]], goal: str) -> Plan:
    if len(written) == 1:  # nothing was split, so the user's own words are the best
        written = [written[0] | {"task": goal, "needs": []}]
    steps = [
        Step(
            id=str(number),
            task=_without_stray_references(step["task"], number),
            needs=[str(other) for other in dict.fromkeys(step["needs"]) if 0 < other < number],
            expert=step.get("expert"),
        )
        for number, step in enumerate(written, 1)
    ]
    return Plan(goal=goal, steps=steps)


def _without_stray_references(task: str, number: int) -> str:
    """Braces that name no earlier step are the user's own text, such as a template's."""
    earlier = set(map(str, range(1, number)))
    return REFERENCE.sub(lambda found: found[0] if found[1] in earlier else f"\\{found[0]}", task)
