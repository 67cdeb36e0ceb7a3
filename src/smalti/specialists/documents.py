"""Answers from documents. The model quotes, code finds the quote, and a second look confirms the answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from smalti.checks.numerals import figures_in, numbers_known_from
from smalti.checks.restating import misstated
from smalti.checks.support import names_not_in
from smalti.errors import InvalidArgument
from smalti.evidence import Answer, Calculation, Evidence
from smalti.files.documents.locating import with_its_box
from smalti.search.files import Findings, Hit
from smalti.search.words import content_words, sought_words
from smalti.specialists.document_prompts import (
    AFTER_A_RESULT,
    LOOK_AGAIN,
    NO_WORDS,
    READ,
    TRANSLATE,
    second_look,
)
from smalti.specialists.excerpts import Excerpts, Sentence
from smalti.specialists.job import Job
from smalti.specialists.sums import calculate, rounded
from smalti.system.concurrency import off_loop
from smalti.text.language import IN_LANGUAGE, is_unspaced, language_of, today

_MOST_TRIES = 2
_HITS_THAT_SET_A_LANGUAGE = 4
_LEAST_CHANCE_FOR_A_SUM, _EVEN_CHANCE = 0.1, 0.5
_LINE = re.compile(r"^\W*(Words|Calculate|Answer)\W*?[:：]\**\s*(.+)", re.MULTILINE)


@dataclass(frozen=True)
class _Reading:
    answer: str
    cited: Sequence[Sentence]
    sums: Sequence[Calculation]
    has_the_words: bool
    """False where the cited sentence is only the likeliest, since the model put it in other words."""


async def answer_from_documents(job: Job, findings: Findings) -> Answer:
    """Passages in two languages are read apart, since a model attends only to those in the question's."""
    if not (hits := findings.of_kind("prose")):
        return job.not_found([], findings.limits)
    for language in dict.fromkeys(map(_language_of, hits[:_HITS_THAT_SET_A_LANGUAGE])):
        question, found = job.question, hits
        if language != language_of(question):  # a name is found only by its spelling
            question += f" ({await TRANSLATE.ask(job.consult, question)})"
            found = (await job.search(question)).of_kind("prose")
        own = [hit for hit in found if _language_of(hit) == language]
        if own and (answer := await _answer(job, Excerpts(own, question, job.workspace), question)):
            return answer
    nearest = Excerpts(hits[:1], job.question, job.workspace).sentences
    nearest.sort(key=lambda sentence: -len(sentence.words.intersection(sought_words(job.question))))
    return job.not_found(await _quotes(job, nearest[:1]), findings.limits)


async def _quotes(job: Job, sentences: Sequence[Sentence]) -> list[Evidence]:
    quotes = [sentence.quote for sentence in sentences]
    return await off_loop(lambda: [with_its_box(quote, job.workspace.file(quote.path)) for quote in quotes])


def _language_of(hit: Hit) -> str:
    return language_of(hit.found.passage.text)


async def _answer(job: Job, excerpts: Excerpts, question: str) -> Answer | None:
    if not (reading := await _read(job, excerpts, question)):
        return None
    text = "\n".join([excerpts.shown(excerpts.with_context(reading.cited)), *map(_worked, reading.sums)])
    chance = await LOOK_AGAIN.chance_of_yes(job.consult, second_look(text, question, reading.answer))
    if chance < _least_chance(reading, job):
        return None
    known = f"{excerpts} {question} {text}"
    is_faithful = not (names_not_in(known, reading.answer) or misstated(reading.answer, known))
    is_checked = chance >= job.sure_from and is_faithful and reading.has_the_words
    evidence = [*await _quotes(job, reading.cited), *reading.sums]
    return Answer(text=reading.answer, assurance="checked" if is_checked else "unchecked", evidence=evidence)


def _least_chance(reading: _Reading, job: Job) -> float:
    """To be given at all. A model doubts rows of figures that are right, and sums, which it cannot do."""
    if reading.sums:
        return _LEAST_CHANCE_FOR_A_SUM
    return _EVEN_CHANCE if all("|" in sentence.shown for sentence in reading.cited) else job.sure_from


