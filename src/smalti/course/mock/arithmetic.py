"""The expressions in a request."""

import re
from collections.abc import Iterator

_SPELLINGS = {
    r"再?乘以?|times|multiplied by|x|×": "*",
    r"再?除以|divided by|÷": "/",
    r"再?加上?|plus": "+",
    r"再?减去?|minus": "-",
    r"\^": "**",
}
_NUMBER = r"\d[\d.]*(?:e[-+]?\d+)?"
_EXPRESSION = re.compile(
    rf"(?<![a-z\d.(])[-( ]{{0,9}}{_NUMBER}[ )]*(?:(?:\*\*|//|[-+*/%])[- (]*{_NUMBER}[ )]*)+"
)
_NO_SUM = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?:\d\d|\b[a-z]+\([^()]*\)[-+*/\d. ]*")
"""A date, a time, or a function that the calculator lacks, with the rest of its expression."""
_ASKED = re.compile(r"calcul|comput|work out|what is|what's|=|算|等于|多少")


def expressions_in(folded: str) -> Iterator[tuple[int, str]]:
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", _NO_SUM.sub("", folded[:2000]))
    for words, sign in _SPELLINGS.items():
        text = re.sub(rf"(?<=[\d)]) ?(?:{words}) ?(?=[-\d(])", f" {sign} ", text)
    for found in _EXPRESSION.finditer(text):
        expression = found[0].strip().rstrip(".")
        if re.fullmatch(r"\d+-\d+", expression) and not _ASKED.search(text):
            continue  # "3-5 points"
        while expression.count("(") > expression.count(")") and expression[0] == "(":
            expression = expression[1:].strip()
        while expression.count("(") < expression.count(")") and expression[-1] == ")":
            expression = expression[:-1].strip()
        yield found.start(), expression
