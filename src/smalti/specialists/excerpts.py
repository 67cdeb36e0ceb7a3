"""The passages that the model is shown, as sentences and rows that can each be found again in their file."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby

from smalti.evidence import Quote
from smalti.files.tables.in_documents import TableInText, tables_in
from smalti.files.workspace import Workspace
from smalti.search.file_index import Found
from smalti.search.files import Hit
from smalti.search.passages import sentence_spans
from smalti.search.words import sought_words, words_of

_BYTES_SHOWN = 1700
_MOST_PASSAGES = 6
_SHARE_OF_BEST_SCORE = 0.4
_ROWS_LABELLED = 4
_FULL_STOPS = '.!?。！？；"”)'
"""What ends otherwise is a heading or a row, and keeps a line of its own."""
_SHARE_HELD = 0.6


@dataclass(frozen=True)
class Sentence:
    shown: str
    quote: Quote
    passage: int

    @cached_property
    def words(self) -> set[str]:
        return {*words_of(self.shown)}


class Excerpts:
    def __init__(self, hits: Sequence[Hit], question: str, workspace: Workspace) -> None:
        chosen = list(_best_that_fit(hits))
        self._dates = {found.path: _changed_on(found.path, workspace) for found in chosen}
        in_order = sorted(chosen, key=lambda found: (self._dates[found.path], found.path, found.number))
        self.sentences = [sentence for found in in_order for sentence in _sentences(found, question)]

    def __str__(self) -> str:
        return self.shown(self.sentences)

    def shown(self, sentences: Sequence[Sentence]) -> str:
        """The oldest file first. Dates are given only where they tell files apart."""
        blocks = []
        for path, own in groupby(sentences, key=lambda sentence: sentence.quote.path):
            when = f", {self._dates[path]}" if len({*self._dates.values()}) > 1 else ""
            lines = (f" {s.shown}" if s.shown[-1] in _FULL_STOPS else f"\n{s.shown}\n" for s in own)
            blocks.append(f"[{path}{when}]{''.join(lines)}".replace("\n\n", "\n").strip())
        return "\n\n".join(blocks)

    def holding(self, words: Collection[str], about: str, share: float = _SHARE_HELD) -> Sentence | None:
        """A model copies loosely, so most of the words will do. `about` chooses among several."""
        sought, subject = {*words}, {*sought_words(about)}
        held = [s for s in self.sentences if len(sought & s.words) >= max(share * len(sought), 1)]
        return max(held, key=lambda s: (len(sought & s.words), len(subject & s.words)), default=None)

    def with_context(self, cited: Sequence[Sentence]) -> list[Sentence]:
        """With the sentence before each, and its file's first one shown, which often say whom it is about."""
        places = {self.sentences.index(sentence) for sentence in cited}
        first = {s.quote.path: place for place, s in reversed(list(enumerate(self.sentences)))}
        before = {
            n - 1 for n in places if n and self.sentences[n - 1].quote.path == self.sentences[n].quote.path
        }
        openings = {first[s.quote.path] for s in cited}
        short = {place for place in openings if len(self.sentences[place].shown.encode()) < 100}
        return [self.sentences[place] for place in sorted(places | before | short)]


def _best_that_fit(hits: Sequence[Hit]) -> Iterator[Found]:
    room = _BYTES_SHOWN
    for place, hit in enumerate(hits[:_MOST_PASSAGES]):
        room -= len(hit.found.passage.text.encode())
        if place > 1 and (room < 0 or hit.score < hits[0].score * _SHARE_OF_BEST_SCORE):
            return
        yield hit.found


def _changed_on(path: str, workspace: Workspace) -> date:
    return date.fromtimestamp(workspace.file(path).stat().st_mtime)


def _sentences(found: Found, question: str) -> Iterator[Sentence]:
    passage = found.passage
    labelled = _labelled_rows(f"{passage.header}\n{passage.text}".lstrip("\n"), question)
    spans = sentence_spans(passage.text)
    for start, end in spans:
        text = passage.text[start:end].rstrip()
        line = passage.line and passage.line + passage.text.count("\n", 0, start)
        quote = Quote(path=found.path, text=text, page=passage.page, line=line)
        header = f"{passage.header}\n" if passage.header and (start, end) == spans[0] else ""
        if text.strip("|-: "):
            yield Sentence(header + labelled.get(text, " ".join(text.split())), quote, found.number)


def _labelled_rows(text: str, question: str) -> dict[str, str]:
    """A small model loses count of columns, so the rows nearest the question name each cell's column."""
    sought = {word for word in sought_words(question) if not word.isdigit()}
    rows = [(table, line) for table in tables_in(text) for line in table.body]
    rows.sort(key=lambda row: -len(sought.intersection(words_of(row[1]))))
    return {line.strip(): _labelled(table, line) for table, line in rows[:_ROWS_LABELLED]}


def _labelled(table: TableInText, line: str) -> str:
    cells, names = table.cells(line), table.column_names
    if len(cells) < 3 or len(cells) != len(names):
        return line.strip()  # two columns are often labels and values, with no header
    named = (
        f"{name}: {cell}" if name else cell for name, cell in zip(names[1:], cells[1:], strict=True) if cell
    )
    return " ".join(f"| {' | '.join([cells[0], *named])} |".split())
