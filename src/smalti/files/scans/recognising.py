"""Reads the words in a picture with RapidOCR, whichever way the page is turned."""

import math
import threading
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from smalti.files.scans.layout import Phrase, Placed, Scan, in_reading_order
from smalti.files.scans.sizes import LONGEST_SIDE, best_scale

_NARROWEST = 0.2
"""Of the longer side. The detector enlarges a picture until its shorter side is 736 pixels."""
_LEAST_CONFIDENCE = 0.5
_LINES_THAT_VOTE = 12
_ONE_AT_A_TIME = threading.Lock()


class _Found(NamedTuple):
    corners: Any
    """Clockwise from the top left."""
    text: str
    confidence: float

    @property
    def size(self) -> tuple[float, float]:
        return math.dist(self.corners[0], self.corners[1]), math.dist(self.corners[0], self.corners[3])


def recognise(picture: Image.Image) -> Scan:
    scale = min(best_scale(*picture.size), 1)
    page = picture.resize((max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)))
    least = max(round(_NARROWEST * max(page.size)), 64)
    canvas = Image.new("RGB", (max(page.width, least), max(page.height, least)), "white")
    canvas.paste(page)
    pixels = np.asarray(canvas)[:, :, ::-1]
    with _ONE_AT_A_TIME:
        found = _read(pixels)
        if turns := _quarter_turns(pixels, found):
            found = _read(np.rot90(pixels, turns))
    found = [one for one in found if one.confidence >= _LEAST_CONFIDENCE]
    slope = _slope(found)
    return in_reading_order([_placed(one, slope, turns, canvas.size, page.size) for one in found])


@cache
def _reader() -> Any:
    from rapidocr import RapidOCR

    limits = {"Global.max_side_len": LONGEST_SIDE, "Global.text_score": 0, "Global.log_level": "critical"}
    return RapidOCR(params=limits)


def _read(pixels: Any) -> list[_Found]:
    # Its own turning of single lines is left off, since it now and then spoils an upright one.
    result = _reader()(np.ascontiguousarray(pixels), use_det=True, use_cls=False, use_rec=True)
    if not getattr(result, "txts", None):
        return []
    return [
        _Found(*one) for one in zip(result.boxes, map(str.strip, result.txts), result.scores, strict=True)
    ]


def _quarter_turns(pixels: Any, found: list[_Found]) -> int:
    """Anticlockwise, to stand the page upright. The longest lines tell, by how well they read each way up."""
    from rapidocr.utils.process_img import get_rotate_crop_image

    lines = sorted(
        (one for one in found if max(one.size) > 2 * min(one.size)), key=lambda one: -max(one.size)
    )
    lines = lines[:_LINES_THAT_VOTE]
    is_on_its_side = sum(one.size[0] < one.size[1] for one in lines) > len(lines) / 2
    voters = [one for one in lines if (one.size[0] < one.size[1]) == is_on_its_side][:3]
    gain = 0.0
    for one in voters:
        line = get_rotate_crop_image(np.ascontiguousarray(pixels), np.array(one.corners, np.float32))
        turned = _reader()(np.ascontiguousarray(line[::-1, ::-1]), use_det=False, use_cls=False, use_rec=True)
        gain += (turned.scores[0] if getattr(turned, "txts", None) else 0) - one.confidence
    return is_on_its_side + 2 * (gain > 0)


def _slope(found: list[_Found]) -> float:
    """Of the lines, in radians. The longer ones show it best."""
    lines = sorted(found, key=lambda one: -one.size[0])[: len(found) // 3 + 1]
    edges = (one.corners[1] - one.corners[0] for one in lines)
    return float(np.median([math.atan2(rise, run) for run, rise in edges] or [0]))


def _placed(
    found: _Found, slope: float, turns: int, canvas: tuple[int, int], page: tuple[int, int]
) -> Placed:
    x, y = found.corners.T
    along, down = x * math.cos(slope) + y * math.sin(slope), y * math.cos(slope) - x * math.sin(slope)
    width, height = canvas
    x, y = [(x, y), (width - y, x), (width - x, height - y), (y, height - x)][turns]
    shares = (x.min() / page[0], y.min() / page[1], x.max() / page[0], y.max() / page[1])
    box = [round(min(max(float(share), 0), 1), 4) for share in shares]
    phrase = Phrase(found.text, box, round(float(found.confidence), 3))
    return Placed(phrase, along.min(), along.max(), down.mean(), found.size[1])
