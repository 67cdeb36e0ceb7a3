"""What an embedder is, and the ONNX ones that fastembed runs."""

import json
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from smalti import settings
from smalti.errors import ModelError


class Source(NamedTuple):
    repository: str
    weights: str = "onnx/model.onnx"


EMBEDDERS = {
    "BAAI/bge-small-zh-v1.5": Source("Qdrant/bge-small-zh-v1.5", "model_optimized.onnx"),
    "Xenova/all-MiniLM-L6-v2": Source("Xenova/all-MiniLM-L6-v2"),
}
_WEIGHTS = ("model_optimized.onnx", "model.onnx", "onnx/model.onnx")
_POOLINGS = {"pooling_mode_cls_token": "CLS", "pooling_mode_lasttoken": "LAST_TOKEN"}
_loading = threading.Lock()


class Embedder(ABC):
    """Turns text into vectors, for search by meaning."""

    close_enough = 0.5
    """The cosine from which a passage is relevant, even with no word in common."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """Vectors are made again when this changes."""

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> Iterable[Sequence[float]]:
        """Raises `ModelError` if the model cannot be had."""

    def can_read(self, text: str) -> bool:
        return True


class FastEmbedder(Embedder):
    """An ONNX embedder, run by fastembed.

    Args:
        model: The hub's name for a model with ONNX weights, or a folder that holds one.
        cache: Where a download is kept. By default, with Smalti's other models.
        download: Whether the hub may be asked for it.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        cache: str | os.PathLike[str] | None = None,
        download: bool = True,
        endpoint: str | None = None,
        threads: int | None = None,
        batch_size: int = 16,
    ) -> None:
        self.name = os.fspath(model)
        self._cache = Path(cache) if cache else settings.home() / "models"
        self._download, self._endpoint = download, endpoint
        self._threads, self._batch_size = threads, batch_size
        if "bge" in Path(self.name).name.lower():  # its cosines run high, even between unrelated texts
            self.close_enough = 0.65

    @cached_property
    def weights(self) -> tuple[Path, str]:
        """The model's folder and its ONNX file there, downloaded if need be."""
        if found := self.weights_on_disk():
            return found
        if Path(self.name).expanduser().exists() or self.name.count("/") != 1 or self.name[0] in "./~":
            raise ModelError(
                f"{self.name} is not a folder with tokenizer.json and one of {', '.join(_WEIGHTS)}."
            )
        if not self._download:
            raise ModelError(f"The embedder {self.name} is not here. Run `smalti models pull {self.name}`.")
        from smalti.models.downloading import download_files

        source = EMBEDDERS.get(self.name, Source(self.name))
        files = ["config.json", "tokenizer.json", "tokenizer_config.json", source.weights]
        optional = ["special_tokens_map.json", "1_Pooling/config.json", f"{source.weights}_data"]
        download_files(self.name, source.repository, files, optional, self._own_folder, self._endpoint)
        return self._own_folder, source.weights

    def weights_on_disk(self) -> tuple[Path, str] | None:
        """Also where fastembed itself would have put them, in a folder that it has filled."""
        repository = EMBEDDERS.get(self.name, Source(self.name)).repository
        snapshots = self._cache / f"models--{repository.replace('/', '--')}" / "snapshots"
        unpacked = f"fast-{Path(self.name).name}"
        folders = [
            Path(self.name).expanduser(),
            self._own_folder,
            self._cache / unpacked,
            *snapshots.glob("*"),
        ]
        for folder in [
            *folders,
            *([self._cache] if self._cache.name in (unpacked, Path(self.name).name) else ()),
        ]:
            for file in _WEIGHTS:
                if (folder / file).is_file() and (folder / "tokenizer.json").is_file():
                    return folder, file
        return None

    @cached_property
    def identity(self) -> str:
        folder, file = self.weights
        found = (folder / file).stat()
        return f"{folder.resolve().name} {found.st_size} {found.st_mtime_ns}"

    def embed(self, texts: Sequence[str]) -> Iterable[Sequence[float]]:
        return list(self._model.embed(list(texts), batch_size=self._batch_size))

    def can_read(self, text: str) -> bool:
        """An English model has few Chinese characters, and its vectors for Chinese are noise."""
        tokenizer = self._model.model.tokenizer
        # From tokenizers 1.0, an encoding holds only the ids.
        tokens = [tokenizer.id_to_token(n) for n in tokenizer.encode(text, add_special_tokens=False).ids]
        return sum(token.lower() in ("[unk]", "<unk>") for token in tokens) <= len(tokens) / 5

    @property
    def _own_folder(self) -> Path:
        return self._cache / self.name.replace("/", "--")

    @cached_property
    def _model(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            from fastembed import TextEmbedding
            from fastembed.common.model_description import ModelSource, PoolingType
        except ImportError:
            raise ModelError("Search by meaning needs fastembed: pip install 'smalti[vectors]'.") from None
        folder, file = self.weights
        try:
            pooling = PoolingType(self._pooling(folder))
            name = f"smalti-{file.replace('/', '-')}-{pooling.name}"
            with _loading:
                if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
                    TextEmbedding.add_custom_model(name, pooling, True, ModelSource(hf=name), 0, file)
            return TextEmbedding(name, str(folder), self._threads, specific_model_path=str(folder))
        except Exception as error:  # onnxruntime and tokenizers raise plain exceptions
            raise ModelError(f"The embedder in {folder} cannot be loaded: {error}") from error

    def _pooling(self, folder: Path) -> str:
        if (stated := folder / "1_Pooling" / "config.json").is_file():
            modes = json.loads(stated.read_bytes())
            return next((pooling for mode, pooling in _POOLINGS.items() if modes.get(mode)), "MEAN")
        return "CLS" if "bge" in f"{Path(self.name).name} {folder.name}".lower() else "MEAN"
