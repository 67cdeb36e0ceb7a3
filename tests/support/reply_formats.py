"""Writes calls as each family of models does."""

import json

from smalti.tools import Tool


def find(
    query: str,
    limit: int = 5,
    weight: float = 1,
    exact: bool = False,
    tags: list[str] = (),
    where: dict[str, int] | None = None,
):
    pass


def clock():
    pass


TOOLS = [Tool(find).schema, Tool(clock).schema]


def _json(value):
    return json.dumps(value, ensure_ascii=False)


def _unquoted(value):
    return value if isinstance(value, str) else _json(value)


def _python(name, args):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in args.items())})"


def _gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_gemma(item, quote)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_gemma(item, quote) for item in value) + "]"
    return f"{quote}{value}{quote}" if isinstance(value, str) else _json(value)


def _each(write, separator="\n", before="", after=""):
    return lambda calls: before + separator.join(write(name, args) for name, args in calls) + after


def _object(name, args, key="arguments"):
    return _json({"name": name, key: args})


def _qwen(name, args):
    parameters = "".join(f"<parameter={k}>\n{_unquoted(v)}\n</parameter>\n" for k, v in args.items())
    return f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"


def _glm(name, args):
    pairs = "".join(
        f"<arg_key>{k}</arg_key>\n<arg_value>{_unquoted(v)}</arg_value>\n" for k, v in args.items()
    )
    return f"<tool_call>{name}\n{pairs}</tool_call>"


def _dsml(name, args):
    parameters = "".join(
        f'<｜DSML｜parameter name="{k}" string="{_json(isinstance(v, str))}">'
        f"{_unquoted(v)}</｜DSML｜parameter>\n"
        for k, v in args.items()
    )
    return f'<｜DSML｜invoke name="{name}">\n{parameters}</｜DSML｜invoke>\n'


def _deepseek(body):
    return _each(
        lambda name, args: f"<｜tool▁call▁begin｜>{body(name, _json(args))}<｜tool▁call▁end｜>",
        before="<｜tool▁calls▁begin｜>",
        after="<｜tool▁calls▁end｜>",
    )


def _harmony(name, args):
    return f"<|start|>assistant<|channel|>commentary to=functions.{name}<|message|>{_json(args)}<|call|>"


WRITERS = {
    "envelope": _each(lambda n, a: _object(n, a, "args"), ", ", '{"content": "", "tool_calls": [', "]}"),
    "fenced_envelope": _each(_object, ", ", '```json\n{"tool_calls": [', "]}\n```"),
    "bare_json": _each(_object),
    "hermes": _each(lambda n, a: f"<tool_call>\n{_object(n, a)}\n</tool_call>"),
    "double_encoded": _each(lambda n, a: f"<tool_call>{_object(n, _json(a))}</tool_call>"),
    "python_dict": _each(lambda n, a: f"<tool_call>{ {'name': n, 'arguments': a}!r}</tool_call>"),
    "qwen_xml": _each(_qwen),
    "llama_function": _each(lambda n, a: f"<function={n}>{_json(a)}</function>"),
    "llama_json": _each(lambda n, a: _object(n, a, "parameters"), "; ", "<|python_tag|>"),
    "mistral_array": _each(_object, ", ", "[TOOL_CALLS][", "]"),
    "mistral_args": _each(lambda n, a: f"[TOOL_CALLS]{n}[ARGS]{_json(a)}", ""),
    "python_lines": _each(_python),
    "pythonic": _each(_python, ", ", "[", "]"),
    "lfm2": _each(_python, ", ", "<|tool_call_start|>[", "]<|tool_call_end|>"),
    "gemma4": _each(lambda n, a: f"<|tool_call>call:{n}" + _gemma(a, '<|"|>') + "<tool_call|>", ""),
    "functiongemma": _each(
        lambda n, a: f"<start_function_call>call:{n}{_gemma(a, '<escape>')}<end_function_call>", ""
    ),
    "gemma_tool_code": _each(_python, "\n", "```tool_code\n", "\n```"),
    "glm": _each(_glm),
    "deepseek_v3": _deepseek(lambda name, args: f"function<｜tool▁sep｜>{name}\n```json\n{args}\n```"),
    "deepseek_v3_1": _deepseek(lambda name, args: f"{name}<｜tool▁sep｜>{args}"),
    "dsml": _each(_dsml, "", "<｜DSML｜tool_calls>\n", "</｜DSML｜tool_calls>"),
    "harmony": _each(_harmony, ""),
}
