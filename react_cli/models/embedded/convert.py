"""Turn a SmolLM safetensors checkpoint into a quantised GGUF file, without PyTorch.

Each shard is quantised alone, so that only one has to be on disk at a time.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the checkpoint is stored in)
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

# By the checkpoint's `model_type`: llama.cpp's architecture, and its way of splitting words.
_FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
}
_ROWS_AT_ONCE = 2048  # bounds the memory that quantising takes


def quantise(shard: Path, config_file: Path, target: Path) -> Iterator[tuple[int, int]]:
    """Write the shard's tensors, quantised, to `target`, yielding the number done and in all."""
    config, tensors = _read_json(config_file), {}
    with safe_open(shard, framework="np") as checkpoint:
        keys = checkpoint.keys()
        for done, key in enumerate(keys, 1):
            tensor = checkpoint.get_tensor(key)
            if key.endswith("q_proj.weight"):
                tensor = _interleave_rotary_halves(tensor, config["num_attention_heads"])
            elif key.endswith("k_proj.weight"):
                tensor = _interleave_rotary_halves(tensor, config["num_key_value_heads"])
            kind = _stored_as(key, tensor)
            pieces = np.split(tensor, range(_ROWS_AT_ONCE, len(tensor), _ROWS_AT_ONCE))
            tensors[key] = np.concatenate(
                [gguf.quantize(piece.astype(np.float32), kind) for piece in pieces]
            )
            yield done, len(keys)
    save_file(tensors, target)


def assemble(descriptions: dict[str, Path], quantised: Iterable[Path], target: Path) -> None:
    """Write the GGUF file from the quantised shards and the repository's small files, by name."""
    config = _read_json(descriptions["config.json"])
    architecture, splitter = _FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_model(writer, config)
    _describe_tokenizer(writer, _read_json(descriptions["tokenizer.json"]), config, splitter)
    if template := descriptions.get("chat_template.jinja"):
        writer.add_chat_template(template.read_text("utf-8"))
    else:
        writer.add_chat_template(_read_json(descriptions["tokenizer_config.json"])["chat_template"])
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for shard in quantised:
        with safe_open(shard, framework="np") as tensors:
            for key in tensors.keys():  # noqa: SIM118  (it is no dict)
                tensor = tensors.get_tensor(key)
                name = str(names.get_name(key, try_suffixes=(".weight",)))
                writer.add_tensor(name, tensor, raw_dtype=_stored_as(key, tensor))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _stored_as(key: str, tensor: Any) -> gguf.GGMLQuantizationType:
    # The embedding doubles as the output layer, where coarse rounding hurts most. Elsewhere Q4_0
    # does as well as Q8_0 on our tasks, and is faster.
    kind = "F32" if tensor.ndim == 1 else "Q8_0" if "embed" in key else "Q4_0"
    return gguf.GGMLQuantizationType[kind]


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
    writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any], splitter: str
) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    kinds = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    }
    tokens = sorted(ids, key=ids.get)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
