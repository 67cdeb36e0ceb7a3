"""Every kind of grammar that Smalti sends, with replies that it must take and refuse."""

import importlib
import pkgutil

import smalti.specialists
from smalti.calling.guided.allowed import Allowed
from smalti.calling.guided.grammar import (
    write_call_grammar,
    write_choice_grammar,
    write_grammar,
    write_json_grammar,
)
from smalti.messages import UserMessage
from smalti.skills import toolset
from smalti.specialists import document_prompts, table_prompts
from smalti.specialists.chains import choosing
from smalti.specialists.making import planning, prompts
from smalti.specialists.prompt import Prompt
from smalti.tools import Doubt, Facts, Tool, Workspace


def find_order(order_id: str, count: int = 1, extras: dict | None = None) -> str:
    """Look up an order."""


def fixed_grammars():
    """Each prompt's own, with those of its examples that were written for it."""
    modules = pkgutil.walk_packages(smalti.specialists.__path__, "smalti.specialists.")
    found = [value for module in modules for value in vars(importlib.import_module(module.name)).values()]
    others = ("Answer: ", "-- Needs")
    return {
        f"{prompt.purpose}: {prompt.instructions[:30]}": (
            prompt.grammar,
            [reply for _, reply in prompt.examples if not reply.startswith(others)],
            [""],
        )
        for prompt in found
        if isinstance(prompt, Prompt) and prompt.grammar
    }


def specialists_grammars(folder):
    asked = Facts(Workspace(folder), {}, [UserMessage(content="Put 销售.csv into out.xlsx")])
    offer = {"find_order": {"order_id": Doubt("", ["A-1", 'B"2'])}}
    tools, endings = {"find_order": Tool(find_order)}, [choosing._ANSWER, choosing._SUM]
    return fixed_grammars() | {
        "choice": (write_choice_grammar(["yes", "否", 'a "b".md']), ["否", 'a "b".md'], ["no"]),
        "reading": (
            document_prompts.READ.grammar,
            ['Words: 5" \\ 宽\nAnswer: Yes.'],
            ["Words: a", "Words: a\nb\nAnswer: c"],
        ),
        "after a result": (document_prompts.AFTER_A_RESULT, ["Answer: 20%."], ["20%"]),
        "planned": (table_prompts.PLANNED, ["-- Needs a count\nSELECT count(*)\nFROM t;"], ["SELECT 1;"]),
        "planned update": (
            prompts.PLANNED_UPDATE,
            ["-- Needs it\nUPDATE t SET a = 1;"],
            ["UPDATE t SET a = 1;"],
        ),
        "names": (
            table_prompts.grammar_with(["t", "货款"]),
            ["SELECT sum(货款) FROM t;", "SELECT DISTINCT 货款, count(DISTINCT 货款) AS 单数 FROM t;"],
            ["SELECT cost FROM t;", "SELECT * FROM t;", "SELECT DISTINCT * FROM t;"],
        ),
        "steps": (
            planning._grammar(["销售.csv"], asked),
            ["query 销售.csv -> out.xlsx"],
            ["query other.csv -> out.xlsx"],
        ),
        "chain": (
            write_call_grammar(tools, offer, before=choosing._THOUGHT, otherwise=endings),
            [f'{choosing.NEED}it\nfind_order(order_id="B\\"2", extras={{"a": [1]}})'],
            [f'{choosing.NEED}it\nfind_order(order_id="C-3")'],
        ),
    }


def steps_grammars():
    tools = {tool.name: tool for tool in map(Tool, toolset("default,workspace,basic_tools"))}
    listed = {"type": "array", "items": {"type": "integer"}, "maxItems": 1}
    return {
        "step": (
            write_grammar(tools, Allowed({name: {} for name in tools})),
            [
                'Tool: calculator(expression="2 * 3")\nread_file(path="账.txt")',
                "Tool: none\nAnswer: 是的。\nYes.",
            ],
            ['Tool: calculator(expression="two")', "Tool: fly()"],
        ),
        "list of one": (write_json_grammar(listed), ["[1]", "[]"], ["[1, 2]"]),
    }
