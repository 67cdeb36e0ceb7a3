"""The words by which notes are indexed and sought."""

import operator
import re
import unicodedata
from collections.abc import Iterable

from smalti.text.language import FUNCTION_WORDS, WORD, fold, is_unspaced, stem

_IRREGULAR_FORMS = {
    form: forms[0]
    for line in re.split(
        r",\s+",
        """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
        catch caught, child children, choose chose chosen, come came, draw drew drawn,
        drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
        fight fought, find found, fly flew flown, foot feet, forget forgot forgotten, get got gotten,
        give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden, hold held,
        keep kept, knife knives, know knew known, lend lent, lose lost, make made, man men, mean meant,
        meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold,
        send sent, show shown, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent,
        stand stood, steal stole stolen, swim swam swum, take took taken, teach taught, tell told,
        think thought, throw threw thrown, tooth teeth, understand understood, wake woke,
        wear wore worn, wife wives, win won, woman women, write wrote written""",
    )
    for forms in [line.split()]
    for form in forms[1:]
}
_MOVED_HOUSE = re.compile(r"\b(?:i|we)(?:'ve| have| just)? moved(?= to\b)|我们?(?:已经|刚)?搬家?(?=[到去])")
"""Such a correction shares no word with "Where do I live?"."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_FUNCTION_CHARACTERS = frozenset("的了吗呢吧啊呀是在和我你请什么怎哪们这那个")
_FUNCTION_WORDS = FUNCTION_WORDS | {"am", "m", "d", "ll", "re", "ve"}


def words_of(text: str) -> list[str]:
    """In order: the stem of each word, each Chinese character, and each pair of neighbouring ones."""
    words: list[str] = []
    for found in WORD.finditer(_plain(text)):
        if found["unspaced"]:
            words += _characters_and_pairs(found[0])
        else:
            words.append(_base_form(found[0]))
    return words


def sought_words(query: str) -> list[str]:
    """The distinct ones that carry meaning, or all of them where none does."""
    read = _read(query)
    return list(dict.fromkeys([word for word, carries in read if carries] or [word for word, _ in read]))


def content_words(text: str) -> list[str]:
    """In order, the distinct ones that carry meaning, without the pairs."""
    words = (word for word, carries in _read(text) if carries and not (len(word) == 2 and is_unspaced(word)))
    return list(dict.fromkeys(words))


def weight_of(words: Iterable[str]) -> float:
    """A Chinese character is about half a word."""
    return sum(0.5 if is_unspaced(word) else 1 for word in words)


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text))))
    if "moved" not in plain and "搬" not in plain:  # many times quicker than the pattern
        return plain
    return _MOVED_HOUSE.sub(lambda found: found[0] + (" live" if found[0].isascii() else "住"), plain)


def _characters_and_pairs(run: str) -> list[str]:
    return [*run, *map(operator.add, run, run[1:])]


def _base_form(word: str) -> str:
    return stem(_IRREGULAR_FORMS.get(word, word)[:60])


def _read(text: str) -> list[tuple[str, bool]]:
    """Each word, and whether it carries meaning."""
    read: list[tuple[str, bool]] = []
    for found in WORD.finditer(_plain(text)):
        run = found[0]
        if found["unspaced"]:
            pieces = _characters_and_pairs(run)
            read += [(p, p not in _FUNCTION_WORDS and not _FUNCTION_CHARACTERS.issuperset(p)) for p in pieces]
        else:
            read.append((_base_form(run), run not in _FUNCTION_WORDS))
    return read
