"""Asks for candidates in several ways, until one makes the test pass and breaks no other."""

from collections.abc import Sequence
from dataclasses import replace

from smalti.errors import NotAllowed
from smalti.evidence import Answer, File
from smalti.files.editing import SavedText, diff_of
from smalti.files.staging import Staging
from smalti.sandbox.running import chosen
from smalti.sandbox.testing import MOST_SECONDS, TestRun, is_test, run_test, tests_for, text_of
from smalti.specialists.intent import asks_to_change_a_test
from smalti.specialists.job import Job
from smalti.specialists.repairs.candidates import Candidate, candidates_for
from smalti.specialists.repairs.sources import Source, source_of, sources_for

_LEAST_SECONDS = 3
_TRIES_TOLD = 5
_ANEW = {
    "en": "The function was written anew, so it may differ in what no test covers.",
    "zh": "这个函数是重写的，测试没覆盖到的行为可能有变。",
}
_FIXED = {"en": "Fixed {path}, and {test} now passes.", "zh": "已修复 {path}，{test} 现在能通过了。"}
_NOTHING_FAILS = {
    "en": "Not done: no test fails ({}), so nothing would show that a fix works. Say what to change.",
    "zh": "未完成：没有失败的测试（{}），无法验证修复。请说明要改什么。",
}
_NONE_PASSED = {
    "en": "Not done: {test} passed with none of {count} changes to {paths}, so nothing was changed.",
    "zh": "未完成：对 {paths} 试了 {count} 种改法，{test} 都没能通过，所以没有改动任何文件。",
}


async def mend(job: Job, staging: Staging, users_words: str) -> Answer:
    """`job.paths` are the Python files that the request names. Code with no test is its own test."""
    if not chosen().walls:
        raise NotAllowed(f"Running a test needs bubblewrap or Landlock. {chosen().why}")
    workspace, named = job.workspace, job.paths
    runs = [await run_test(path, workspace, {}) for path in tests_for(named, workspace) or named]
    if not (failed := next((run for run in runs if not run.passed), None)):
        text = job.in_users_language(_NOTHING_FAILS).format(", ".join(run.path for run in runs[:5]) or "-")
        return Answer(text=text, assurance="not_done", evidence=[run.evidence for run in runs])
    sources = sources_for(failed, named, workspace)
    if is_test(failed.path) and await asks_to_change_a_test(job.consult, users_words):
        sources = [source_of(failed.path, failed, workspace)]
    # The other tests of the same code must fare no worse, whether or not they were named.
    others = {*tests_for([source.path for source in sources], workspace)} if sources else set()
    runs += [await run_test(path, workspace, {}) for path in sorted(others - {run.path for run in runs})]
    return await _try_candidates(
        job,
        sources,
        [failed, *(run for run in runs if run is not failed and (run.passed or run.cases))],
        staging,
    )


async def _try_candidates(
    job: Job, sources: Sequence[Source], runs: list[TestRun], staging: Staging
) -> Answer:
    failed, tried = runs[0], {source.text for source in sources}
    notes: list[str] = []
    async for candidate in candidates_for(job, sources, failed):
        if candidate.text in tried:
            continue
        tried.add(candidate.text)
        saved = SavedText.read(job.workspace.file(path := candidate.source.path))
        content = saved.holding(candidate.text).to_bytes()
        if not (broken := await _first_to_fail(runs, job, {path: content})):
            return _offered(job, candidate, content, runs, staging)
        notes.append(f"- `{_first_change(candidate)}`: {_last_line(broken)}")
    paths = ", ".join(source.path for source in sources) or "-"
    text = job.in_users_language(_NONE_PASSED).format(count=len(notes), paths=paths, test=failed.path)
    lines = [text, *(notes[:_TRIES_TOLD] or [_last_line(failed)]), *(["- …"] if notes[_TRIES_TOLD:] else [])]
    return Answer(text="\n".join(lines), assurance="not_done", evidence=[failed.evidence])


async def _first_to_fail(runs: Sequence[TestRun], job: Job, changed: dict[str, bytes]) -> TestRun | None:
    for before in runs:
        # A run that never finished says nothing of how long a right one takes.
        usual = before.seconds if before.seconds < MOST_SECONDS else 1
        seconds = min(max(4 * usual, _LEAST_SECONDS), MOST_SECONDS)
        run = await run_test(before.path, job.workspace, changed, seconds)
        if not (run.passed or (before is not runs[0] and not before.passed and before.cases <= run.cases)):
            return run
    return None


def _offered(
    job: Job, mended: Candidate, content: bytes, runs: Sequence[TestRun], staging: Staging
) -> Answer:
    path, before = mended.source.path, mended.source.text
    with staging.writing(path) as draft:
        if text_of(path, job.workspace) != before:
            raise NotAllowed(f"Another program has changed {path}, so it was left. Ask again.")
        draft.write_bytes(content)
    staging.describe(path, diff := diff_of(before, mended.text))
    changes = [line for line in diff.splitlines() if line.startswith(("+", "-"))]
    text = job.in_users_language(_FIXED).format(path=path, test=runs[0].path)
    warnings = [job.in_users_language(_ANEW)] if mended.is_anew else []
    file = File(path=path, read_back=f"{len(changes)} line(s) added or removed")
    return Answer(
        text="\n".join([text, *warnings, "```diff", *changes, "```"]),
        assurance="checked",
        evidence=[
            file,
            *(replace(run, passed=True).evidence for run in runs if run.passed or run is runs[0]),
        ],
    )


def _first_change(candidate: Candidate) -> str:
    lines = diff_of(candidate.source.text, candidate.text).splitlines()
    return next(filter(None, (line[1:].strip() for line in lines if line.startswith("+"))), "")[:80]


def _last_line(run: TestRun) -> str:
    return run.failure.rpartition("\n")[2][:120]
