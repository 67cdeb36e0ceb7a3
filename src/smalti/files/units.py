"""What stands around a number's digits: a sign, a currency, a scale word or a unit."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Ł and Ą are the bytes of £ and ¥ read as Windows-1250, from which a short file cannot be told apart.
_SAME_CURRENCY = (
    "$ US$ USD 美元 dollars",
    "¥ CN¥ RMB CNY 元 块 人民币 yuan Ą",
    "€ EUR 欧元 euro euros",
    "£ GBP 英镑 Ł",
    "₹ INR Rs Rs.",
    "HK$ HKD 港元 港币",
    "JP¥ JPY 円 日元",
    "₩ KRW 韩元",
    "NT$ TWD",
    "A$ AU$ AUD",
    "C$ CA$ CAD",
    "S$ SGD",
    "R$ BRL",
    "₽ RUB",
    "RM MYR",
    "Rp IDR",
    "zł PLN",
    "Fr. CHF",
    "kr kr.",
)
_OTHER_CURRENCIES = (
    "AED ARS CLP COP CZK DKK EGP HUF ILS KES MOP MXN NGN NOK NZD PHP PKR SAR SEK THB TRY VND ZAR"
)
_CURRENCIES = {
    name.casefold(): names.split()[0]
    for names in (*_SAME_CURRENCY, *_OTHER_CURRENCIES.split())
    for name in names.split()
}
CHINESE_POWERS = {"万亿": 12, "亿": 8, "億": 8, "千万": 7, "百万": 6, "十万": 5, "万": 4, "萬": 4, "千": 3}
_POWERS = CHINESE_POWERS | {"k": 3, "thousand": 3, "lakh": 5, "m": 6, "mn": 6, "mln": 6, "million": 6}
_POWERS |= {"crore": 7, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_POWERS |= {f"{word}s": power for word, power in _POWERS.items() if len(word) > 3} | {"mm": 6, "mil": 6}
_ORDINAL_ENDINGS = ("st", "nd", "rd")
_ALSO_UNITS = ("m", "b", "B")
_ONLY_IN_MONEY = ("mm", "mil")

_BEFORE = re.compile(r"[-+( ]*(?P<currency>[^-+( ]*)[-+( ]*")
_AFTER = re.compile(
    rf"\.?(?P<minus>-?) ?(?P<scale>{'|'.join(CHINESE_POWERS)}|(?i:{'|'.join(_POWERS)})(?![^\W_]))?"
    r"[) ]*(?P<unit>[^-+() ]*)\)?"
)
_UNIT = re.compile(r"[%‰°]?(?:[^\W\d_⁰¹²³⁴-⁹]{1,5}[²³]?)?(?:/[^\W\d_]{1,5})?")


class Affixes(NamedTuple):
    is_negative: bool = False
    unit: str = ""
    power: int = 0
    """Of ten, from a scale word."""
    scale: str = ""


def same_unit(one: str, other: str) -> bool:
    return _CURRENCIES.get(one.casefold(), one.casefold()) == _CURRENCIES.get(
        other.casefold(), other.casefold()
    )


def is_currency(text: str) -> bool:
    is_a_sign = 0 < len(text) < 5 and unicodedata.category(text[-1]) == "Sc"
    return text.casefold() in _CURRENCIES or (is_a_sign and bool(re.fullmatch("[A-Z]*", text[:-1])))


@lru_cache(maxsize=2000)
def read_affixes(before: str, after: str, among_scales: bool = False) -> Affixes | None:
    """`5m` is five million only in money, or `among_scales`: in a column that has others, such as `800k`."""
    front, back = _BEFORE.fullmatch(before), _AFTER.fullmatch(after)
    if not front or not back or not before.count("(") == after.count(")") < 2:
        return None
    currency, scale, unit = front["currency"], back["scale"] or "", back["unit"]
    is_money = is_currency(currency) or is_currency(unit)
    may_be_a_unit = (scale in _ALSO_UNITS and not among_scales) or scale.casefold() in _ONLY_IN_MONEY
    if not is_money and (may_be_a_unit or (scale == "千" and unit)):  # 千克
        scale, unit = "", scale + unit
    signs = before.count("-") + before.count("+") + len(back["minus"])
    if (
        signs > 1
        or (currency and not is_currency(currency))
        or not (is_currency(unit) or _UNIT.fullmatch(unit))
    ):
        return None
    if currency and unit:
        unit = "" if same_unit(currency, unit) else unit
    if unit.casefold() in _ORDINAL_ENDINGS:
        unit = "th"
    is_negative = "(" in before or "-" in before + back["minus"]
    return Affixes(is_negative, currency + unit, _POWERS.get(scale.casefold(), 0), scale)
