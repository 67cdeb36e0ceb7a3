"""Works out a typed sum. It works in fractions, so 0.1 + 0.2 is 0.3."""

import ast
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction

from smalti.errors import InvalidArgument

MAX_CHARS = 200
MAX_DIGITS = 1000

_AS_TYPED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("×÷−–", "*/--")
_PERCENTAGE = re.compile(r"([\d.]*) ?%(?! ?[\d.(])(?<! %(?= [-+][\d.(]))")
"""Not a remainder, which is written `7 % 2` or `7 % -2`."""
_RULES = "Use only numbers, brackets and + - * / // % **, with no units or thousands separators."


def work_out(expression: str) -> int | float:
    if len(expression) > MAX_CHARS:
        raise InvalidArgument(f"The expression is longer than {MAX_CHARS} characters. Work it out in parts.")
    text = " ".join(expression.translate(_AS_TYPED).split())
    text = re.sub(r"(?<![\d.])0+(?=\d)", "", text)  # Python refuses 08
    if not re.fullmatch(r"(?:[0-9 .()*/%+-]|[eE](?=[-+]?\d{1,3}(?!\d)))+", text):
        raise InvalidArgument(f"That is not an arithmetic expression. {_RULES}")
    text = _with_percentages(text)
    try:
        value = _evaluate(ast.parse(text, mode="eval").body, text)
        return int(value) if value.denominator == 1 else float(value)
    except SyntaxError:
        raise InvalidArgument(f"The expression is incomplete or misshapen. {_RULES}") from None
    except OverflowError:
        raise InvalidArgument("The result is too large to work out.") from None
    except ZeroDivisionError:
        raise ZeroDivisionError("division by zero") from None


def _with_percentages(text: str) -> str:
    """As a factor, `15%` is a percentage. In `200 + 15%` it could be of 200, or of 1."""

    def as_fraction(found: re.Match[str]) -> str:
        before, after = text[: found.start()].rstrip(), text[found.end() :].lstrip()
        if not found[1] or not (before.endswith(("*", "/")) or after.startswith(("*", "/"))):
            raise InvalidArgument("That % is unclear. Write 15% more than 200 as 200 * 1.15.")
        return f"({found[1]}/100)"

    return _PERCENTAGE.sub(as_fraction, text)


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator == 1 and _digits(base) * abs(exponent) <= MAX_DIGITS:
        return base ** int(exponent)
    if base < 0 and exponent.denominator != 1:
        raise InvalidArgument("A negative number has no real root.")
    if base == 0 and exponent < 0:
        raise ZeroDivisionError
    if base != 0 and float(base) == 0:
        raise InvalidArgument("A number is too small to work with.")
    return Fraction(repr(math.pow(base, exponent)))


_OPERATORS: dict[type[ast.AST], Callable[..., Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def _evaluate(node: ast.expr, text: str) -> Fraction:
    match node:
        case ast.Constant(value=int() | float()):
            value = Fraction(text[node.col_offset : node.end_col_offset])
        case ast.UnaryOp(op, operand):
            value = Fraction(_OPERATORS[type(op)](_evaluate(operand, text)))
        case ast.BinOp(left, op, right):
            value = Fraction(_OPERATORS[type(op)](_evaluate(left, text), _evaluate(right, text)))
        case _:
            raise SyntaxError
    if abs(value) > 10**MAX_DIGITS:
        raise OverflowError
    return value


def _digits(value: Fraction) -> float:
    return math.log10(max(abs(value.numerator), value.denominator))
