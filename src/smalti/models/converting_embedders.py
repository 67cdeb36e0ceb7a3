"""Writes a BERT sentence embedder with a SentencePiece vocabulary as a GGUF file."""

import base64
import json
from pathlib import Path
from typing import Any

import gguf
from gguf.utility import SafetensorsLocal

from smalti.errors import ModelError
from smalti.models.converting import as_floats, write_whole

_UNUSED_TENSORS = ("pooler.", "embeddings.position_ids")
_KEPT_WHOLE = ("position_embd.weight", "token_types.weight")


def convert_embedder(folder: Path, target: Path) -> None:
    writer = gguf.GGUFWriter(None, "bert")
    try:
        config = json.loads((folder / "config.json").read_bytes())
        _add_shape(writer, config)
        _add_vocabulary(writer, json.loads((folder / "tokenizer.json").read_bytes()), config["vocab_size"])
        _add_weights(writer, folder / "model.safetensors", config["num_hidden_layers"])
    except (FileNotFoundError, KeyError, ValueError) as error:
        raise ModelError(
            f"Cannot convert the embedder in {folder} ({error!r}). Delete that folder."
        ) from error
    write_whole(writer, target)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], size: int) -> None:
    pieces = tokenizer["model"]["vocab"]
    special = {added["content"]: added["id"] for added in tokenizer["added_tokens"]}
    kinds = [gguf.TokenType.CONTROL if text in special else gguf.TokenType.NORMAL for text, _ in pieces]
    kinds[special["<unk>"]] = gguf.TokenType.UNKNOWN
    padding = range(len(pieces), size)
    writer.add_tokenizer_model("t5")  # llama.cpp's name for SentencePiece's unigram model
    writer.add_tokenizer_pre("default")
    writer.add_token_list([*(text for text, _ in pieces), *(f"[PAD{number}]" for number in padding)])
    writer.add_token_scores([*(float(score) for _, score in pieces), *(-1e4 for _ in padding)])
    writer.add_token_types([*kinds, *(gguf.TokenType.UNUSED for _ in padding)])
    writer.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_bos_token_id(special["<s>"])
    writer.add_eos_token_id(special["</s>"])
    writer.add_unk_token_id(special["<unk>"])
    writer.add_pad_token_id(special["<pad>"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)


def _add_weights(writer: gguf.GGUFWriter, file: Path, layers: int) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, layers)
    with SafetensorsLocal(file) as tensors:
        for source_name, tensor in tensors.items():
            if source_name.startswith(_UNUSED_TENSORS):
                continue
            if (name := names.get_name(source_name, try_suffixes=(".weight", ".bias"))) is None:
                raise ValueError(f"the tensor {source_name} has no place in a BERT model")
            values, types = as_floats(tensor), gguf.GGMLQuantizationType
            kind = types.F32 if values.ndim == 1 or name in _KEPT_WHOLE else types.Q8_0
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
