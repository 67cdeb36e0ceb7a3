"""The steps that need no more of the model: moving, renaming, copying, converting and joining."""

from functools import partial
from pathlib import PurePosixPath

from smalti.errors import InvalidArgument
from smalti.evidence import Answer, File
from smalti.files.formulas import SEPARATORS
from smalti.files.tables.records import open_records
from smalti.files.writers.converting import convert, join
from smalti.files.writers.reading_back import rows_in
from smalti.files.writers.spreadsheets import SPREADSHEET_SUFFIXES
from smalti.specialists.making.planning import Step, is_named_in
from smalti.specialists.making.tables import make_table
from smalti.specialists.making.work import Work
from smalti.system.concurrency import off_loop
from smalti.tables.sources import is_table_file, plain_name

_FILES_NAMED = 5
_WHERE_TO = {
    "en": "I could not tell the new name or folder. Please give it.",
    "zh": "不清楚新的名字或文件夹，请写明。",
}
_DONE = {
    "move": {"en": "Moved {} file(s): {}.", "zh": "已移动 {} 个文件：{}。"},
    "rename": {"en": "Renamed {} file(s): {}.", "zh": "已重命名 {} 个文件：{}。"},
    "copy": {"en": "Copied {} file(s): {}.", "zh": "已复制 {} 个文件：{}。"},
    "convert": {"en": "Made {} file(s): {}.", "zh": "已转换出 {} 个文件：{}。"},
    "join": {"en": "Joined {} file(s): {}.", "zh": "已合并 {} 个文件：{}。"},
}


async def transfer_files(work: Work, step: Step) -> Answer:
    targets = {path: work.target_for(step, path, starred) for path, starred in work.files_for(step).items()}
    if step.action == "copy" and any(_suffix(source) != _suffix(path) for source, path in targets.items()):
        return await convert_files(work, Step("convert", step.sources, step.target))
    # The old names' own words may stand in a new one too.
    if not is_named_in(" ".join([work.job.question, *targets]), step.target):
        raise InvalidArgument(work.job.in_users_language(_WHERE_TO))

    def transfer() -> Answer:
        for source, path in targets.items():
            work.staging.transfer("copy" if step.action == "copy" else "move", source, path)
        files = [File(path=path, read_back=f"the same bytes as {source}") for source, path in targets.items()]
        return _told(work, step, [f"{source} → {path}" for source, path in targets.items()], files)

    return await off_loop(transfer)


async def convert_files(work: Work, step: Step) -> Answer:
    targets = {path: work.target_for(step, path, starred) for path, starred in work.files_for(step).items()}
    if len({*targets.values()}) == 1 < len(targets):
        return await join_files(work, Step("join", step.sources, step.target))
    return await off_loop(partial(_convert_all, work, step, targets))


def _convert_all(work: Work, step: Step, targets: dict[str, str]) -> Answer:
    lines, files = [], []
    for source, target in targets.items():
        file = work.staging.file(source)
        for sheet, path in _by_sheet(work, source, target).items():
            if path == source or path in work.staging.changes:
                raise InvalidArgument(f"Two files would be named {path}.")
            with work.staging.writing(path) as draft:
                convert(file, draft, sheet)
                is_a_table = is_table_file(source) and is_table_file(path)
                if is_a_table and rows_in(file, sheet).count != rows_in(draft).count:
                    raise InvalidArgument(f"Read back, {path} does not have the rows of {source}.")
            lines.append(f"{source} → {path}")
            files.append(work.read_back(path))
    return _told(work, step, lines, files)


def _by_sheet(work: Work, source: str, target: str) -> dict[str | None, str]:
    """A CSV file holds one sheet, so each further one gets a file of its own."""
    if not is_table_file(source) or _suffix(target) not in (*SEPARATORS, ".json"):
        return {None: target}
    file, path = work.staging.file(source), PurePosixPath(target)
    first, *others = [s for s in open_records(file, None).sheets if rows_in(file, s).header] or [""]
    named = {sheet: str(path.with_stem(f"{path.stem}-{plain_name(sheet, 'sheet')}")) for sheet in others}
    return {first or None: target, **named}  # type: ignore[dict-item]


async def join_files(work: Work, step: Step) -> Answer:
    path = work.path_of(step.target)
    sources = [source for source in work.files_for(step) if source != path or source in step.sources]
    if _suffix(path) in SPREADSHEET_SUFFIXES:
        return await make_table(work, Step("query", sources, step.target))

    def save() -> Answer:
        with work.staging.writing(path) as draft:
            join([work.staging.file(source) for source in sources], draft)
        return _told(work, step, [*sources[:-1], f"{sources[-1]} → {path}"], [work.read_back(path)])

    return await off_loop(save)


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def _told(work: Work, step: Step, lines: list[str], files: list[File]) -> Answer:
    named = [*lines[: _FILES_NAMED - 1], "…", lines[-1]] if lines[_FILES_NAMED:] else lines
    text = work.job.in_users_language(_DONE[step.action]).format(len(lines), ", ".join(named))
    return Answer(text=text, assurance="checked", evidence=[*files])
