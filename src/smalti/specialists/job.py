"""What a specialist is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from smalti.evidence import Answer, Evidence
from smalti.files.workspace import Workspace
from smalti.search.embedder import Embedder
from smalti.search.files import Findings, search_files
from smalti.specialists.prompt import Consult
from smalti.system.concurrency import off_loop
from smalti.text.language import language_of

_NOT_FOUND = {"en": "I did not find the answer in your files.", "zh": "在你的文件里没有找到答案。"}
_LIMITS_NAMED = 3


@dataclass(frozen=True)
class Job:
    question: str
    workspace: Workspace
    paths: Sequence[str]
    """The files to look in."""
    consult: Consult
    embedder: Embedder | None = None
    language: str = ""
    """The user's, where the question is in the model's words."""
    sure_from: float = 0.5
    """The probability of "yes" from which this model's second look counts as one."""
    takes_grammars: bool = False
    """Without one, a reply of a single word is too unreliable to overrule a search."""

    def in_users_language(self, wordings: dict[str, str]) -> str:
        return wordings[self.language or language_of(self.question)]

    async def search(self, query: str = "") -> Findings:
        query = query or self.question
        for path in self.paths if len(self.paths) <= _LIMITS_NAMED else ():
            query = query.replace(path, " ")  # every passage has its file's name
        return await off_loop(partial(search_files, self.workspace, self.paths, query, self.embedder))

    def not_found(self, nearest: Sequence[Evidence], limits: Sequence[str]) -> Answer:
        text = " ".join([self.in_users_language(_NOT_FOUND), *list(dict.fromkeys(limits))[:_LIMITS_NAMED]])
        return Answer(text=text, assurance="not_found", evidence=list(nearest))
