"""B5: loads memories, by id or by search, and saves conversations."""

import argparse
import re
from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import Field, PositiveInt, field_validator

from smalti._compat.course_index import entry_for
from smalti.course.files import (
    InputError,
    Json,
    Outdir,
    PathLike,
    Section,
    beside,
    checked,
    read_json,
    read_text,
)
from smalti.course.memory_config import MemoryConfig
from smalti.course.merging import merged
from smalti.course.script import parser_for, run_script
from smalti.memory.layout import Kind
from smalti.memory.transcripts import spoken_turns

RetrievalMode = Literal["manual", "keyword", "vector"]
_LOG = "memory_log.jsonl"


class _Load(Section):
    selected_memory_ids: list[str] = Field(default_factory=list)
    retrieval_mode: RetrievalMode
    top_k: PositiveInt


class _Save(Section):
    conversation_id: str
    save_type: Kind
    messages_path: str
    trace_path: str
    answer_path: str

    @field_validator("conversation_id")
    @classmethod
    def _is_a_files_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,200}", name) or not name.strip("."):
            raise ValueError(f"use only A-Z, a-z, digits, _, . and -, not {name!r}")
        return name


def load_memory(
    config_path: PathLike,
    selected_memory_ids: Sequence[str] | None,
    use_global_memory: bool,
    query: str | None = None,
    outdir: PathLike | None = None,
    *,
    retrieval_mode: str = "manual",
    top_k: int = 3,
) -> Json:
    """Gives what `selected_memory.json` holds."""
    given = {"selected_memory_ids": selected_memory_ids, "retrieval_mode": retrieval_mode, "top_k": top_k}
    ids = checked(_Load, given, "load_memory").selected_memory_ids
    config, out, is_ranked = MemoryConfig(config_path), Outdir(outdir), retrieval_mode != "manual"
    memory, ranking = config.open(vectors=retrieval_mode == "vector"), {}
    if is_ranked:
        if not (query := query or "").strip():
            raise InputError(f"Retrieval by {retrieval_mode} needs a query.")
        hits = memory.search(query, top_k, kind=None if use_global_memory else "conversation")
        ids = [*ids, *(hit.id for hit in hits)]
        fell_back = retrieval_mode == "vector" and not memory.embedder
        ranking = {
            "retrieval_mode": "keyword" if fell_back else retrieval_mode,
            "requested_retrieval_mode": retrieval_mode,
            "top_k": top_k,
            "retrieval_results": [{"memory_id": hit.id, "score": round(hit.score, 4)} for hit in hits],
            "warnings": ["The embedding model is missing, so keywords were used."] if fell_back else [],
        }
    selection = memory.select(
        ids, with_global=use_global_memory and not is_ranked, max_chars=config.max_chars
    )
    docs: list[Json] = [
        {key: entry_for(excerpt.note)[key] for key in ("memory_id", "memory_type", "title", "path")}
        | {
            "content": excerpt.text,
            "original_chars": len(excerpt.note.text),
            "included_chars": len(excerpt.text),
            "truncated": excerpt.truncated,
        }
        for excerpt in selection.excerpts
        if excerpt.text
    ]
    errors = [
        {"memory_id": key, "type": error.reason, "message": str(error)}
        for key, error in selection.errors.items()
    ]
    selected = {
        "status": "success" if not errors else "partial" if docs else "error",
        "query": query,
        "selected_memory_docs": docs,
        "max_memory_chars": config.max_chars,
        "total_chars": sum(doc["included_chars"] for doc in docs),
        "truncated": any(excerpt.truncated for excerpt in selection.excerpts),
        "errors": errors,
        **ranking,
    }
    out.write_json("selected_memory.json", selected)
    out.log(
        _LOG,
        operation="load",
        status=selected["status"],
        selected_ids=[doc["memory_id"] for doc in docs],
        errors=errors,
    )
    return selected


def save_memory(
    config_path: PathLike,
    conversation_id: str,
    save_type: str,
    messages_path: PathLike,
    trace_path: PathLike,
    answer_path: PathLike,
    outdir: PathLike | None = None,
    *,
    llm_mode: str | None = None,
) -> Json:
    """Gives what `saved_memory.json` holds."""
    sources = {"messages": str(messages_path), "trace": str(trace_path), "answer": str(answer_path)}
    given = {"conversation_id": conversation_id, "save_type": save_type} | {
        f"{k}_path": v for k, v in sources.items()
    }
    kind = checked(_Save, given, "save_memory").save_type
    config, out = MemoryConfig(config_path), Outdir(outdir)
    messages = checked(list[Json], read_json(messages_path), messages_path)
    trace, answer = checked(Json, read_json(trace_path), trace_path), read_text(answer_path).strip()
    memory = config.open(vectors=config.merging.enabled and config.merging.strategy != "keyword")
    memory.keep_course_index()
    request = "\n".join(said for who, said in spoken_turns(messages) if who == "User")
    note_id = f"mem_{kind}_{conversation_id}"
    merge = merged(memory, config.merging, note_id, kind, request, answer) if config.merging.enabled else None
    note, report = merge or (
        memory.save_conversation(
            messages,
            conversation_id,
            answer=answer,
            trace=trace,
            kind=kind,
            compression=config.compression(llm_mode),
        ),
        None,
    )
    saved = {
        "status": "success",
        **entry_for(note),
        "index_path": str(config.index_file),
        "source_paths": sources,
        "update": report,
    }
    out.write_json("saved_memory.json", saved)
    out.log(_LOG, operation="save", status="success", memory_id=note.id)
    return saved


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "1", "yes", "false", "0", "no"):
        raise argparse.ArgumentTypeError("use true or false")
    return text.lower() in ("true", "1", "yes")


def main() -> int:
    parser = parser_for(__doc__, "--config", "--outdir")
    parser.add_argument("--select_memory_ids", nargs="*", default=[], metavar="ID")
    parser.add_argument(
        "--use_global_memory", type=_boolean, nargs="?", const=True, default=False, metavar="true|false"
    )
    parser.add_argument("--query", metavar="TEXT")
    parser.add_argument("--retrieval_mode", choices=get_args(RetrievalMode), default="manual")
    parser.add_argument("--top_k", type=int, default=3, metavar="N")
    parser.add_argument("--save_type", choices=get_args(Kind))
    parser.add_argument("--save_input_path", metavar="FILE")
    flags = parser.parse_args()
    if bool(flags.save_type) != bool(flags.save_input_path):
        parser.error("--save_type and --save_input_path go together")
    if flags.top_k < 1 or (flags.retrieval_mode != "manual" and not flags.query):
        parser.error("retrieval needs --query, and a --top_k of 1 or more")

    def work() -> str | None:
        out = Outdir(flags.outdir)
        if not (file := flags.save_input_path):
            options = {"retrieval_mode": flags.retrieval_mode, "top_k": flags.top_k}
            load_memory(
                flags.config,
                flags.select_memory_ids,
                flags.use_global_memory,
                flags.query,
                out.folder,
                **options,
            )
            return out.path("selected_memory.json")
        save = checked(_Save, read_json(file), file)
        if save.save_type != flags.save_type:
            raise InputError(
                f"{file}: save_type should be {flags.save_type}, as the flag is, not {save.save_type}."
            )
        messages, trace, answer = (
            beside(file, path) for path in (save.messages_path, save.trace_path, save.answer_path)
        )
        save_memory(flags.config, save.conversation_id, save.save_type, messages, trace, answer, out.folder)
        return out.path("saved_memory.json")

    return run_script(work)
