"""Converts a SmolLM2 checkpoint (Llama architecture, bfloat16) to GGUF: to_gguf.py FOLDER OUTPUT

conda-forge's llama.cpp comes without the project's own converter, which would also need PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np


def read_tensors(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is {tensor['dtype']}; only BF16 can be converted.")
        first, last = tensor["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(data[start + first : start + last], np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(tensor["shape"])


def interleave_halves(weights, heads):
    """Transformers rotates the two halves of each head against each other; llama.cpp rotates neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_tensors(path):
        if name.endswith("q_proj.weight"):
            weights = interleave_halves(weights, config["num_attention_heads"])
        if name.endswith("k_proj.weight"):
            weights = interleave_halves(weights, config["num_key_value_heads"])
        # conda-forge's build has no 16-bit float instructions, and is much faster on 8-bit weights.
        kind = gguf.GGMLQuantizationType.F32 if weights.ndim == 1 else gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


folder = Path(sys.argv[1])
config = json.loads((folder / "config.json").read_bytes())
writer = gguf.GGUFWriter(sys.argv[2], "llama")
add_shape(writer, config)
add_tokenizer(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
add_weights(writer, config, folder / "model.safetensors")
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
