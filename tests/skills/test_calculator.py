import pytest
from hypothesis import given
from hypothesis import strategies as st

from smalti.skills import calculator
from support.calls import call, error, output


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("23 * 17 + 9", 400),
        ("0.1 + 0.2", 0.3),
        ("-(2 + 3) ** 2", -25),
        ("7 // 2 + 7 % 2", 4),
        ("15% * 200 + 7 % -2", 29),
        ("200 * 15% - 5", 25),
        ("2 ** 13", 8192),
        ("9 ** 0.5", 3),
        ("（１２＋８）×３÷４", 15),
        ("08 + 1e3", 1008),
        ("99999999999999999 + 2", 100000000000000001),
    ],
)
def test_results_are_exact(workspace, expression, result):
    assert output(calculator, workspace, expression=expression) == {"result": result}


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os')",
        "",
        "1 +",
        "1,000 * 2",
        "2 ^ 3",
        "200 - 15% + 5",
        "()",
        "2(3)",
        "9 ** 9 ** 9",
        "(-8) ** 0.5",
        "1e-999 ** -0.5",
        "1e-999 ** 0.001",
        "1+" * 100 + "1",
    ],
)
def test_anything_else_is_refused(workspace, expression):
    assert error(calculator, workspace, expression=expression).code == "INVALID_ARGUMENT"


@pytest.mark.parametrize("expression", ["1 / (2 - 2)", "0 ** -0.5"])
def test_division_by_zero(workspace, expression):
    failure = error(calculator, workspace, expression=expression)
    assert (failure.type, failure.code) == ("ZeroDivisionError", "EXECUTION_ERROR")


@given(st.text("0123456789+-*/%(). e", max_size=14))
def test_any_expression_gives_a_number_or_a_known_error(expression):
    result = call(calculator, ".", {"expression": expression}).result
    assert result.output or result.error.type in ("InvalidArgument", "ZeroDivisionError")
