"""From a request to steps. A grammar holds each to files that exist, and to the names that the user gave."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from smalti.calling.guided.grammar import literal
from smalti.errors import InvalidArgument
from smalti.files.scans import PICTURE_SUFFIXES
from smalti.files.tables import TABLE_SUFFIXES
from smalti.files.workbooks import WORKBOOK_SUFFIXES
from smalti.files.writers.charts import CHART_SUFFIXES
from smalti.files.writers.spreadsheets import SPREADSHEET_SUFFIXES
from smalti.search.embedder import Embedder
from smalti.search.files import is_searched, search_files
from smalti.specialists.making.prompts import ACTIONS, KEEPS_ALL_ROWS, NO_SOURCE, OTHER_WORK, PLAN, to_plan
from smalti.specialists.prompt import Consult
from smalti.system.concurrency import off_loop
from smalti.text.language import HAN, fold, mentions
from smalti.tools import Facts

MOST_STEPS = 8
_MOST_PATTERNS, _MOST_FOUND = 8, 3
_LINE = re.compile(r"(?P<action>\w+):?(?: (?P<sources>.+?) -> (?P<target>.+))?")
_TARGET_TYPES = {
    **dict.fromkeys(("query", "collect"), (*SPREADSHEET_SUFFIXES, ".docx", ".md")),
    "chart": CHART_SUFFIXES,
    "write": (".docx", ".md", ".txt"),
    "tab": (".xlsx",),
    "update": (*SPREADSHEET_SUFFIXES, ".xlsm"),
}
_OF_PAPERS = (".pdf", ".docx", *PICTURE_SUFFIXES)
_CHANGING_IN_PLACE = ("update", "tab", "replace")
_DONE_BY_THE_LOOP = ("query", "write", "replace", "update")
_NOT_PLAIN_TEXT = (".xlsx", ".docx", ".png")
_PLAIN_TEXT = (".txt", ".md", ".json", ".py", ".ini", ".toml", ".yaml", ".yml", ".html")


@dataclass(frozen=True)
class Step:
    action: str
    sources: Sequence[str] = ()
    """Paths, or patterns with a star."""
    target: str = ""

    def __str__(self) -> str:
        sources = ", ".join(self.sources) or NO_SOURCE
        return f"{self.action} {sources} -> {self.target}" if self.target else self.action

    @classmethod
    def read(cls, line: str, files: Sequence[str] = ()) -> "Step":
        found = _LINE.fullmatch(line.strip().strip("`-* "))
        action = found["action"].lower() if found else ""
        needs_files = action in ACTIONS and action != "program"
        if not found or action not in (*ACTIONS, *OTHER_WORK) or (needs_files and not found["target"]):
            raise InvalidArgument(f"A step is `action sources -> target`, with one of: {', '.join(ACTIONS)}.")
        listed = found["sources"] or NO_SOURCE
        sources = [listed] if listed in files else [name for name in listed.split(", ") if name != NO_SOURCE]
        return cls(action, list(dict.fromkeys(sources)), (found["target"] or "").strip())


async def plan_for(consult: Consult, facts: Facts, embedder: Embedder | None) -> list[Step]:
    """For work of another kind, one step that names it."""
    sources = await off_loop(partial(_likely_sources, facts, embedder))
    turns = [to_plan(", ".join(sources) or NO_SOURCE, facts.request)]
    turns.append(await replace(PLAN, grammar=_grammar(sources, facts)).ask(consult, *turns))
    written = _steps_in(turns[-1], sources)
    if (left_out := _left_out(written, facts)) and any(step.target for step in written):
        again = replace(PLAN, grammar=_grammar(sources, facts, may_make_up=False))
        reply = await again.ask(
            consult, *turns, f"That leaves out {', '.join(left_out)}. Give all the lines again."
        )
        written = min(written, _steps_in(reply, sources), key=lambda own: len(_left_out(own, facts)))
    steps = [
        await _as_its_files_allow(step, consult, facts.request) for step in _collecting_once(written, facts)
    ]
    steps = [_with_every_format(step, facts) for step in steps]
    if len(steps) == 1 and _suits_the_general_tools(steps[0], facts):
        return [Step("edit")]
    return steps or [Step("none")]


def _suits_the_general_tools(step: Step, facts: Facts) -> bool:
    """They write plain text, and can run a program that reads none of the user's files."""
    if str(step) == "program":
        return bool(facts.named_missing) and not facts.named_files
    return step.action in _DONE_BY_THE_LOOP and _is_plain_text(step)


