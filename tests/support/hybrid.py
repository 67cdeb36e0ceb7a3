"""A model of Qwen3.5's architecture, with random weights. It writes nonsense, but caches alike."""

import gguf
import numpy as np

# As Qwen's does, it opens a reply with an empty thought, and drops all up to `</think>` from earlier ones.
TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n"
    "{{ turn.content.split('</think>')[-1] if turn.role == 'assistant' else turn.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n<think></think>{% endif %}"
)
WIDTH, HEADS, HEAD, LAYERS = 64, 2, 32, 4
RECURRENT = {
    "attn_qkv.weight": (3 * WIDTH, WIDTH),
    "attn_gate.weight": (WIDTH, WIDTH),
    "ssm_conv1d.weight": (3 * WIDTH, 4),
    "ssm_dt.bias": (HEADS,),
    "ssm_a": (HEADS,),
    "ssm_beta.weight": (HEADS, WIDTH),
    "ssm_alpha.weight": (HEADS, WIDTH),
    "ssm_norm.weight": (HEAD,),
    "ssm_out.weight": (WIDTH, WIDTH),
}
ATTENTION = {
    "attn_q.weight": (2 * WIDTH, WIDTH),
    **{f"attn_{name}.weight": (WIDTH, WIDTH) for name in ("k", "v", "output")},
    **{f"attn_{name}_norm.weight": (HEAD,) for name in ("q", "k")},
}
IN_EVERY_LAYER = {
    **{f"{name}_norm.weight": (WIDTH,) for name in ("attn", "post_attention")},
    **{f"ffn_{name}.weight": (WIDTH, WIDTH) for name in ("gate", "up", "down")},
}


def write_hybrid(path):
    """Each byte is a token."""
    writer = gguf.GGUFWriter(path, "qwen35")
    sizes = {
        "block_count": LAYERS,
        "context_length": 8192,
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
        "attention.head_count": HEADS,
        "attention.head_count_kv": HEADS,
        "rope.dimension_count": 16,
        "ssm.conv_kernel": 4,
        "ssm.inner_size": WIDTH,
        "ssm.state_size": HEAD,
        "ssm.time_step_rank": HEADS,
        "ssm.group_count": HEADS,
    }
    for name, size in sizes.items():
        writer.add_uint32(f"qwen35.{name}", size)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_dimension_sections([3, 3, 2, 0])
    special = ["<unk>", "<|im_start|>", "<|im_end|>"]
    tokens = [*special, "▁", *(f"<0x{byte:02X}>" for byte in range(256))]
    kinds = [gguf.TokenType.CONTROL] * len(special) + [gguf.TokenType.NORMAL] + [gguf.TokenType.BYTE] * 256
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_add_bos_token(False)
    writer.add_add_space_prefix(False)
    writer.add_chat_template(TEMPLATE)
    shapes = {"token_embd.weight": (len(tokens), WIDTH), "output_norm.weight": (WIDTH,)}
    for layer in range(LAYERS):
        own = ATTENTION if layer == LAYERS - 1 else RECURRENT
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in (own | IN_EVERY_LAYER).items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        values = random.normal(0, 0.1, shape).astype(np.float32)
        writer.add_tensor(name, -abs(values) if name.endswith("ssm_a") else values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
