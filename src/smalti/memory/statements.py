"""How a new fact stands to an old one, as far as their shape shows. What they mean is for a model to say."""

import re
import unicodedata
from itertools import takewhile
from typing import Literal

from smalti.files.tables.dates import month_number
from smalti.memory import cues
from smalti.search.words import content_words, weight_of

Relation = Literal["replaces", "may_conflict", "same", "adds", "unrelated"]

_BETWEEN_CLAUSES = re.compile(r"(?<!\d),|,(?!\d)|[;、]| (?:and|but) |而且|但是")
_FIGURE = re.compile(r"-?\d+(?:[.,:]\d+)*")
_STATES_A_FIGURE = re.compile(
    r"(?P<subject>.+?)(?: (?:is|are|am|(?:has |was )?changed to) |是|改成|改为|换成|: | ?= ?)"
    rf"(?P<lead>\D*?){_FIGURE.pattern}(?P<unit>.*?)了?"
)
_ONE_OF_SEVERAL = re.compile(r"^(?:one|an?|some|another) |一[个位]|的$", re.IGNORECASE)
_LEAD = re.compile(r"(?:(?:at|on|in|about) )?\W?")
_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")
_SURE, _DOUBTFUL, _UNLIKELY = 0.99, 0.3, 0.1
"""At 0.9, a model lets a second medicine replace the first."""
_LONGEST_VALUE = 4


def relation(old: str, new: str, said: str = "", chance_outdated: float | None = None) -> Relation:
    """`said` is what the user wrote. `chance_outdated` is a model's, where one was asked."""
    if _tokens_of(old) == _tokens_of(new):
        return "same"
    has_a_new_figure = (slot := _slot_of(old)) and slot == _slot_of(new)
    if has_a_new_figure or (cues.CORRECTS.search(f"{said} {new}") and _differs_in_last_value(old, new)):
        return "replaces" if chance_outdated is None or chance_outdated >= _UNLIKELY else "may_conflict"
    olds, news = {*substance_of(old)}, {*substance_of(new)}
    shared = weight_of(olds & news)
    pairs = zip(_tokens_of(old), _tokens_of(new), strict=False)
    opening = [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    shares_subject = bool(content_words(" ".join(opening)))  # both languages put it first
    shares_verb = shares_subject and not content_words(opening[-1])
    is_marked = any(cue.search(f"{said} {new}") for cue in (cues.CORRECTS, cues.CHANGES))
    looks_alike = (
        shares_verb
        or (shares_subject and is_marked)
        or (shared * 2 >= weight_of(olds) and (is_marked or shared * 2 >= weight_of(news)))
    )
    if chance_outdated is not None:
        says_more = _BETWEEN_CLAUSES.search(bare(old)) or weight_of(olds - news) > _LONGEST_VALUE
        if chance_outdated >= _SURE and shared and not says_more:
            return "replaces"
        looks_alike = chance_outdated >= _DOUBTFUL or (looks_alike and is_marked)
    return "may_conflict" if looks_alike else "adds" if shares_subject else "unrelated"


def bare(statement: str) -> str:
    """Without the words that only say how it is meant."""
    text = cues.CORRECTS.sub(" ", cues.LEAD_IN.sub("", unicodedata.normalize("NFKC", statement).strip()))
    return re.sub(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f])", "", " ".join(text.split())).strip(" ,:.!。")


def substance_of(text: str) -> list[str]:
    return content_words(cues.CORRECTS.sub(" ", cues.KEEP.sub(" ", text)))


def _tokens_of(statement: str) -> list[str]:
    """Letter case counts, as in a password, except where a sentence begins."""
    text = bare(statement)
    return _TOKEN.findall(text[:1].lower() + text[1:])


def _slot_of(statement: str) -> list[list[str]] | None:
    """All but the figure of "<subject> is <figure> <unit>", which holds only one figure at a time."""
    found = _STATES_A_FIGURE.fullmatch(bare(statement))
    if not found or _ONE_OF_SEVERAL.search(found["subject"]) or not content_words(found["subject"]):
        return None
    # In "Sam is a 2019 winner" and "Invoice: 1041 is unpaid", the figure only names something.
    if not _LEAD.fullmatch(found["lead"]) or len(found["unit"].split()) > 1 or len(found["unit"]) > 12:
        return None
    return [_tokens_of(found["subject"]), _TOKEN.findall(found["lead"]), _TOKEN.findall(found["unit"])]


def _differs_in_last_value(old: str, new: str) -> bool:
    """Only in a last word that is a number or a month in both."""
    olds, news = _tokens_of(old), _tokens_of(new)
    ends = [*olds[-1:], *news[-1:]]
    is_a_value = all(map(str.isdecimal, ends)) or all(end.istitle() and month_number(end) for end in ends)
    return len(olds) > 2 and olds[:-1] == news[:-1] and is_a_value
