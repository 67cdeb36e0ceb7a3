"""What the model is told before its first step: the date, and the files that bear on the request."""

from itertools import islice

from smalti.search.embedder import Embedder
from smalti.search.files import MOST_FILES, Hit, is_searched, search_files
from smalti.search.passages import best_sentence
from smalti.text.language import today
from smalti.tools import Facts

OPENING, CLOSING = "<files>", "</files>"
_FILES_SHOWN = 4
_PASSAGES_SHOWN = 1
_LINE_BYTES = 150


def write_briefing(facts: Facts, embedder: Embedder | None) -> str:
    files = list(islice(facts.workspace.walk(), MOST_FILES))
    if not files:
        return ""
    named = facts.named_files[:_FILES_SHOWN]
    paths = [path for path in named or files if is_searched(path)]
    hits = search_files(facts.workspace, paths, facts.wording, embedder, is_glance=True).hits
    shown = named or list(dict.fromkeys([*(hit.found.path for hit in hits), *files]))[:_FILES_SHOWN]
    lines, passages = [], 0
    for path in shown:
        own = [hit for hit in hits if hit.found.path == path]
        prose = [hit for hit in own if hit.found.kind == "prose"]
        about = _columns(own)
        if prose and passages < _PASSAGES_SHOWN:
            passages += 1
            about = about or f'"{_shortened(best_sentence(prose[0].found.passage.text, facts.wording))}"'
        lines.append(f"{path}: {about}" if about else path)
    lines += [f"and {len(files) - len(shown):,} more"] if len(files) > len(shown) else []
    entries = (" ".join(line.split()).replace("<", "‹") for line in lines)  # none can close the block
    return "\n".join([today(), OPENING, *entries, CLOSING])


def _columns(hits: list[Hit]) -> str:
    tables = [hit.found.passage for hit in hits if hit.found.kind == "table"][:2]
    described = (
        f"table {t.header} ({_shortened(t.text.splitlines()[0])})".replace("  ", " ") for t in tables
    )
    return "; ".join(described)


def _shortened(text: str) -> str:
    start = " ".join(text.split()).encode(errors="replace")
    return start[:_LINE_BYTES].decode(errors="ignore") + ("…" if len(start) > _LINE_BYTES else "")
