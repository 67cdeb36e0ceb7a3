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
    sha256: tuple[str, ...] = ()
    """Of each file that the weights come in."""

    @property
    def path(self) -> Path:
        return models_folder() / self.filename

    @property
    def file_gb(self) -> float:
        """Roughly. What is converted comes with 16 bits for each weight."""
        return self.download_gb * {None: 16, "Q8_0": 8.5, "Q4_0": 4.8}[self.convert_to] / 16

    @property
    def weight_files(self) -> list[str]:
        """As the repository names them."""
        if (shards := len(self.sha256)) > 1:
            return [f"model-{n:05}-of-{shards:05}.safetensors" for n in range(1, shards + 1)]
        return ["model.safetensors" if self.convert_to else self.filename]

    @property
    def checksums(self) -> dict[str, str]:
        return dict(zip(self.weight_files, self.sha256, strict=False))

    @property
    def source(self) -> tuple[str, str]:
        """The repository, and the first file there that holds weights."""
        return self.repository, self.weight_files[0]


_ENTRIES = (
    Entry(
        "large",
        "unsloth/Qwen3.5-4B-GGUF",
        "Qwen3.5-4B-Q4_K_M.gguf",
        2.8,
        5,
        sha256=("00fe7986ff5f6b463e62455821146049db6f9313603938a70800d1fb69ef11a4",),
    ),
    Entry(
        "small",
        "Qwen/Qwen3-1.7B-GGUF",
        "Qwen3-1.7B-Q8_0.gguf",
        1.9,
        3.5,
        "weaker at long tasks",
        sha256=("061b54daade076b5d3362dac252678d17da8c68f07560be70818cace6590cb1a",),
    ),
    Entry(
        "smol3",
        "HuggingFaceTB/SmolLM3-3B",
        "SmolLM3-3B-Q4_0.gguf",
        6.2,
        4,
        "weaker in Chinese",
        convert_to="Q4_0",
        sha256=(
            "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
            "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
        ),
    ),
    Entry(
        "smol",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "SmolLM2-1.7B-Instruct-Q4_0.gguf",
        3.5,
        3,
        "weak in Chinese",
        convert_to="Q4_0",
        sha256=("f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",),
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
        sha256=("5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",),
    ),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def models_folder() -> Path:
    return settings.home() / "models"
