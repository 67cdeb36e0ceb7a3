"""One file in another format, and several documents as one."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from smalti.errors import UnsupportedFormat
from smalti.files.documents import is_document, open_contents
from smalti.files.documents.base import office_parts
from smalti.files.limits import MAX_DOCUMENT_BYTES, check_size, damaged_file
from smalti.files.tables import TABLE_SUFFIXES, open_table
from smalti.files.tables.header import find_header
from smalti.files.tables.records import open_records, trimmed
from smalti.files.writers.grids import Grid, as_markdown, as_text, escaped, typed
from smalti.files.writers.spreadsheets import SPREADSHEET_SUFFIXES, write_spreadsheet
from smalti.messages import to_json

TEXT_SUFFIXES = (".txt", ".md", ".markdown")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff")


def convert(source: Path, target: Path, sheet: str | None = None) -> None:
    """Without `sheet`, a workbook takes all the sheets, and any other format the first."""
    was, wanted = source.suffix.lower(), target.suffix.lower()
    if was in PICTURE_SUFFIXES and wanted in (*PICTURE_SUFFIXES, ".pdf"):
        _convert_picture(source, target)
    elif was in TABLE_SUFFIXES and wanted == ".json":
        target.write_text(_as_json(source, sheet), encoding="utf-8")
    elif was in TABLE_SUFFIXES and wanted in SPREADSHEET_SUFFIXES:
        sheets = open_records(source, None).sheets if wanted == ".xlsx" and not sheet else []
        grids = [_grid_of(source, own or sheet, is_typed=wanted == ".xlsx") for own in sheets or [""]]
        write_spreadsheet(target, grids)
    elif was not in PICTURE_SUFFIXES and wanted in (*TEXT_SUFFIXES, ".docx"):
        join([source], target)
    else:
        raise UnsupportedFormat(f"Smalti cannot convert a {was} file to {wanted}.")


def join(sources: Sequence[Path], target: Path) -> None:
    wanted, suffixes = target.suffix.lower(), {source.suffix.lower() for source in sources}
    for source in sources:
        check_size(source, MAX_DOCUMENT_BYTES)
    if suffixes == {wanted} == {".pdf"}:
        _join_pdfs(sources, target)
    elif suffixes == {wanted} == {".docx"}:
        _join_word_files(sources, target)
    elif wanted == ".docx":
        from smalti.files.writers.word import write_word

        write_word(
            target, "\n\n".join(map(_as_markdown, sources)), lambda name: _picture_beside(sources, name)
        )
    elif wanted in TEXT_SUFFIXES or (suffixes == {wanted} and not is_document(target)):
        target.write_text("\n".join(f"{_text_of(source).rstrip()}\n" for source in sources), encoding="utf-8")
    else:
        raise UnsupportedFormat(f"Smalti cannot join {' and '.join(sorted(suffixes))} files as {wanted}.")


def _grid_of(source: Path, sheet: str | None, *, is_typed: bool) -> Grid:
    records = open_records(source, sheet)
    rows = chain.from_iterable(map(records.rows_of, records.blocks()))
    if is_typed or records.delimiter == ";":  # its numbers may have decimal commas
        return typed(list(rows), records.delimiter, records.sheet or source.stem)
    return Grid(rows)


def _as_json(source: Path, sheet: str | None) -> str:
    table = open_table(source, sheet)
    rows = (row for batch in table.batches([]) for row in zip(*batch.cells.values(), strict=True))
    header, *body = typed([table.columns, *rows], open_records(source, sheet).delimiter).rows
    plain = ([c if c is None or isinstance(c, int | float) else as_text(c) for c in row] for row in body)
    return to_json([dict(zip(map(str, header), row, strict=True)) for row in plain], indent=2) + "\n"


def _text_of(source: Path) -> str:
    with open_contents(source) as text:
        return text.read()


def _as_markdown(source: Path) -> str:
    if source.suffix.lower() in TABLE_SUFFIXES:
        sheets = open_records(source, None).sheets
        tables = {sheet: _table_as_markdown(source, sheet) for sheet in sheets or [""]}
        return "\n\n".join(
            f"## {escaped(s)}\n\n" * bool(sheets[1:]) + own for s, own in tables.items() if own
        )
    if source.suffix.lower() in (".md", ".markdown"):
        return _text_of(source)
    return escaped(re.sub(r"(?m)^[ \t]+", "", _text_of(source)))


def _table_as_markdown(source: Path, sheet: str) -> str:
    records = open_records(source, sheet)
    rows = [trimmed(row) for block in records.blocks() for row in records.rows_of(block)]
    header = find_header(rows) if any(rows) else 0
    titles = (escaped(" ".join(row).strip()) for row in rows[:header] if row)
    return "\n\n".join([*titles, as_markdown(filter(None, rows[header:]))])


def _picture_beside(sources: Sequence[Path], name: str) -> Path | None:
    """Only in a source's folder or below it, since the text may name any file."""
    for folder in (source.parent for source in sources):
        picture = (folder / name).resolve()
        if (
            picture.is_relative_to(folder)
            and picture.suffix.lower() in PICTURE_SUFFIXES
            and picture.is_file()
        ):
            return picture
    return None


def _convert_picture(source: Path, target: Path) -> None:
    from PIL import Image, ImageOps, ImageSequence

    suffix = target.suffix.lower()
    try:
        with Image.open(source) as opened:
            # A camera's further frames are only previews.
            frames = [opened] if opened.format == "MPO" else ImageSequence.Iterator(opened)
            pages = [ImageOps.exif_transpose(frame).convert("RGBA") for frame in frames]
    except (OSError, Image.DecompressionBombError) as error:
        raise damaged_file(source, error) from error
    if pages[1:] and suffix in (".jpg", ".jpeg", ".bmp"):
        raise UnsupportedFormat(f"{source.name} has {len(pages)} pages, and a {suffix} file holds one.")
    if suffix not in (".png", ".webp", ".gif"):  # the others have no transparency
        pages = [Image.alpha_composite(Image.new("RGBA", p.size, "white"), p).convert("RGB") for p in pages]
    pages[0].save(target, save_all=bool(pages[1:]), append_images=pages[1:])


def _join_pdfs(sources: Sequence[Path], target: Path) -> None:
    from smalti.files.documents.pdf import opened_pdf

    with opened_pdf(sources[0]) as whole:
        for source in sources[1:]:
            with opened_pdf(source) as part:
                whole.import_pages(part)
        whole.save(target)


def _join_word_files(sources: Sequence[Path], target: Path) -> None:
    import docx
    from docxcompose.composer import Composer

    documents = [docx.Document(str(source)) for source in sources if office_parts(source)]
    whole = Composer(documents[0])
    for document in documents[1:]:
        whole.doc.add_page_break()
        whole.append(document)
    whole.save(str(target))
