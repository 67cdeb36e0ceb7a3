"""The characters that Word stores as markup, or as letters of a font that draws something else."""

from lxml import etree

from smalti.files.markup import Element, attributes_of

_SYMBOL_FONT = dict(zip("abdDelmpqsSWw£³±´¸°®", "αβδΔελμπθσΣΩω≤≥±×÷°→", strict=True))
_DRAWN = {
    "Symbol": _SYMBOL_FONT,
    "Wingdings": {"þ": "☑", "ý": "☒", "¨": "☐", "o": "☐", "ü": "✓", "û": "✗"},
    "Wingdings 2": {"R": "☑", "S": "☒", "T": "☒", "£": "☐", "P": "✓", "O": "✗"},
}


def spell_signs(root: Element, word: str) -> None:
    """`word` is the namespace of its tags."""
    for old, new in (("ptab", "tab"), ("cr", "br")):
        for element in root.iter(f"{word}{old}"):
            element.tag = f"{word}{new}"
    for fonts in root.iterfind(f".//{word}r/{word}rPr/{word}rFonts"):
        for text in fonts.getparent().itersiblings(f"{word}t"):
            text.text = _as_drawn(text.text or "", attributes_of(fonts).get("ascii", ""))
    for element in list(root.iter(f"{word}noBreakHyphen", f"{word}sym")):
        given, text = attributes_of(element), etree.Element(f"{word}t")
        text.text = _as_drawn(chr(max(int(given.get("char", "2D"), 16), 32)), given.get("font", ""))
        element.getparent().replace(element, text)


def _as_drawn(text: str, font: str) -> str:
    """Such a font's characters may be stored from U+F000 on."""
    if font not in _DRAWN:
        return text
    return text.translate({code + 0xF000: code for code in range(32, 256)}).translate(
        str.maketrans(_DRAWN[font])
    )
