"""Words in Chinese and English text."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import Literal

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED = HAN + "\u3040-\u30ff"
WORD = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")

IN_LANGUAGE = {"en": "", "zh": "（用中文回答）"}
"""Put after a request, since a small model answers in the language of its worked examples."""

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about all an and any are as at be been but by can could did do does for from had has have how
        i if in into is it its me my of on or our please s should so t than that the their them then there
        these they this to us was we were what when where which who why will with would you your
        的 了 吗 呢 吧 啊 是 在 和 我 你 请 什么 怎么 多少 哪儿 哪里 哪个 一下 我的 我们""",
    )
)


def language_of(text: str) -> Literal["zh", "en"]:
    """Chinese where its characters outnumber English words. File names do not count."""
    prose = re.sub(r"[^\s，。：；？！]*\.[A-Za-z]\w{0,4}\b", " ", text) if len(text) < 2000 else text
    counted = prose if re.search(r"\w", prose) else text
    return "zh" if len(re.findall(f"[{HAN}]", counted)) > len(re.findall("[A-Za-z_]+", counted)) else "en"


def today(language: str = "en") -> str:
    now = date.today()
    return (
        f"今天是 {now}，星期{'一二三四五六日'[now.weekday()]}。"
        if language == "zh"
        else f"Today is {now:%A} {now}."
    )


def fold(text: str) -> str:
    """The form in which text is compared: one letter case, one width."""
    return unicodedata.normalize("NFKC", text).casefold()


def is_unspaced(term: str) -> bool:
    return re.match(f"[{_UNSPACED}]", term) is not None


def spaced(text: str) -> str:
    """With each Chinese character set apart as a word."""
    return re.sub(f"[{_UNSPACED}]+", lambda run: f" {' '.join(run[0])} ", text)


def terms(text: str) -> list[str]:
    """The distinct search terms of a text: its words, and each pair of neighbouring Chinese characters."""
    found: list[str] = []
    for run in WORD.finditer(fold(text)):
        word = run[0]
        found += [word[i : i + 2] for i in range(max(len(word) - 1, 1))] if run["unspaced"] else [word]
    return list(dict.fromkeys([term for term in found if term not in FUNCTION_WORDS] or found))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """What the forms of an English word share: "moves" and "moving" give "move"."""
    from snowballstemmer.english_stemmer import EnglishStemmer

    return str(EnglishStemmer().stemWord(word)) if word.isascii() else word


@lru_cache(maxsize=8)  # one request is compared with thousands of names
def stems(text: str) -> frozenset[str]:
    return frozenset(stem(term) for term in terms(text))


def mentions(text: str, name: str) -> bool:
    """Whether the text holds every word of the name, in any form."""
    folded, known = fold(text), stems(text)
    words = terms(name)
    return bool(words) and all(word in folded if is_unspaced(word) else stem(word) in known for word in words)
