"""The course's `update` block: a new conversation is appended to the note that it belongs with."""

from smalti.course.files import Json, timestamp
from smalti.course.memory_config import Merging
from smalti.memory import Memory, Note
from smalti.memory.layout import Kind
from smalti.memory.relevance import bears_on
from smalti.memory.statements import relation
from smalti.memory.transcripts import as_prose, fenced
from smalti.memory.updates import statements_in
from smalti.search.words import content_words, weight_of

_SENTENCES_COMPARED = 300


def merged(
    memory: Memory, rules: Merging, note_id: str, kind: Kind, request: str, answer: str
) -> tuple[Note, Json] | None:
    """The changed note and the report, or None where no note is related."""
    if not (match := _match(memory, rules, note_id, kind, f"{request}\n{answer}")):
        return None
    note, strategy, score = match
    known = statements_in(as_prose(note.text))
    added: list[str] = []
    conflicts: list[Json] = []
    for new in statements_in(answer):
        if len(added) < rules.max_added_lines and content_words(new) and not any(new in old for old in known):
            found = {old: relation(old, new, request) for old in known[-_SENTENCES_COMPARED:]}
            if "same" not in found.values():
                added.append(new)
                conflicts += [
                    {"old": old, "new": new} for old in found if found[old] in ("replaces", "may_conflict")
                ]
    report = {
        "operation": "updated",
        "matched_memory_id": note.id,
        "new_candidate_memory_id": note_id,
        "match_strategy": strategy,
        "match_score": score,
        "added_line_count": len(added),
        "conflict_policy": rules.conflict_policy,
        "conflicts": conflicts,
    }
    sections = [
        note.text.rstrip(),
        f"## Merged Updates\n\n### Update {timestamp()}",
        "\n".join(f"- {line}" for line in added) or "- (nothing new)",
        "## Conflict Notes",
        "\n".join(f"- “{c['new']}” now holds, in place of “{c['old']}”" for c in conflicts) or "- (none)",
        f"## Update Report\n\n{fenced(report)}\n",
    ]
    return memory.add("\n\n".join(sections), note.id), report


def _match(
    memory: Memory, rules: Merging, note_id: str, kind: Kind, text: str
) -> tuple[Note, str, float | None] | None:
    if own := memory.select([note_id]).excerpts:
        return (own[0].note, "same_conversation", None) if rules.same_conversation_always_update else None
    if kind == "global" and not rules.include_global_candidates:
        return None
    for hit in memory.search(
        text, rules.top_k, kind=None if rules.include_global_candidates else "conversation"
    ):
        if hit.similarity is not None and hit.similarity >= rules.min_vector_similarity:
            return hit.note, "vector", round(hit.similarity, 4)
        overlap = weight_of({*content_words(text)} & {*content_words(hit.passage)})
        # A score alone would join any two long texts.
        if (
            hit.similarity is None
            and hit.score >= rules.min_keyword_score
            and overlap >= rules.min_topic_overlap
            and bears_on(hit.passage, text)
        ):
            return hit.note, "keyword", round(hit.score, 4)
    return None