async def _read(job: Job, excerpts: Excerpts, question: str) -> _Reading | None:
    """A reply that the passages do not support is asked for again, with the reason."""
    turns = [f"{excerpts}\n\nQuestion: {question}{job.in_users_language(IN_LANGUAGE)}"]
    for _ in range(_MOST_TRIES):
        turns.append(await READ.ask(job.consult, *turns))
        try:
            return await _verified(job, excerpts, question, turns)
        except InvalidArgument as flaw:
            turns.append(f'{flaw} Try again, or write "Words: {NO_WORDS}".')
    return None


async def _verified(job: Job, excerpts: Excerpts, question: str, turns: list[str]) -> _Reading | None:
    words, expression, answer = (_line(turns[-1], label) for label in ("Words", "Calculate", "Answer"))
    if words.strip(" .\"'").lower() in ("", NO_WORDS):
        return None
    about = f"{question} {answer}"
    cited = [s for part in words.split("|") if (s := excerpts.holding(sought_words(part), about))]
    # The model may have translated the words, and yet have the passage's own in its answer.
    is_chinese = language_of(str(excerpts)) == "zh"
    in_their_script = {
        word for word in content_words(answer) if word.isdigit() or is_unspaced(word) == is_chinese
    }
    new_words = in_their_script.difference(content_words(job.question))
    cited = cited or list(filter(None, [excerpts.holding(new_words, about)]))
    has_the_words = bool(cited)
    if not (cited := cited or list(filter(None, [excerpts.holding(sought_words(about), about, share=0)]))):
        return None
    sums = []
    if expression:
        sums.append(calculate(expression, numbers_known_from(f"{job.question} {excerpts} {today()}")))
        turns.append(f"Result: {rounded(sums[0].result)}{job.in_users_language(IN_LANGUAGE)}")
        turns.append(await replace(READ, grammar=AFTER_A_RESULT).ask(job.consult, *turns))
        answer = _line(turns[-1], "Answer") or turns[-1]
        if not any(figure.is_among(numbers_known_from(str(sums[0].result))) for figure in figures_in(answer)):
            raise InvalidArgument("The answer leaves out the result.")
    if not answer:
        raise InvalidArgument("The answer is missing.")
    # The first word is capitalised anyway, and a name from a Chinese passage has no spelling to compare.
    known = f"{excerpts} {question} {' '.join(map(_worked, sums))}"
    if not is_chinese and (invented := names_not_in(known, answer.partition(" ")[2])):
        raise InvalidArgument(f"{invented[0]} is not in the passages.")
    return _with_sources_of_figures(_Reading(answer, cited, sums, has_the_words), excerpts, job.question)


def _with_sources_of_figures(reading: _Reading, excerpts: Excerpts, question: str) -> _Reading:
    """Each figure must stand in the question, a file's name, a result, or a sentence, which is then cited."""
    paths = (sentence.quote.path for sentence in excerpts.sentences)
    given = " ".join([question, *paths, *(str(worked.result) for worked in reading.sums)])
    operands = [f for worked in reading.sums for f in figures_in(f"({worked.expression})") if not f.is_small]
    cited = list(reading.cited)
    for figure in [*figures_in(reading.answer), *operands]:
        if figure.is_among(numbers_known_from(" ".join([given, *(sentence.shown for sentence in cited)]))):
            continue
        holding = [s for s in excerpts.sentences if figure.is_among(numbers_known_from(s.shown))]
        if not holding and figure not in operands:
            raise InvalidArgument(
                f'{figure.written} is not in the passages. To work it out, use "Calculate:".'
            )
        cited += holding[:1]
    return replace(reading, cited=[sentence for sentence in excerpts.sentences if sentence in cited])


def _line(reply: str, label: str) -> str:
    return next((str(text).strip() for found, text in _LINE.findall(reply) if found == label), "")


def _worked(worked: Calculation) -> str:
    return f"{worked.expression} = {rounded(worked.result)}"
