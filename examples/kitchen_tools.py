"""Tools of your own: `smalti run --functions examples/kitchen_tools.py "Is 425 F hotter than 210 C?"`."""

from typing import Literal

GRAMS_PER_CUP = {"flour": 120, "sugar": 200, "butter": 227}


def to_celsius(fahrenheit: float) -> float:
    """Convert a temperature from Fahrenheit to Celsius."""
    return round((fahrenheit - 32) * 5 / 9, 1)


def cups_to_grams(ingredient: Literal["flour", "sugar", "butter"], cups: float = 1) -> float:
    """Weigh an ingredient that a recipe gives in cups.

    Args:
        ingredient: What is measured
        cups: How many cups
    """
    return GRAMS_PER_CUP[ingredient] * cups
