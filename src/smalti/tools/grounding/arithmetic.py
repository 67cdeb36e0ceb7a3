"""Parameters that hold a sum to work out."""

import re
from decimal import Decimal

from smalti.language import fold
from smalti.messages import ToolMessage
from smalti.tools.facts import Facts, numbers_in
from smalti.tools.grounding.base import Arguments, Doubt, Grounding


class Arithmetic(Grounding):
    """An arithmetic expression."""

    grammar = r"[0-9(.-] [0-9+*/%(). -]{0,198}"

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        if value is None:
            return None
        typed = _typed_expressions(facts.request)
        for expression in typed:
            if _bare(expression, "()") == _bare(value, "()") and _bare(value) not in map(_bare, typed):
                return Doubt("the brackets differ from the request's", [expression])
        if facts.unread_files and self.is_guess(value, facts):
            return Doubt("the numbers must come from a file that has not been read")
        operands = numbers_in(value)
        if len(operands) < 2 or (
            facts.calls and not self.is_founded(value, facts) and self.is_guess(value, facts)
        ):
            return Doubt("there is nothing to calculate")
        return None

    def is_guess(self, value: str, facts: Facts) -> bool:
        return not set(numbers_in(value)) <= facts.numbers

    def owed(self, facts: Facts) -> list[str]:
        given = [value for call in facts.calls for value in call.args.values() if isinstance(value, str)]
        worked = [set(numbers_in(value)) for value in given]
        typed = _typed_expressions(facts.request)
        return [text for text in typed if not any(set(numbers_in(text)) <= numbers for numbers in worked)]

    def checks_answers(self, facts: Facts) -> bool:
        return bool(facts.numbers or _NUMBER_WORD.search(facts.request))

    def doubt_answer(self, answer: str, facts: Facts) -> str | None:
        known = [number * scale for number in facts.numbers for scale in (1, 100)]  # 0.25 may be given as 25%
        for number in numbers_in(answer):
            last_digit = Decimal(1).scaleb(int(number.as_tuple().exponent))
            if number > _LARGEST_MENTAL_SUM and all(abs(number - other) * 2 > last_digit for other in known):
                return f"{number} was not calculated"
        unused = _unused_quantities(facts) if facts.calls and numbers_in(answer) else []
        return f"the request's {unused[0]} played no part" if unused else None

    def left_out_of(self, answer: str, facts: Facts) -> str | None:
        typed = {_bare(expression): expression for expression in _typed_expressions(facts.request)}
        last = facts.messages[-1]
        if not isinstance(last, ToolMessage) or last.status != "success":
            return None
        asked = next(
            filter(None, (typed.get(_bare(str(value))) for value in last.result.input.values())), None
        )
        whole = re.match(r"-?(\d+)$", last.view)  # a fraction may be rounded
        is_missing = asked and whole and len(facts.calls) > 1 and Decimal(whole[1]) not in numbers_in(answer)
        return f"{asked} = {last.view}" if is_missing else None

    def is_founded(self, value: str, facts: Facts) -> bool:
        operands = numbers_in(value)
        known = facts.numbers.intersection(operands) or _NUMBER_WORD.search(facts.request)
        return len(operands) > 1 and bool(known)


_LARGEST_MENTAL_SUM = 10
_NUMBER_WORD = re.compile(
    r"\b(?:eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozen|hundred|thousand|million)\b"
    r"|[一二两三四五六七八九][十百千万亿]|十[一二三四五六七八九]",
    re.IGNORECASE,
)
# Not a year, and no part of a date, a time, a code or a name.
_QUANTITY = re.compile(r"(?<![a-z\d_.,:/#-])(?!(?:19|20)\d\d(?!\d))\d+(?:[.,]\d+)*(?![a-z\d_:/-]|[.,]\w)")
_OPERAND = r"\(*-?\d+(?:\.\d+)?\)*"
_EXPRESSION = re.compile(
    rf"(?<![A-Za-z\d.,^%]){_OPERAND}(?: ?(?:\*\*|[-+*/]) ?{_OPERAND})+(?![A-Za-z\d%^(]|[.,]\d)"
)


def _typed_expressions(request: str) -> list[str]:
    """Dates, ranges and phone numbers also have - and /, but with no spaces around them."""
    text = fold(re.sub("[²³¹⁰-⁹]", "^", request)).translate(str.maketrans("×÷−", "*/-"))
    found = [match[0] for match in _EXPRESSION.finditer(text) if re.search(r"[*+]| [-/] ", match[0])]
    return [expression for expression in found if expression.count("(") == expression.count(")")]


def _unused_quantities(facts: Facts) -> list[Decimal]:
    """A number that picks something out, such as a room's, turns up in a result. A quantity does not."""
    arguments = " ".join(str(value) for call in facts.calls for value in call.args.values())
    if any(isinstance(kind, Arithmetic) for kind in facts.groundings_used):
        return []
    used = set(numbers_in(f"{facts.results_text} {arguments}"))
    quantities = numbers_in(" ".join(_QUANTITY.findall(fold(facts.request))))
    return [number for number in quantities if number > _LARGEST_MENTAL_SUM and number not in used]


def _bare(expression: str, also_without: str = "") -> str:
    return expression.translate(dict.fromkeys(map(ord, f" {also_without}")))
