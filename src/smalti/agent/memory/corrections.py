"""Whether a new fact outdates an old one. The examples are invented."""

from smalti.memory.statements import bare
from smalti.specialists.prompt import Consult, Prompt


def _pair(old: str, new: str) -> str:
    return f"A: {old}\nB: {new}\nCan both be true at once?"


_BOTH_HOLD = Prompt(
    "tell whether two facts can both be true",
    "Can both statements be true at the same time? Reply no only if they give different values for the same "
    "property of the same thing, and it can have just one. Otherwise reply yes.",
    [
        (_pair("The shed is painted green", "The shed is painted white"), "no"),
        (_pair("Our van is diesel", "Our van is white"), "yes"),
        (_pair("我会弹钢琴", "我会弹吉他"), "yes"),
        (_pair("仓库的钥匙在前台", "仓库钥匙放到保安室了"), "no"),
        (_pair("Boiler B was fitted in 2019", "Boiler C was fitted in 2021"), "yes"),
        (_pair("Our accountant is Ms Varga", "Our accountant is Mr Ito"), "no"),
        (_pair("舅舅的船长九米", "舅舅的船重三吨"), "yes"),
        (_pair("I cannot stand olives", "I cannot stand liquorice"), "yes"),
        (_pair("我家的网是电信的", "我家的网换成联通了"), "no"),
        (_pair("一楼的打印机是黑白的", "二楼的打印机是彩色的"), "yes"),
        (_pair("Choir starts at seven", "Choir was put back to eight"), "no"),
        (_pair("The pool opens on Sundays", "The pool opens on Tuesdays"), "yes"),
    ],
    most_tokens=2,
)


async def chance_outdated(consult: Consult, old: str, new: str) -> float:
    """The model is not shown an "actually", which it would take for proof of a correction."""
    return (await _BOTH_HOLD.chances(consult, _pair(bare(old), bare(new)), ("yes", "no")))["no"]
