"""How a score by words and a score by meaning become one."""

_WEIGHT_OF_MEANING = 0.7


def blended(share_of_words: float, cosine: float) -> float:
    """`share_of_words` is a keyword score, scaled to at most 1."""
    return share_of_words + _WEIGHT_OF_MEANING * cosine
