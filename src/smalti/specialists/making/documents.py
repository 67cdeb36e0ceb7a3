"""The steps that read documents: a new text, a row for each of them, and words replaced in them."""

import re
import shutil
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from smalti.checks.sourcing import unsourced_in
from smalti.errors import InvalidArgument
from smalti.evidence import Answer, File, weakest
from smalti.files.documents import open_contents
from smalti.files.writers.charts import CHART_SUFFIXES
from smalti.files.writers.grids import Grid, as_markdown, rounded
from smalti.files.writers.replacing_text import replace_text
from smalti.files.writers.word import write_word
from smalti.specialists.collecting import collect
from smalti.specialists.making.planning import Step, is_named_in
from smalti.specialists.making.prompts import REPLACE_WORDS, WRITE_TEXT
from smalti.specialists.making.selecting import selection_for
from smalti.specialists.making.tables import save_rows
from smalti.specialists.making.work import Work
from smalti.system.concurrency import off_loop
from smalti.tables.sources import is_table_file
from smalti.text.language import IN_LANGUAGE, today

_ROWS_TOLD = 30
_WRITTEN = {"en": "Saved {}.", "zh": "已保存 {}。"}
_UNSOURCED = {"en": "Check {}, which your files do not give.", "zh": "请核对 {}：文件里没有。"}
_LEFT_OUT = {"en": "It leaves out {}.", "zh": "文中没有写到 {}。"}
_NO_VALUES = {"en": "None of the values was found.", "zh": "要的内容都没找到。"}
_REPLACED = {
    "en": "In {path}, “{old}” is now “{new}”, in {count} place(s).",
    "zh": "已把 {path} 里的 {count} 处“{old}”改为“{new}”。",
}
_NOT_THERE = {"en": "“{}” was not found.", "zh": "没有找到“{}”。"}


async def write_document(work: Work, step: Step) -> Answer:
    """Figures come from queries and from the files' own text. Tables and charts are put in by code."""
    job, path = work.job, work.path_of(step.target)
    sources = [
        source for source in (work.files_for(step) if step.sources else ()) if source not in work.tables
    ]
    tables, texts = [s for s in sources if is_table_file(s)], [s for s in sources if not is_table_file(s)]
    found, results = Answer(text="", assurance="checked"), list(work.tables.values())
    if tables and not results:
        async with selection_for(
            work, replace(step, sources=tables), f"a table for {step.target}"
        ) as selection:
            results = [
                [selection.header, *await off_loop(lambda: list(islice(selection.rows(), _ROWS_TOLD)))]
            ]
            found = selection.told("")
    figures = list(
        dict.fromkeys(as_markdown([*map(rounded, row)] for row in rows[: _ROWS_TOLD + 1]) for rows in results)
    )
    material = "\n\n".join(filter(None, [await work.text_of(texts), *figures]))
    text, warnings = await _written(work, material, path)
    charts = {made: work.staging.file(made) for made in work.tables if made.lower().endswith(CHART_SUFFIXES)}
    shown = [table for table, rows in zip(figures, results, strict=False) if len(rows) <= _ROWS_TOLD]
    parts = [text, *(() if re.search(r"(?m)^\|", text) else shown), *(f"![](<{chart}>)" for chart in charts)]
    pictures = {name: file for name, file in charts.items() if file.suffix.lower() not in (".svg", ".pdf")}

    def save() -> File:
        with work.staging.writing(path) as draft:
            if draft.suffix.lower() == ".docx":
                write_word(draft, "\n\n".join(parts), pictures.get)
            else:
                draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        return work.read_back(path)

    return Answer(
        text=" ".join([job.in_users_language(_WRITTEN).format(path), *warnings]) + found.text,
        assurance=weakest([found.assurance, "unchecked" if warnings else "checked"]),
        evidence=[await off_loop(save), *found.evidence],
    )


