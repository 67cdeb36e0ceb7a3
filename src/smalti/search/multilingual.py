"""The default embedder for files. The engine runs it, so it needs no further library and stays loaded."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from smalti import settings
from smalti.errors import ModelError
from smalti.models.catalogue import models_folder
from smalti.models.engine import EMBEDDER_SUFFIX, ensure_engine
from smalti.search.embedder import Embedder, FastEmbedder

NAME = "multilingual"
REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_CHECKSUMS = {"model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"}
_LONGEST_TEXT = 480
"""In characters, none of which is more than one token. The model has 512 positions."""


class MultilingualEmbedder(Embedder):
    """It gives a Chinese question and its English answer nearly the same vector."""

    identity = f"{REPOSITORY} Q8_0"

    @property
    def path(self) -> Path:
        return models_folder() / f"{Path(REPOSITORY).name}{EMBEDDER_SUFFIX}"

    def fetch(self) -> Path:
        from smalti.models.downloading import download_files, making

        with making(self.path, (REPOSITORY, _FILES[-1])) as missing:
            if missing:
                from smalti.models.converting_embedders import convert_embedder

                folder = models_folder() / f"{NAME}-safetensors"
                download_files(REPOSITORY, REPOSITORY, _FILES, (), folder, None, _CHECKSUMS)
                convert_embedder(folder, self.path)
                shutil.rmtree(folder)
        return self.path

    def embed(self, texts: Sequence[str]) -> Iterable[Sequence[float]]:
        engine = ensure_engine(self.fetch(), NAME)
        plain = [
            " ".join(text.split())[:_LONGEST_TEXT].encode(errors="replace").decode() or "." for text in texts
        ]
        try:
            return [entry["embedding"] for entry in engine.ask("/v1/embeddings", {"input": plain})["data"]]
        except OSError as error:
            raise ModelError(f"The embedder failed ({error}). Its log is {engine.log}.") from error


def embedder_named(name: str) -> Embedder | None:
    return None if name == "none" else MultilingualEmbedder() if name == NAME else FastEmbedder(name)


def embedder_for_files(*, may_download: bool) -> Embedder | None:
    """The one that the settings name, or else the default where it is here or may be fetched."""
    if name := settings.text("EMBEDDER"):
        return embedder_named(name)
    default = MultilingualEmbedder()
    return default if may_download or default.path.exists() else None
