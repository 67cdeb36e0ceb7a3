"""Draws invented invoices as scans, and writes their labels.json: invoices.py FOLDER [zh|en] [COUNT]"""

import datetime
import json
import random
import sys
from pathlib import Path

from noto_cjk_sans_otc import FONT_PATH
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIMPLIFIED_CHINESE = 2
FIRMS = {
    "zh": [
        f"{place}{trade}有限公司"
        for place in ("青禾", "东岭", "雁回", "澄江")
        for trade in ("粮油", "包装", "冷链物流")
    ],
    "en": [
        f"{name} {trade}"
        for name in ("Tern", "Lorn", "Holly")
        for trade in ("Flour Mills", "Dairy Ltd", "Packaging")
    ],
}
GOODS = {
    "zh": ["高筋面粉", "无盐黄油", "纸盒", "运费", "酵母"],
    "en": ["Rye flour", "Butter", "Boxes", "Carriage", "Yeast"],
}
Rows = list[list[str]]


def in_capitals(cents: int) -> str:
    """As Chinese invoices spell a sum below 10,000 yuan."""
    digits, told = "零壹贰叁肆伍陆柒捌玖", ""
    for digit, unit in zip(f"{cents // 100:04}", ("仟", "佰", "拾", ""), strict=True):
        told += digits[int(digit)] + unit if digit != "0" else "零" * (not told.endswith("零"))
    parts = [digits[int(d)] + unit for d, unit in zip(f"{cents % 100:02}", "角分", strict=True) if d != "0"]
    return f"{told.strip('零')}圆{''.join(parts) or '整'}"


def invoice(language: str, form: int, chance: random.Random) -> tuple[Rows, dict[str, object]]:
    firm, number = chance.choice(FIRMS[language]), f"{chance.randrange(10**8):08}"
    day = datetime.date(2025, 1, 1) + datetime.timedelta(chance.randrange(360))
    due = day + datetime.timedelta(30)
    lines = [
        (name, chance.randint(1, 9), chance.randrange(500, 20_000, 50))
        for name in chance.sample(GOODS[language], 3)
    ]
    net = sum(count * price for _, count, price in lines)
    total = net + (tax := round(net * 0.13))
    net_, tax_, total_ = (f"{cents / 100:,.2f}" for cents in (net, tax, total))
    goods = [
        [name, str(count), f"{price / 100:.2f}", f"{count * price / 100:,.2f}"]
        for name, count, price in lines
    ]
    heads = ["货物名称", "数量", "单价", "金额"]
    forms = {
        "zh": [
            [
                ["", "增值税普通发票（样张）"],
                [f"发票代码：0{chance.randrange(10**11):011}", "", f"发票号码：{number}"],
                ["购买方名称：麦穗面包坊", "", f"开票日期：{day.year}年{day.month:02}月{day.day:02}日"],
                *(heads, *goods, ["合计", "", f"税额 ¥{tax_}", f"¥{net_}"]),
                [f"价税合计（大写）{in_capitals(total)}", "", "", f"（小写）¥{total_}"],
                [f"销售方名称：{firm}"],
            ],
            [
                *([firm], ["销售发票", "", f"No. {number}"], ["客户：麦穗面包坊"]),
                *([f"付款期限：{due}", "", f"日期：{day}"], heads, *goods),
                *(["", "", "小计", net_], ["", "", "税金", tax_], ["", "", "应付总额", total_]),
            ],
        ],
        "en": [
            [
                *([firm], ["Invoice", "", f"No. {number}"], ["To: The Bakery"]),
                *(
                    [f"Issued {day:%d/%m/%Y}", "", f"Due {due:%d/%m/%Y}"],
                    ["Item", "Qty", "Price", "Amount"],
                    *goods,
                ),
                *(["", "", "Net", net_], ["", "", "VAT", tax_], ["", "", "Total", total_]),
            ]
        ],
    }[language]
    return forms[form % len(forms)], {
        "company": firm,
        "date": str(day),
        "total": total / 100,
        "number": number,
    }


def scanned(rows: Rows, chance: random.Random) -> Image.Image:
    page, font = (
        Image.new("L", (1000, 100 + 46 * len(rows)), 245),
        ImageFont.truetype(FONT_PATH, 22, SIMPLIFIED_CHINESE),
    )
    for number, row in enumerate(rows):
        for left, text in zip((40, 340, 540, 740), row, strict=False):
            ImageDraw.Draw(page).text((left, 45 + 46 * number), text, 40, font)
    page = page.rotate(chance.uniform(-4, 4), Image.Resampling.BICUBIC, expand=True, fillcolor=225)
    return page.filter(ImageFilter.GaussianBlur(0.6)).rotate(chance.choice([0, 0, 0, 90, 180]), expand=True)


def main(folder: str, language: str = "zh", count: str = "10") -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    chance, labels = random.Random(language), {}
    for number in range(1, int(count) + 1):
        name = f"{language}-{number}.{'pdf' if number % 3 == 0 else 'jpg'}"
        rows, labels[name] = invoice(language, number, chance)
        scanned(rows, chance).save(Path(folder, name), quality=50)
    Path(folder, "labels.json").write_text(json.dumps(labels, ensure_ascii=False, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