def _steps_in(reply: str, sources: Sequence[str]) -> list[Step]:
    written: dict[str, Step] = {}
    for step in (Step.read(line, sources) for line in reply.splitlines()[:MOST_STEPS] if line):
        is_one_new_file = step.action not in (*_CHANGING_IN_PLACE, "move", "rename", "copy", "convert")
        first = written.setdefault(key := step.target if is_one_new_file else str(step), step)
        if first.action == step.action == "collect":
            written[key] = replace(first, sources=list(dict.fromkeys([*first.sources, *step.sources])))
    return list(written.values())


def _collecting_once(steps: Sequence[Step], facts: Facts) -> list[Step]:
    """A model may go on through every kind of file that it was shown, into sheets that no one asked for."""
    others = [step for step in steps if step.action == "collect"][1:]
    return [step for step in steps if step not in others or step.target in facts.request]


def _with_every_format(step: Step, facts: Facts) -> Step:
    """Some of a folder's bills are PDFs and some photos. All are meant, unless the user names a format."""
    if step.action != "collect":
        return step
    patterns = [
        p for p in map(PurePosixPath, step.sources) if p.stem == "*" and p.suffix.lower() in _OF_PAPERS
    ]
    folders = {p.parent for p in patterns if p.suffix[1:].lower() not in fold(facts.request)}
    beside = (
        p for p in map(PurePosixPath, facts.files) if p.parent in folders and p.suffix.lower() in _OF_PAPERS
    )
    return replace(
        step, sources=list(dict.fromkeys([*step.sources, *(str(p.with_stem("*")) for p in beside)]))
    )


def _left_out(steps: Sequence[Step], facts: Facts) -> list[str]:
    """The Office files and charts that the user names, which no other tool could make afterwards."""
    made = {step.target for step in steps}
    wanted = (name for name in facts.named_missing if name.lower().endswith(_NOT_PLAIN_TEXT))
    return [name for name in wanted if made.isdisjoint(_tails(name))]


async def _as_its_files_allow(step: Step, consult: Consult, request: str) -> Step:
    """The types of its files say more than the model's word for a step."""
    suffixes = {PurePosixPath(name).suffix.lower() for name in step.sources}
    of_tables, wanted = (
        bool(suffixes) and suffixes <= {*TABLE_SUFFIXES},
        PurePosixPath(step.target).suffix.lower(),
    )
    if step.action in ("collect", "join") and of_tables and wanted in SPREADSHEET_SUFFIXES:
        return replace(step, action="query")
    if step.action == "replace" and suffixes and suffixes <= {*WORKBOOK_SUFFIXES}:
        return replace(step, action="update")
    if step.action == "update" and suffixes and not suffixes & {*TABLE_SUFFIXES}:
        return replace(step, action="replace")
    if step.action in ("query", "update") and step.target not in step.sources:
        # Only a changed copy of a workbook keeps its look and its other sheets.
        may_be_a_copy = (
            len(step.sources) == 1 and suffixes == {wanted} == {".xlsx"} and "*" not in step.sources[0]
        )
        is_a_copy = may_be_a_copy and await KEEPS_ALL_ROWS.chance_of_yes(consult, request) > 0.5
        return replace(step, action="update" if is_a_copy else "query")
    return step


def _is_plain_text(step: Step) -> bool:
    """The general tools write that as it stands."""
    return "*" not in step.target and step.target.lower().endswith(
        (*_PLAIN_TEXT, *([] if step.sources else [".csv"]))
    )


