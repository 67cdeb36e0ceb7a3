"""How a new fact stands to an old one. The rules read short statements, and say so when they cannot tell."""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Literal, get_args

from smalti.language import is_unspaced
from smalti.memory import cues
from smalti.search.words import content_words, weight_of

Relation = Literal["replaces", "may_conflict", "same", "adds", "unrelated"]
"""The strongest first."""

_BETWEEN_CLAUSES = re.compile(r"(?<!\d)[,:]|[,:](?!\d)|[;。]|(?<![DMS][rst])\. | (?:and|but) |而且|但是")
_NUMBER = re.compile(r"[\d零一二两三四五六七八九十百千万]|^(?:two|three|four|five|six|seven|eight|nine|ten)$")
_NAME = re.compile(r"(?<=[^.!?] )[A-Z]\w+|(?<=[^\x00-\x7f])[A-Za-z]+")
_EXACT = re.compile(r"[-$€£¥]?[A-Za-z]{0,20}[0-9][A-Za-z0-9%]*|[A-Za-z][+#]+|(?<=[a-z] )[A-HJ-Z]\b")
"""What must agree letter for letter: -18 is not 18, and C# is not C++."""
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONGEST_VALUE = 4


@dataclass(frozen=True)
class _Clause:
    text: str
    words: list[str]
    subject: set[str]
    is_linked: bool
    """Whether it has the form "X is Y"."""
    is_negated: bool

    @classmethod
    def of(cls, text: str) -> "_Clause":
        plain = cues.NOW.sub(" ", cues.KEEP.sub(" ", text)).strip()
        words = substance_of(plain)
        link = next((m for m in cues.LINK.finditer(plain) if m.start() or m[0] in "在是叫对"), None)
        subject = substance_of(plain[: link.start()]) if link else words[: 2 if is_unspaced(plain) else 1]
        return cls(text, words, set(subject), bool(link), bool(cues.NOT.search(plain)))

    def kind_of(self, word: str) -> str:
        names = content_words(" ".join(_NAME.findall(self.text)))
        return "number" if _NUMBER.search(word) else "name" if word in names else "word"


def relation(old_text: str, new_text: str, said: str = "") -> Relation:
    """`said` is what the user wrote, which may show that the new fact is a correction."""
    if cues.MOVED.search(new_text):
        old_text = cues.LIVES.sub(lambda found: "is" if found[0].isascii() else "在", old_text)
    olds, news = _clauses_in(old_text), _clauses_in(new_text)
    said = " ".join([*_bearing_on(new_text, said), new_text])
    denies = len(news) > 1 and any(clause.is_negated for clause in news)  # "It is July, not June."
    corrects = bool(denies or cues.CHANGED.search(said)) and not cues.ALSO.search(said)
    found = [[_between(old, new, said, corrects) for old in olds] for new in news]
    flat: list[Relation] = ["adds" if one == "same" else one for row in found for one in row]
    if found and all("same" in row for row in found):
        if {*_EXACT.findall(new_text)} <= {*_EXACT.findall(old_text)}:
            return "same"
        flat = ["replaces" if corrects else "may_conflict"]
    strongest: Relation = min(flat, key=get_args(Relation).index, default="unrelated")
    says_more = len([old for old in olds if not (old.is_negated and len(olds) > 1)]) > 1
    return "may_conflict" if strongest == "replaces" and says_more else strongest


def _bearing_on(fact: str, said: str) -> list[str]:
    """In "Update the README, and remember…", nothing is being corrected."""
    words = {*substance_of(fact)}
    clauses = _BETWEEN_CLAUSES.split(unicodedata.normalize("NFKC", said))
    return [clause for clause in clauses if not (own := substance_of(clause)) or words.intersection(own)]


def query_for(fact: str) -> str:
    """Finds the notes that the fact may bear on, which may put it in other words."""
    return " ".join(
        [
            fact,
            *(["name called 叫"] if cues.NAMED.search(fact) else ()),
            *(["live 住"] if cues.MOVED.search(fact) else ()),
        ]
    )


