"""A BERT sentence encoder in numpy: so small a model needs no runtime of its own."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer, Truncation

Matrix = NDArray[np.floating[Any]]
_MOST_TOKENS = 256  # the length that the model was tuned for
_STEPS = 256  # no part of a vector comes near 0.5


class Embedder:
    def __init__(self, config: Path, tokenizer: Path, weights: Path) -> None:
        shape = json.loads(config.read_bytes())
        self._layers, self._heads = shape["num_hidden_layers"], shape["num_attention_heads"]
        splitter = Tokenizer.from_file(tokenizer)
        splitter.padding, splitter.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = splitter.compile()
        self._weights: dict[str, Matrix] = load_file(weights)

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A row of length 1 for each text. The product of two rows is how alike they mean."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        ends = np.cumsum([len(ids) for ids in tokens])[:-1]
        # The texts lie end to end, with no padding: only attention needs them apart.
        x = self._weights["embeddings.word_embeddings.weight"][np.concatenate(tokens)]
        places = np.concatenate([np.arange(len(ids)) for ids in tokens])
        x += self._weights["embeddings.position_embeddings.weight"][places]
        x = self._norm(
            "embeddings", x + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            parts = [
                np.split(self._linear(f"{layer}.attention.self.{part}", x), ends)
                for part in ("query", "key", "value")
            ]
            attended = np.concatenate([self._attend(*text) for text in zip(*parts, strict=True)])
            x += self._linear(f"{layer}.attention.output.dense", attended)
            x = self._norm(f"{layer}.attention.output", x)
            wide = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", x + self._linear(f"{layer}.output.dense", wide))
        means = np.stack([text.mean(axis=0) for text in np.split(x, ends)])
        vectors: Matrix = means / np.linalg.norm(means, axis=1, keepdims=True)
        return vectors

    def pack(self, texts: Sequence[str]) -> list[bytes]:
        """Their vectors at a byte for each number, to be stored."""
        rounded = np.rint(self.embed(texts) * _STEPS).clip(-127, 127).astype(np.int8)
        return [row.tobytes() for row in rounded]

    def cosines(self, text: str, packed: bytearray) -> Matrix:
        """How alike in meaning a text is to each of many packed vectors, laid end to end."""
        [vector] = self.embed([text]) / _STEPS
        rows = np.frombuffer(packed, np.int8).reshape(-1, len(vector))
        found: Matrix = np.einsum("ij,j->i", rows, vector)  # `@` would copy all rows as floats
        return found

    def _attend(self, *parts: Matrix) -> Matrix:
        query, key, value = (x.reshape(len(x), self._heads, -1).swapaxes(0, 1) for x in parts)
        scores = query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Matrix = shares @ value / shares.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(parts[0].shape)

    def _linear(self, name: str, x: Matrix) -> Matrix:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, x: Matrix) -> Matrix:
        normal: Matrix = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(
            x.var(axis=1, keepdims=True) + 1e-12
        )
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return normal * scale + shift


@cache
def use_one_core_a_call() -> None:
    """For a process that runs its own threads. Those of BLAS would spin while they wait."""
    threadpool_limits(1, "blas")


def _gelu(x: Matrix) -> Matrix:
    """The usual approximation, since numpy has no erf."""
    gate: Matrix = 0.5 + 0.5 * np.tanh(x * (0.7978846 + 0.0356774 * x * x))
    return x * gate