def _likely_sources(facts: Facts, embedder: Embedder | None) -> list[str]:
    """The files that are named, the kinds of file in the folders that are, and failing both, a search."""
    paths = list(map(PurePosixPath, facts.files))
    named = {f for f in facts.folders[1:] if mentions(facts.wording, PurePosixPath(f).name)}
    kinds = Counter(str(p.with_name(f"*{p.suffix}")) for p in paths if not named or str(p.parent) in named)
    patterns = [pattern for pattern, _ in kinds.most_common(_MOST_PATTERNS)]
    if facts.named_files or named:
        return [*facts.named_files, *(patterns if named else ())]
    searched = list(filter(is_searched, facts.files))
    hits = search_files(facts.workspace, searched, facts.request, embedder, is_glance=True).hits
    return [*list(dict.fromkeys(hit.found.path for hit in hits))[:_MOST_FOUND], *patterns]


def _grammar(sources: Sequence[str], facts: Facts, may_make_up: bool = True) -> str:
    """A small model writes its thoughts into a name, so only the user's words may follow a space."""
    new_names = [tail for name in facts.named_missing for tail in _tails(name)]
    # The general tools cannot write an Office file or a chart.
    is_plain = not any(name.lower().endswith(_NOT_PLAIN_TEXT) for name in new_names)
    words = [word for word in (*OTHER_WORK, "program") if is_plain or word != "edit"]
    actions = [action for action in ACTIONS if action != "program"]
    if not may_make_up:
        actions = [a for a in actions if any(n.lower().endswith(_TARGET_TYPES.get(a, "")) for n in new_names)]
    first, later = (" | ".join(f'"{a} " {rule} " -> " {a}' for a in actions) for rule in ("old", "any"))
    if folders := [name.partition("*")[0] for name in sources if "/*" in name]:
        first += f' | "rename " ({" | ".join(map(literal, dict.fromkeys(folders)))}) " -> " name "/"'
    return "\n".join(
        [
            _choice("root", words, rf'({first}) ("\n" ({later})){{0,{MOST_STEPS - 1}}}'),
            'old ::= source (", " source){0,19}',
            'any ::= (source | new) (", " (source | new)){0,19}',
            _choice("source", [*sources, NO_SOURCE], "pattern"),
            _choice("new", new_names, "made-up"),
            _choice("word", re.findall(r"[\w-]+", facts.request)[:200], '"-"'),
            'pattern ::= (name ("/" plain{0,30})?)? "*" plain{0,30}',
            'name ::= plain{1,60} (" " word){0,3}',
            'made-up ::= plain{1,40} "." [a-z]{2,4}',
            r'plain ::= [^\n,>*"() ]',
            *(_targets(action, new_names, sources) for action in actions),
        ]
    )


def _targets(action: str, new_names: Sequence[str], sources: Sequence[str]) -> str:
    """The model may make a name up only if the user gave none. One that is taken may be meant too."""
    types = _TARGET_TYPES.get(action, ())
    given, taken = ([n for n in names if n.lower().endswith(types or "")] for names in (new_names, sources))
    if action in _CHANGING_IN_PLACE:
        has_a_place = given or (taken and action == "tab")
        return _choice(action, [*given, *taken], "" if has_a_place else "made-up")
    if not types:
        return _choice(action, [*given, *taken], 'pattern | name "/"? | name "." [a-z]{2,4}')
    endings = " | ".join(f'"{suffix}"' for suffix in types)
    made_up = "" if given else rf'[^\n,>*"(). ]{{1,40}} ({endings})'
    return _choice(action, [*given, *(name for name in taken if "*" not in name)], made_up)


def _tails(name: str) -> list[str]:
    """Chinese has no spaces, so a name may begin at any of the characters before its ending."""
    starts = [found.start() for found in re.finditer(f"(?<=[{HAN}])[^./]|(?<!/)[{HAN}]", name)]
    return list(dict.fromkeys([name, *(name[start:] for start in starts)]))


def _choice(rule: str, names: Sequence[str], otherwise: str) -> str:
    return f"{rule} ::= {' | '.join([*map(literal, dict.fromkeys(names)), *filter(None, [otherwise])])}"


def is_named_in(request: str, name: str) -> bool:
    """Whether the user gave each word of a new name."""
    return all(word in fold(request) for word in re.findall(r"[^\W_]+", fold(name)))
