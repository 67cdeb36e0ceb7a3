"""The pages of a PDF that are pictures of text."""

import math
from contextlib import closing

import pypdfium2
from PIL.Image import Image
from pypdfium2 import raw

from smalti.files.scans.sizes import best_scale

_STAMP_CHARS = 200
"""A scanner may add this much real text, such as its name and a page number."""
_SHARE_COVERED = 0.25
_FEWEST_OUTLINES = 50


def looks_scanned(pdf: pypdfium2.PdfDocument, number: int, text: str) -> bool:
    """It has little text, and either pictures or letters that were turned into outlines."""
    if len(text) > _STAMP_CHARS:
        return False
    with closing(pdf[number]) as page:
        covered = outlines = 0.0
        for drawn in page.get_objects():
            outlines += drawn.type == raw.FPDF_PAGEOBJ_PATH
            if drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
                left, bottom, right, top = (drawn.container or drawn).get_bounds()
                covered += (right - left) * (top - bottom)
        if not text:
            return covered > 0 or outlines >= _FEWEST_OUTLINES
        return bool(covered >= _SHARE_COVERED * math.prod(page.get_size()))


def picture_of(pdf: pypdfium2.PdfDocument, number: int) -> Image:
    with closing(pdf[number]) as page:
        scale = best_scale(*(max(side, 1) for side in page.get_size()))
        with closing(page.render(scale)) as bitmap:
            picture: Image = bitmap.to_pil().convert("RGB")
            return picture