async def _written(work: Work, material: str, path: str) -> tuple[str, list[str]]:
    job = work.job
    left = f"\nOnly {path} is left to write." if work.tables else ""  # or it tells of the other steps
    turns = [f"{material}\n\nRequest: {job.question}{left}{job.in_users_language(IN_LANGUAGE)}".lstrip()]
    for _ in range(2):
        turns.append(await WRITE_TEXT.ask(job.consult, *turns))
        facts, text = re.fullmatch(r"(?s)(?:\W*Facts:([^\n]*))?\s*(.*)", turns[-1]).groups("")  # type: ignore[union-attr]
        text = re.sub(r"(?m)^```\w*$|!\[[^\]]*\]\([^)]*\)", "", text).strip()
        codes = [code for code in re.findall(r"[A-Za-z-]*\d[\w,.-]*\w", facts, re.ASCII) if code in material]
        left_out = ", ".join(dict.fromkeys(unsourced_in(" ; ".join(codes), text)))
        invented = ", ".join(dict.fromkeys(unsourced_in(text, f"{material} {job.question} {today()}")))
        flaws = [(wording, what) for wording, what in ((_UNSOURCED, invented), (_LEFT_OUT, left_out)) if what]
        if not flaws:
            break
        turns.append(" ".join([*(wording["en"].format(what) for wording, what in flaws), "Write it again."]))
    if not text:
        raise InvalidArgument("The model wrote no text.")
    return text, [job.in_users_language(wording).format(what) for wording, what in flaws]


async def collect_values(work: Work, step: Step) -> Answer:
    files = {path: work.staging.file(path) for path in work.files_for(step) if path != step.target}
    collected = await collect(work.job, files)
    if not collected.quotes:
        raise InvalidArgument(work.job.in_users_language(_NO_VALUES))
    saved = await off_loop(partial(save_rows, work, step, Grid(collected.rows)))
    return Answer(
        text=" ".join([saved.text, *collected.warnings]),
        assurance="unchecked" if collected.warnings else "checked",
        evidence=[*saved.evidence, *collected.quotes],
    )


async def replace_words(work: Work, step: Step) -> Answer:
    job, paths = work.job, work.files_for(step)
    reply = await REPLACE_WORDS.ask(
        job.consult, f"{await work.text_of(list(paths))}\n\nRequest: {job.question}"
    )
    pairs = re.findall(r'"([^"\n]*[^"\s][^"\n]*)" -> "([^"\n]*)"', reply)
    # New words that the user never gave would be the model's own.
    replacements = {
        old.strip(): new.strip()
        for old, new in pairs
        if old != new and is_named_in(f"{job.question} {old}", new)
    }
    if not replacements:
        raise InvalidArgument("I could not tell which words to replace. Give the old and the new ones.")
    targets = {
        path: path if step.target in step.sources else work.target_for(step, path, s)
        for path, s in paths.items()
    }
    return await off_loop(partial(_replace_in_all, work, targets, replacements))


def _replace_in_all(work: Work, targets: dict[str, str], replacements: dict[str, str]) -> Answer:
    lines, evidence, unused = [], [], dict.fromkeys(replacements)
    for source, path in targets.items():
        with TemporaryDirectory() as folder:
            changed = Path(folder, Path(path).name)
            if not (made := replace_text(work.staging.file(source), changed, replacements)):
                continue
            text = " ".join(_whole_text(changed).replace('""', '"').split())
            if any(" ".join(replacements[old].split()) not in text for old, _ in made):
                raise InvalidArgument(f"Read back, {path} does not hold the new words.")
            with work.staging.writing(path) as draft:
                shutil.copyfile(changed, draft)
        told = [
            f"“{old}” → “{replacements[old]}” in: {paragraph[:200]}" for old, paragraph in made[:_ROWS_TOLD]
        ]
        work.staging.describe(path, "\n".join([f"{len(made)} place(s)", *told]))
        for old, count in Counter(old for old, _ in made).items():
            unused.pop(old, None)
            wording = work.job.in_users_language(_REPLACED)
            lines.append(wording.format(path=path, old=old, new=replacements[old], count=count))
            evidence.append(File(path=path, read_back=f"“{replacements[old]}” in {count} place(s)"))
    if unused:
        raise InvalidArgument(work.job.in_users_language(_NOT_THERE).format(next(iter(unused))))
    return Answer(text="\n".join(lines), assurance="checked", evidence=[*evidence])


def _whole_text(file: Path) -> str:
    with open_contents(file) as contents:
        return contents.read()
