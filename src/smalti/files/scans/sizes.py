"""How large a page is drawn for recognition."""

import math

_PIXELS_READ = 3_000_000
"""A page of A4 at 175 dots an inch. More is slower, and no better."""
LONGEST_SIDE = 4000


def best_scale(width: float, height: float) -> float:
    return min(math.sqrt(_PIXELS_READ / (width * height)), LONGEST_SIDE / max(width, height))
