"""The text in a picture file. A TIFF file may have many pages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from smalti.errors import InvalidArgument, NoText, ToolError
from smalti.files.documents.base import Document, paged
from smalti.files.limits import MAX_PIXELS, check_scanned_pages, damaged_file
from smalti.files.scans import scan_of
from smalti.files.scans.layout import Scan
from smalti.system.progress import reporting

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "HEIF")
"""Whatever its name says. Pillow would hand some others to another program."""
_ENOUGH = (2000, 2000)

pi_heif.register_heif_opener()


def read_picture(path: Path) -> Document:
    check_scanned_pages(path, count := page_count(path))
    pages = [
        scan_in_picture(path, page).text for page in reporting(range(1, count + 1), f"Reading {path.name}")
    ]
    if not any(pages):
        raise NoText(f"No text was found in {path.name}.")
    return paged(pages, scanned=range(1, count + 1))


def page_count(path: Path) -> int:
    with _opened(path) as picture:
        return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1


def picture_in(path: Path, page: int) -> Image.Image:
    with _opened(path) as picture:
        picture.seek(page - 1)
        _check_pixels(path, picture)
        picture.draft("RGB", _ENOUGH)  # a JPEG can be decoded at a fraction of its size
        return _on_white(ImageOps.exif_transpose(picture))


def scan_in_picture(path: Path, page: int) -> Scan:
    return scan_of(path, page, lambda: picture_in(path, page))


def _on_white(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        picture = picture.convert("I").point(lambda level: level * (1 / 256))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert(
        "RGB"
    )


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with path.open("rb") as file:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", Image.DecompressionBombWarning)
                picture = Image.open(file, formats=_FORMATS)
            _check_pixels(path, picture)
            yield picture
        except Image.DecompressionBombError:
            raise _too_many_pixels(path) from None
        except UnidentifiedImageError as error:
            raise damaged_file(path, ValueError("it is no picture")) from error
        except ToolError:
            raise
        except Exception as error:  # each decoder has errors of its own
            raise damaged_file(path, error) from error


def _check_pixels(path: Path, picture: Image.Image) -> None:
    if picture.width * picture.height > MAX_PIXELS:
        raise _too_many_pixels(path)


def _too_many_pixels(path: Path) -> InvalidArgument:
    return InvalidArgument(
        f"{path.name} is over the limit of {MAX_PIXELS // 10**6} million pixels. Scale it down."
    )
