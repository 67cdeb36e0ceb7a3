"""Texts as vectors whose dot product is their cosine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smalti.search.embedder import Embedder


def unit_vectors(embedder: Embedder, texts: Sequence[str]) -> NDArray[np.float32]:
    vectors = np.array(list(embedder.embed(texts)), np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors
