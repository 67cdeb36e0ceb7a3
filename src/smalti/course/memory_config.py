"""`memory.yaml`, and the store that it names."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from smalti.course.files import InputError, PathLike, Section, beside, checked, read_yaml
from smalti.course.model_config import ModelConfig
from smalti.memory import FastEmbedder, Layout, Memory
from smalti.memory.compression import Compression
from smalti.models import Model


class _Vectors(Section):
    backend: Literal["fastembed"] = "fastembed"
    model_name_or_path: str = "BAAI/bge-small-zh-v1.5"
    cache_dir: str | None = None
    local_files_only: bool = True
    hf_endpoint: str | None = None
    batch_size: PositiveInt = 16
    threads: PositiveInt | None = None


class _ByModel(Section):
    enabled: bool = True
    config: str = Field("model.yaml", alias="model_config")
    max_input_chars: PositiveInt = 6000
    max_new_tokens: PositiveInt = 1024
    fallback_to_rule: bool = True


class _Compression(Section):
    enabled: bool = False
    method: Literal["llm", "rule", "auto", "none"] = "rule"
    max_doc_chars: PositiveInt = 2500
    max_answer_chars: PositiveInt = 600
    max_messages: PositiveInt = 8
    max_message_chars: PositiveInt = 260
    max_trace_chars: PositiveInt = 600
    llm: _ByModel = Field(default_factory=lambda: _ByModel.model_validate({}))


class Merging(Section):
    enabled: bool = False
    strategy: Literal["keyword", "vector", "hybrid", "auto"] = "keyword"
    top_k: PositiveInt = 3
    min_keyword_score: float = 8
    min_vector_similarity: float = 0.66
    same_conversation_always_update: bool = True
    include_global_candidates: bool = False
    conflict_policy: Literal["prefer_new"] = "prefer_new"
    max_added_lines: NonNegativeInt = 18
    min_topic_overlap: NonNegativeInt = 2


class _Memory(Section):
    root_dir: str
    global_memory_dir: str
    conversation_memory_dir: str
    index_path: str
    max_memory_chars: PositiveInt
    vector_retrieval: _Vectors = Field(default_factory=_Vectors)
    compression: _Compression = Field(default_factory=_Compression)
    update: Merging = Field(default_factory=Merging)


class _File(Section):
    memory: _Memory


class MemoryConfig:
    def __init__(self, path: PathLike) -> None:
        self.path = path
        self._read = checked(_File, read_yaml(path), path).memory
        self.max_chars, self.merging = self._read.max_memory_chars, self._read.update
        self.root = beside(path, self._read.root_dir)
        keys = ("global_memory_dir", "conversation_memory_dir", "index_path")
        self._layout = Layout(*map(self._in_root, keys))
        self.index_file = self.root / self._layout.course_index

    def open(self, *, vectors: bool = False, root: Path | None = None) -> Memory:
        return Memory(root or self.root, self.embedder() if vectors else None, layout=self._layout)

    def compression(self, mode: str | None = None) -> Compression | Literal[False]:
        """In mock mode, rules stand in for the model."""
        wanted = self._read.compression
        if not wanted.enabled or wanted.method == "none":
            return False

        def model() -> Model | None:
            config = ModelConfig(beside(self.path, wanted.llm.config), mode)
            config.generation.max_new_tokens = wanted.llm.max_new_tokens
            return None if config.mode == "mock" else config.choose().model

        return Compression(
            **wanted.model_dump(exclude={"enabled", "method", "llm"}),
            model=model if wanted.method != "rule" and wanted.llm.enabled and mode != "mock" else None,
            max_input_chars=wanted.llm.max_input_chars,
            fallback_to_rule=wanted.llm.fallback_to_rule or wanted.method == "auto",
        )

    def embedder(self) -> FastEmbedder:
        wanted = self._read.vector_retrieval
        folder = beside(self.path, wanted.model_name_or_path)
        return FastEmbedder(
            folder
            if folder.is_dir() or wanted.model_name_or_path.startswith(".")
            else wanted.model_name_or_path,
            cache=wanted.cache_dir and beside(self.path, wanted.cache_dir),
            download=not wanted.local_files_only,
            endpoint=wanted.hf_endpoint,
            threads=wanted.threads,
            batch_size=wanted.batch_size,
        )

    def _in_root(self, key: str) -> str:
        place = Path(os.path.normpath(self.root / getattr(self._read, key).replace("\\", "/")))
        if self.root not in place.parents:
            raise InputError(f"{self.path}: memory.{key} should be a path inside root_dir, not {place}.")
        return place.relative_to(self.root).as_posix()
