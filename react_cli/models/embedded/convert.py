"""Turn a SmolLM2 safetensors checkpoint into a quantised GGUF file, without PyTorch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the checkpoint is stored in)
import numpy as np
from safetensors import safe_open

SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def convert(source: dict[str, Path], target: Path, quantisation: str) -> Iterator[tuple[int, int]]:
    """Write `target` from the SOURCE_FILES, yielding the number of tensors done and in all."""
    config = _read_json(source["config.json"])
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(source["model.safetensors"], framework="np") as checkpoint:
        keys = checkpoint.keys()
        for done, key in enumerate(keys, 1):
            tensor = checkpoint.get_tensor(key).astype(np.float32)
            if key.endswith("q_proj.weight"):
                tensor = _interleave_rotary_halves(tensor, config["num_attention_heads"])
            elif key.endswith("k_proj.weight"):
                tensor = _interleave_rotary_halves(tensor, config["num_key_value_heads"])
            # The embedding doubles as the output layer, where coarse rounding hurts most.
            kind = "F32" if tensor.ndim == 1 else "Q8_0" if "embed" in key else quantisation
            stored_as = gguf.GGMLQuantizationType[kind]
            name = str(names.get_name(key, try_suffixes=(".weight",)))
            writer.add_tensor(name, gguf.quantize(tensor, stored_as), raw_dtype=stored_as)
            yield done, len(keys)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _interleave_rotary_halves(weights: Any, heads: int) -> Any:
    """llama.cpp rotates neighbouring dimensions, where transformers pairs each head's halves."""
    rows, columns = weights.shape
    return weights.reshape(heads, 2, -1, columns).swapaxes(1, 2).reshape(rows, columns)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, source: dict[str, Path], config: dict[str, Any]
) -> None:
    tokenizer = _read_json(source["tokenizer.json"])
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(source["tokenizer_config.json"])["chat_template"])
