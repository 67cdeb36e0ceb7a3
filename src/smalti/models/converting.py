"""Writes a safetensors folder of the Llama or SmolLM3 architecture as a GGUF file."""

import json
import logging
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from smalti.errors import ModelError
from smalti.models.catalogue import Quantisation

log = logging.getLogger(__name__)

_TYPE = gguf.GGMLQuantizationType
_SOURCE_TYPES = {"BF16": _TYPE.BF16, "F16": _TYPE.F16, "F32": _TYPE.F32}
# llama.cpp knows each way of splitting text by a name. These are the ones that have been checked.
_PRE_TOKENIZERS = {("llama", "Digits", "ByteLevel"): "smollm", ("smollm3", "Split", "ByteLevel"): "smaug-bpe"}
_ARCHITECTURES = ("llama", "smollm3")
_LAYERS_PER_UNROTATED = 4
"""In SmolLM3. llama.cpp has this number built in."""


def convert(folder: Path, target: Path, quantisation: Quantisation) -> None:
    log.info("Converting to %s, which is done once", target.name)
    try:
        config = json.loads((folder / "config.json").read_bytes())
        tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
        writer = gguf.GGUFWriter(None, config["model_type"])
        _add_shape(writer, config)
        _add_vocabulary(writer, tokenizer, config)
        gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
        _add_weights(writer, folder, config, gguf.GGMLQuantizationType[quantisation])
    except (FileNotFoundError, KeyError, ValueError) as error:
        raise ModelError(
            f"Cannot convert the model in {folder} ({type(error).__name__}: {error}). "
            f"Use -m transformers:{folder}, or a GGUF file of this model, or serve it and give --base-url."
        ) from error
    write_whole(writer, target)


def write_whole(writer: gguf.GGUFWriter, target: Path) -> None:
    """The file appears only once it is complete."""
    draft = target.with_suffix(".partial")
    try:
        writer.write_header_to_file(draft)
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    rope = config.get("rope_parameters") or config
    if (
        config["model_type"] not in _ARCHITECTURES
        or config.get("no_rope_layer_interval", _LAYERS_PER_UNROTATED) != _LAYERS_PER_UNROTATED
        or config.get("rope_scaling")
        or rope.get("rope_type") not in (None, "default")
    ):
        raise ValueError("only the Llama and SmolLM3 architectures without RoPE scaling can be converted")
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(rope.get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    splitters = (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])
    steps, size = (config["model_type"], *(step["type"] for step in splitters)), config["vocab_size"]
    if steps not in _PRE_TOKENIZERS:
        raise ValueError("only SmolLM's kind of tokenizer can be converted")
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    ordered = [tokens.get(number, (f"[PAD{number}]", gguf.TokenType.UNUSED)) for number in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[steps])
    writer.add_token_list([text for text, _ in ordered])
    writer.add_token_types([kind for _, kind in ordered])


def _add_weights(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], target: gguf.GGMLQuantizationType
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for file in sorted(folder.glob("*.safetensors")):
        with SafetensorsLocal(file) as tensors:
            for source_name, tensor in tensors.items():
                name = names.get_name(source_name, try_suffixes=(".weight",))
                if name is None:
                    raise ValueError(f"the tensor {source_name} has no place in a Llama model")
                values = as_floats(tensor)
                if ".attn_q." in name or ".attn_k." in name:
                    # Transformers rotates a head's two halves together, llama.cpp each neighbouring pair.
                    halves = values.reshape(-1, 2, head_size // 2, values.shape[-1])
                    values = halves.swapaxes(1, 2).reshape(values.shape)
                # Norms and the vocabulary's tables suffer most from rounding.
                kind = _TYPE.F32 if values.ndim == 1 else target if name.startswith("blk.") else _TYPE.Q8_0
                writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)


def as_floats(tensor: LocalTensor) -> NDArray[np.float32]:
    return gguf.dequantize(tensor.mmap_bytes(), _SOURCE_TYPES[tensor.dtype]).reshape(tensor.shape)