def _between(old: _Clause, new: _Clause, said: str, corrects: bool) -> Relation:
    if not (
        old.is_linked or new.subject
    ):  # both are about the speaker, so the verb is all the subject there is
        old = replace(old, subject={old.words[0]})
    gone = [word for word in old.words if word not in new.words]
    come = [word for word in new.words if word not in old.words]
    shared = [word for word in old.words if word in new.words]
    has_moved = bool(cues.MOVED.search(new.text) and cues.PLACED.search(old.text))
    is_news = corrects or bool(cues.NOW.search(said))
    if not (shared or has_moved) or not new.subject <= {*old.words}:
        says_the_same = old.is_linked and shared and {*old.words} - old.subject == {*new.words} - new.subject
        return "may_conflict" if corrects and says_the_same else "unrelated"  # "Actually, Kim is my dentist."
    if not old.subject <= {*new.words}:
        # People shorten the subject when they correct it: "the office password" becomes "the password".
        if not (is_news and new.subject):
            return "unrelated"
        words = [word for word in old.words if word in new.words or word not in old.subject]
        rest = _between(replace(old, words=words, subject=new.subject), new, said, corrects)
        is_anothers = weight_of(new.subject) < 1.5 and re.search(r"['’]s |[^我们]的", old.text)
        return "may_conflict" if rest == "replaces" and (is_anothers or not corrects) else rest
    if old.is_negated != new.is_negated:
        return "adds" if gone else "replaces" if is_news or not come else "may_conflict"
    if not come:
        return "same" if shared == new.words or old.is_linked else "adds"
    if is_news and {*old.words} == old.subject:  # its value was a word such as "on"
        return "may_conflict"
    is_changed = any(cues.CHANGED.fullmatch(link[0]) for link in cues.LINK.finditer(new.text, 1))
    if corrects and is_changed and new.kind_of(come[0]) == "number":  # "leaves at 9" and "was put back to 10"
        gone = list(dropwhile(lambda word: old.kind_of(word) != "number", gone))
    if not gone or cues.ALSO.search(said) or old.kind_of(gone[0]) != new.kind_of(come[0]):
        return "adds" if shared else "unrelated"
    if cues.MOVED.search(new.text) and not has_moved:
        return "adds"
    new = replace(new, is_linked=old.is_linked) if is_changed else new  # "changed to" stands for any verb
    return _of_values(old, new, gone, come, corrects or has_moved, is_news)


def _of_values(
    old: _Clause, new: _Clause, gone: list[str], come: list[str], corrects: bool, is_news: bool
) -> Relation:
    """The two say different things of one subject. Can only one be true?"""
    frame = {*old.words} - {*gone}
    is_plain = old.kind_of(gone[0]) == "word"
    if is_plain and old.is_linked != new.is_linked:
        return "adds"
    # "My sister is a nurse" and "My sister is now a vegetarian" share too little to be about one thing.
    is_about_one_thing = not is_plain or (
        bool(old.subject) and (weight_of(frame) >= 2 or frame > old.subject)
    )
    if max(weight_of(gone), weight_of(come)) > (_LONGEST_VALUE if old.is_linked or not is_plain else 1.5):
        return "may_conflict" if corrects else "adds"
    if corrects or (is_news and is_about_one_thing):
        return "replaces"
    is_one_number = (
        len(gone) == len(come) == 1 and old.kind_of(gone[0]) == "number" and not _YEAR.fullmatch(gone[0])
    )
    has_one_value = is_one_number or (not is_plain and bool(cues.NAMED.search(old.text)))
    if old.is_linked and new.is_linked and has_one_value and weight_of(frame) >= 2:
        return "replaces"
    return "may_conflict" if old.is_linked or not is_plain else "adds"


def _clauses_in(text: str) -> list[_Clause]:
    text = unicodedata.normalize("NFKC", text)
    if (label := re.fullmatch(r"([^:,]+): ([^:]+)", text)) and substance_of(label[1]):
        text = f"{label[1]} is {label[2]}"
    return [clause for clause in map(_Clause.of, _BETWEEN_CLAUSES.split(text)) if clause.words]


def substance_of(text: str) -> list[str]:
    """Its words, without those that only say how it is meant."""
    text = re.sub(r"(?<=\d)[.:,](?=\d)", "x", text)  # 3.5 is one word
    text = cues.NAMED.sub(lambda found: " name " if found[0].isascii() else "叫", text)
    for cue in (cues.KEEP, cues.CHANGED, cues.NOT, cues.NOW, cues.ALSO, cues.POLITE):
        text = cue.sub(" ", text)
    return content_words(text)
