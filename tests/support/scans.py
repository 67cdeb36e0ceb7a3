"""Pictures of text."""

import io

from noto_cjk_sans_otc import FONT_PATH
from PIL import Image, ImageDraw, ImageFont


def page(text, width=760):
    """A tab moves to the page's right half."""
    lines, font = text.splitlines(), ImageFont.truetype(FONT_PATH, 26, 2)
    picture = Image.new("RGB", (width, max(80 + 44 * len(lines), 600)), "white")
    for number, line in enumerate(lines):
        for column, cell in enumerate(line.split("\t")):
            ImageDraw.Draw(picture).text((30 + column * width // 2, 40 + 44 * number), cell, "black", font)
    return picture


def saved(picture, kind="PNG", **options):
    picture.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()
