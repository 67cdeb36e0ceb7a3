"""The models that Smalti knows by name, in order of preference."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from smalti import settings

Quantisation = Literal["Q4_0", "Q8_0"]


@dataclass(frozen=True)
class Entry:
    name: str
    repository: str
    filename: str
    download_gb: float
    memory_gb: float
    """Roughly what the engine needs for it."""
    weakness: str = ""
    convert_to: Quantisation | None = None
    """Set where the repository has safetensors, from which `filename` is written."""
    automatic: bool = True
    shards: int = 1
    """How many files the safetensors come in."""

    @property
    def path(self) -> Path:
        return models_folder() / self.filename

    @property
    def weight_files(self) -> list[str]:
        """As the repository names them."""
        if self.shards > 1:
            return [f"model-{n:05}-of-{self.shards:05}.safetensors" for n in range(1, self.shards + 1)]
        return ["model.safetensors" if self.convert_to else self.filename]

    @property
    def source(self) -> tuple[str, str]:
        """The repository, and the first file there that holds weights."""
        return self.repository, self.weight_files[0]


_ENTRIES = (
    Entry("large", "unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", 2.8, 5),
    Entry("small", "Qwen/Qwen3-1.7B-GGUF", "Qwen3-1.7B-Q8_0.gguf", 1.9, 3.5, "weaker at long tasks"),
    Entry(
        "smol3",
        "HuggingFaceTB/SmolLM3-3B",
        "SmolLM3-3B-Q4_0.gguf",
        6.2,
        4,
        "weaker in Chinese",
        convert_to="Q4_0",
        shards=2,
    ),
    Entry(
        "smol",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "SmolLM2-1.7B-Instruct-Q4_0.gguf",
        3.5,
        3,
        "weak in Chinese",
        convert_to="Q4_0",
    ),
    Entry(
        "tiny",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "SmolLM2-135M-Instruct-Q8_0.gguf",
        0.3,
        0.5,
        "only fit for tests",
        convert_to="Q8_0",
        automatic=False,
    ),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def models_folder() -> Path:
    return settings.home() / "models"
