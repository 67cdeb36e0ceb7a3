import pytest

from smalti.course.mock.calls import calls_for
from smalti.course.skills import SKILLS


@pytest.mark.parametrize(
    ("request_", "arguments"),
    [
        ("Calculate 2^10 + 1", ["2 ** 10 + 1"]),
        ("What is 1,200 * 3?", ["1200 * 3"]),
        ("3 x 4 + 2 = ?", ["3 * 4 + 2"]),
        ("Find 1e3 + 5", ["1e3 + 5"]),
        ("计算 5 乘以 -3", ["5 * -3"]),
        ("请分别调用工具计算（１+２）和 3*4", ["(1+2)", "3*4"]),
        ("计算 sqrt(16) + 2 * 3", []),
        ("I do research from 9:00-10:30 on 2024-03-05.", []),
        ("读取 docs/a.txt，用100字总结 3-5 条要点", ["docs/a.txt"]),
        ("读取 docs/a.txt 的前1000字", ["docs/a.txt", 1000]),
        ("Summarize docs/a.md\nKeep it short.", ["docs/a.md"]),
        ("请阅读docs/a.txt和docs/中文.md", ["docs/a.txt", "docs/中文.md"]),
        ("请总结实验室守则.txt", ["实验室守则.txt"]),
        ("将docs/a.txt转换为markdown并保存为out.md", ["docs/a.txt", "markdown", "out.md"]),
        ("Go to docs/a.md and convert it to json", ["docs/a.md", "json"]),
        ("Use Python to read docs/a.txt", ["docs/a.txt"]),
        ("t.csv 的前3行", ["t.csv", 3]),
        ("搜索神经网络相关的本地文档", ["神经网络"]),
        ("帮我查找一下关于工具调用的文档", ["工具调用"]),
        ("Search the notes folder for online learning", ["online learning", "notes"]),
        ("运行 Python 代码：for i in range(3): print(i)", ["for i in range(3): print(i)"]),
    ],
)
def test_the_mock_takes_its_arguments_from_the_request(request_, arguments):
    assert [value for call in calls_for(request_, SKILLS) for value in call.args.values()] == arguments
