import json

import pytest

from smalti.calling import UnreadableReply, read_reply
from support.reply_formats import TOOLS

CALL = '{"name": "find", "arguments": {"query": "tea"}}'
TAGGED = f"<tool_call>\n{CALL}\n</tool_call>"
ENVELOPE = f'{{"content": "", "tool_calls": [{CALL}]}}'


def qwen(**values):
    parameters = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return f"<tool_call>\n<function=find>\n{parameters}</function>\n</tool_call>"


@pytest.mark.parametrize(
    ("text", "content"),
    [
        (f"{ENVELOPE}\n```", ""),
        (f"{ENVELOPE}``", ""),
        (f"`{ENVELOPE}`", ""),
        (f"```\n{ENVELOPE}\n```", ""),
        (f"```JSON\r\n{ENVELOPE}\r\n```", ""),
        (f"```json\n{ENVELOPE}", ""),
        (f"```json{ENVELOPE}```", ""),
        (f"I will search.\n```json\n{ENVELOPE}\n```", "I will search."),
        (f"The set {{a, b}} is no help. {ENVELOPE}", "The set {a, b} is no help."),
        (f"好的：{ENVELOPE}", "好的："),
        (f"{ENVELOPE}\nBack soon.", "Back soon."),
        (f'{{"tool_calls": [{CALL}], "content": "Looking."}}', "Looking."),
        (f'{{"content": null, "tool_calls": [{{"id": "1", "type": "function", "function": {CALL}}}]}}', ""),
        (f"[{CALL}]", ""),
        (f"{CALL}<|eot_id|>", ""),
        (f"```json\n{CALL}\n```", ""),
        (f"```xml\n{TAGGED}\n```", ""),
        ('{"type": "function", "name": "find", "parameters": {"query": "tea"}}', ""),
        (f"Before.\n{TAGGED}\nAfter.", "Before.\n\nAfter."),
        (f"<tool_call>{CALL}", ""),
        (f"<tool_call>{CALL}<|im_end|>", ""),
        (f"<tool_call>{CALL}</tool_ca", ""),
        (f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>", ""),
        (f"<tool_call>[{CALL}]</tool_call>", ""),
        ("<tool_call>{name: 'find', arguments: {query: 'tea',},}</tool_call>", ""),
        ("<function=find><parameter=query>tea</parameter></function>", ""),
        ("<tool_call>\n<function=find>\n<parameter=query>\ntea\n</function>\n</tool_call>", ""),
        ("<tool_call>\n<function=find>\n<parameter=query>\ntea\n</parameter>\n</function>", ""),
        ("<tool_call>find<arg_key>query</arg_key><arg_value>tea</arg_value></tool_call>", ""),
        (f"[TOOL_CALLS] [{CALL}]</s>", ""),
        ('[TOOL_CALLS]find[CALL_ID]a1b2c3d4e[ARGS]{"query": "tea"}', ""),
        ('[find("tea")]', ""),
        ('[\n  find(query = "tea",),\n]<|eot|>', ""),
        ('```tool_code\nprint(default_api.find(query="tea"))\n```', ""),
        ('<|start|>assistant to=functions.find<|channel|>commentary json<|message|>{"query":"tea"}', ""),
        (f"No opening tag.</think>{TAGGED}", ""),
        (f"<think>It is never closed.\n{TAGGED}", ""),
        (f'<think>Maybe <tool_call>{{"name": "clock", "argu</think>{TAGGED}', ""),
        (f'A draft: <tool_call>{{"name": "clock"}}</tool_call>\n</think>\n{TAGGED}', ""),
        (f"<|channel>thought\nHm.<channel|>{TAGGED}", ""),
    ],
)
def test_shapes_of_one_call(text, content):
    message = read_reply(text, TOOLS)
    assert [(call.name, call.args) for call in message.tool_calls] == [("find", {"query": "tea"})]
    assert message.content == content


@pytest.mark.parametrize(
    ("text", "args"),
    [
        (qwen(query="12", limit="12"), {"query": "12", "limit": 12}),
        (qwen(query="true", exact="True"), {"query": "true", "exact": True}),
        (qwen(query='["a"]', tags="['a']"), {"query": '["a"]', "tags": ["a"]}),
        (qwen(query="\n  a &lt; b\\n \n"), {"query": "\n  a &lt; b\\n \n"}),
        (qwen(query="a </parameter> b"), {"query": "a </parameter> b"}),
        (qwen(query='end = "</tool_call>"'), {"query": 'end = "</tool_call>"'}),
        (qwen(query="", where="None"), {"query": "", "where": None}),
        ('<function=find>{"query": "a\n\tb"}</function>', {"query": "a\n\tb"}),
        (r'<function=find>{"query": "\d+ \u4e2d \ud83d\ude00"}</function>', {"query": "\\d+ 中 😀"}),
        (
            '<function=find>{"query": "{}", "where": "{\\"a\\": 1}"}</function>',
            {"query": "{}", "where": {"a": 1}},
        ),
        (
            '<｜DSML｜invoke name="find"><｜DSML｜parameter name="query" string=true>a b'
            "</｜DSML｜parameter></｜DSML｜invoke>",
            {"query": "a b"},
        ),
        ("[find(query='''it's''', tags=('a', 'b'))]", {"query": "it's", "tags": ["a", "b"]}),
    ],
)
def test_values_are_kept_exactly_and_typed_by_the_schema(text, args):
    assert json.dumps(read_reply(text, TOOLS).tool_calls[0].args) == json.dumps(args)


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ring road", "parameters": {"lanes": 2}}',
        '{"name": "find", "version": "1.0"}',
        '{"content": "a post", "likes": 3}',
        '[{"name": "Rye"}, {"name": "Spelt"}]',
        f"A call looks like this:\n```\n{TAGGED}\n```",
        f"For example:\n```json\n{CALL}\n```",
        f"调用格式如下：\n```json\n{ENVELOPE}\n```\n这只是示例。",
        f"You could send {CALL} to the server.",
        f"Write `{CALL}` there.",
        f"The log said:\n> {CALL}",
        "Calls go between <tool_call> and </tool_call> tags.",
        "模型用 <tool_call> 标签来调用工具。",
        "Some models write <think> before they answer.",
        'Try:\n```python\nfind(query="tea")\n```',
        'The find(query="tea") function is quick.',
        "clock() gives the time.",
        "See [the guide](guide.md) and [1, 2, 3].",
        "Use {braces} and {'quotes' as you like.",
        "The price was <s>20</s>",
    ],
)
def test_data_and_examples_stay_text(text):
    message = read_reply(text, TOOLS)
    assert (message.content, message.tool_calls) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>",
        "<tool_call>\n</tool_call>",
        '<tool_call>{"arguments": {"query": "tea"}}</tool_call>',
        '<tool_call>{"name": "find", "arguments": {"query": "tea"</tool_call>',
        '<tool_call>{"name": "find", "arguments": {"query" "tea"}}</tool_call>',
        '<tool_call>{"name": "find", "arguments": ["tea"]}</tool_call>',
        '<tool_call>{"name": "find", "arguments": "{\\"query\\": \\"te"}</tool_call>',
        '<tool_call>{"name": "find", "arguments": {"query": "a", "query": "b"}}</tool_call>',
        '<tool_call>{"name": "find", "arguments": {"query": "a", "limit": 1',
        "<tool_call><function=find><parameter=query>tea</parameter>",
        f"{TAGGED}\n<tool_c",
        '{"content": "Half an ans',
        '[find(query=open("x").read())]',
        "<tool_call>" + "[" * 100_000,
    ],
    ids=lambda text: text[:70],
)
def test_broken_calls_are_refused(text):
    with pytest.raises(UnreadableReply):
        read_reply(text, TOOLS)


def test_reasoning_is_kept_apart_from_the_answer():
    message = read_reply("<think>\nEasy.\n</think>\n\nFour.<|im_end|>", TOOLS)
    assert (message.reasoning, message.content) == ("Easy.", "Four.")


def test_every_call_gets_its_own_id_of_nine_letters_or_digits():
    ids = {call.id for call in read_reply(TAGGED * 3, TOOLS).tool_calls}
    assert len(ids) == 3
    assert all(len(id) == 9 and id.isalnum() for id in ids)
