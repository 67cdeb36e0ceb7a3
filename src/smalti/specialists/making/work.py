"""What the steps of one request share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

from smalti.errors import InvalidArgument
from smalti.evidence import File
from smalti.files.documents import open_contents
from smalti.files.staging import Staging
from smalti.files.writers.grids import Row
from smalti.files.writers.reading_back import read_back
from smalti.specialists.excerpts import Excerpts
from smalti.specialists.job import Job
from smalti.specialists.making.planning import Step
from smalti.system.concurrency import off_loop

_WHOLE_TEXT_BYTES = 4000
_MOST_READ = 200
_NO_MATCH = {"en": "No file matches {}.", "zh": "没有符合 {} 的文件。"}
_NO_SOURCE = {"en": "I could not tell which files to use.", "zh": "不清楚要用哪些文件。"}


@dataclass
class Work:
    job: Job
    staging: Staging
    tables: dict[str, list[Row]] = field(default_factory=dict)
    """The first rows of each table or chart that was made, by its path. A later text may tell of them."""

    def files_for(self, step: Step) -> dict[str, str]:
        """Each source, with what a star stood for in its name, its path below a folder, or its stem."""
        found: dict[str, str] = {}
        for source in step.sources:
            folder = source.removesuffix("*")
            if folder.strip("./") and "*" not in folder and self.job.workspace.resolve(folder).is_dir():
                found |= self._all_in(folder)
            elif "*" in source:
                found |= self._matching(source)
            else:
                is_staged = source in self.staging.changes
                path = source if is_staged else self.job.workspace.relative(self.job.workspace.file(source))
                found[path] = PurePosixPath(path).stem
        if not found:
            raise InvalidArgument(self.job.in_users_language(_NO_SOURCE))
        return found

    def target_for(self, step: Step, source: str, starred: str) -> str:
        """A target that ends in a slash is a folder, and a star in it is what the source's stood for."""
        target, origin = step.target.replace("\\", "/"), PurePosixPath(source)
        folder = target.removesuffix("/*").rstrip("/")
        is_below_a_folder = starred.endswith(origin.name)
        is_a_folder = "*" not in folder and (target.endswith("/") or not PurePosixPath(folder).suffix)
        if is_a_folder and (is_below_a_folder or step.action != "rename"):
            return self.path_of(f"{folder}/{starred if is_below_a_folder else origin.name}")
        starred = PurePosixPath(starred).stem if is_below_a_folder else starred
        name = target.rstrip("/").replace("*", starred, 1)
        name += "" if PurePosixPath(name).suffix else origin.suffix
        stays = "/" not in name and (step.action == "rename" or "*" in target)
        return self.path_of(str(origin.with_name(name)) if stays else name)

    def path_of(self, target: str) -> str:
        return self.job.workspace.relative(self.job.workspace.target(target))

    def read_back(self, path: str) -> File:
        self.staging.describe(path, found := read_back(self.staging.file(path)))
        return File(path=path, read_back=found)

    async def text_of(self, paths: Sequence[str], about: str = "") -> str:
        """Whole where that is short, and otherwise the passages that bear on the request."""
        texts = [f"[{path}] {await off_loop(partial(self._start_of, path))}" for path in paths[:_MOST_READ]]
        if len((whole := "\n\n".join(texts)).encode()) <= _WHOLE_TEXT_BYTES:
            return whole
        job = replace(self.job, paths=[path for path in paths if path not in self.staging.changes])
        hits = (await job.search(about)).of_kind("prose")
        if not hits:
            return whole.encode()[:_WHOLE_TEXT_BYTES].decode(errors="ignore")
        return str(Excerpts(hits, about or job.question, job.workspace))

    def _start_of(self, path: str) -> str:
        with open_contents(self.staging.file(path)) as contents:
            return contents.read(_WHOLE_TEXT_BYTES + 1).strip()

    def _all_in(self, folder: str) -> dict[str, str]:
        workspace = self.job.workspace
        top = workspace.folder(folder)
        return {path: path.removeprefix(f"{workspace.relative(top)}/") for path in workspace.walk(top)}

    def _matching(self, pattern: str) -> dict[str, str]:
        """In any letter case, and in the order that people number files: 2 before 10."""
        parts = map(re.escape, re.split(r"\*+", pattern.removeprefix("./"), maxsplit=3))
        matches = re.compile("([^/]*)".join(parts), re.IGNORECASE).fullmatch
        found = {path: match[1] for path in self.job.workspace.walk() if (match := matches(path))}
        if not found:
            raise InvalidArgument(self.job.in_users_language(_NO_MATCH).format(pattern))
        return dict(sorted(found.items(), key=lambda item: re.sub(r"\d+", lambda n: n[0].zfill(20), item[0])))
