"""Whether a passage bears on a request. A search always has a best hit, which may share only a stray word."""

from smalti.search.words import content_words, sought_words, weight_of
from smalti.text.language import is_unspaced

_SHARE_NEEDED = 0.5
_SHORT_REQUEST = 3


def bears_on(passage: str, request: str) -> bool:
    """They share half the words of the shorter one. A very short request needs only one."""
    asked, told = content_words(request), content_words(passage)
    shared = {*asked} & {*told}
    if all(map(str.isdigit, shared)) and len(shared) < len(asked):
        return False
    paired = {
        *"".join(pair for pair in {*sought_words(request)} & {*sought_words(passage)} if len(pair) == 2)
    }
    # A Chinese character that stands in another word is often chance.
    weight = weight_of(shared) - sum(0.15 for word in shared if is_unspaced(word) and word not in paired)
    if weight_of(asked) <= _SHORT_REQUEST:
        return bool(shared) and weight >= min(weight_of(asked), weight_of(told)) / 3 - 0.15
    return weight > 0 and weight >= min(weight_of(asked), weight_of(told)) * _SHARE_NEEDED - 0.15
