"""The numbers that Word puts before paragraphs, such as "4.1" and "第三条". Files hold only patterns."""

import re
from collections import defaultdict

from smalti.files.markup import Element, attributes_of

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
_LARGEST_SPELT = 999


class Numbering:
    def __init__(self, definitions: Element, styles: Element) -> None:
        self._patterns = {_id(n, "abstractNumId"): n for n in definitions.iterchildren("{*}abstractNum")}
        self._lists = {_id(n, "numId"): n for n in definitions.iterchildren("{*}num")}
        self._styles = {_id(style, "styleId"): style for style in styles.iter("{*}style")}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        """By pattern, since lists that share one count on together unless they are told to restart."""
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, paragraph: Element) -> str | None:
        """None for a paragraph with no number, or with a bullet."""
        name, level = self._setting(paragraph, "numId"), int(self._setting(paragraph, "ilvl") or 0)
        if (own := self._lists.get(name)) is None:
            return None
        pattern = _value(own, "abstractNumId")
        holders = [*([self._patterns[pattern]] if pattern in self._patterns else []), own]
        levels = {int(_id(one, "ilvl")): one for holder in holders for one in holder.iter("{*}lvl")}
        if level not in levels or _value(levels[level], "numFmt") == "bullet":
            return None
        counts = self._counts[pattern] = {
            n: count for n, count in self._counts[pattern].items() if n <= level
        }
        restarts = {_id(o, "ilvl"): _value(o, "startOverride") for o in own.iterchildren("{*}lvlOverride")}
        if (name, level) not in self._begun and (restart := restarts.get(str(level))):
            counts[level] = int(restart) - 1
        self._begun.add((name, level))
        for above in (n for n in levels if n <= level):
            counts.setdefault(above, int(_value(levels[above], "start") or 1) - (above == level))
        counts[level] += 1
        is_legal = levels[level].find("{*}isLgl") is not None
        spelt = {
            f"%{n + 1}": _spelt(count, "" if is_legal else _value(levels[n], "numFmt"))
            for n, count in counts.items()
            if n in levels
        }
        return re.sub(r"%\d", lambda found: spelt.get(found[0], ""), _value(levels[level], "lvlText"))

    def _setting(self, paragraph: Element, name: str) -> str:
        """The paragraph's own, or else that of its style, or of one that the style builds on."""
        holder, style = paragraph, _value(paragraph, "pPr/{*}pStyle")
        for _ in range(20):
            if (found := _value(holder, f"pPr/{{*}}numPr/{{*}}{name}")) or style not in self._styles:
                break
            holder, style = self._styles[style], _value(self._styles[style], "basedOn")
        return found


def _id(element: Element, name: str) -> str:
    return attributes_of(element).get(name, "")


def _value(element: Element, path: str) -> str:
    return attributes_of(element.find(f"{{*}}{path}")).get("val", "")


def _spelt(number: int, form: str) -> str:
    if not 0 < number <= _LARGEST_SPELT:
        return str(number)
    if form.endswith(("Counting", "CountingThousand")) and number < 100:
        tens, units = ("", *"一二三四五六七八九")[number // 10], ("", *"一二三四五六七八九")[number % 10]
        return (f"{tens}十".removeprefix("一") if tens else "") + units
    if form.endswith("Letter"):
        text = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN.items():
            text, number = text + letters * (number // worth), number % worth
    else:
        text = f"{number:02}" if form == "decimalZero" else str(number)
    return text.lower() if form.startswith("lower") else text
