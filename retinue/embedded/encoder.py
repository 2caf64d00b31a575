"""Sentence vectors from a BERT model, in numpy."""

import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from threadpoolctl import ThreadpoolController
from tokenizers import CompiledTokenizer, Tokenizer

from retinue.embedded.files import model_folder
from retinue.nodes.spec.errors import ModelSetupError, one_line
from retinue.nodes.text.plain_json import digest

Vectors = NDArray[np.float32]

MAX_TOKENS = 128
BATCH = 32
_WORDS = "embeddings.word_embeddings.weight"
_loading = threading.Lock()
_computing = threading.Lock()
_blas = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """On a busy machine, BLAS threads that wait for each other make these small products 20 times slower."""
    with _computing, _blas().limit(limits=1):
        yield


class Encoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        if config.get("model_type") != "bert":
            raise ValueError(f"it is a {config.get('model_type')} model, and only BERT models run here")
        # Compiling takes most of the load, and what it builds cannot be saved. It frees the GIL, so it runs beside
        # the reading of the weights and the fitting of the first matcher.
        aside = ThreadPoolExecutor(1)
        self._folder = folder
        self._compiling = aside.submit(lambda: Tokenizer.from_file(str(folder / "tokenizer.json")).compile())
        aside.shutdown(wait=False)
        self._heads, self._layers = config["num_attention_heads"], config["num_hidden_layers"]
        self._epsilon = config["layer_norm_eps"]
        weights = folder / "model.safetensors"
        self.identity = digest(str(weights.resolve()), weights.stat().st_size, weights.stat().st_mtime_ns)
        file: Any = safe_open(str(weights), framework="numpy")
        # The word table is four fifths of the file, so its rows are read as they are needed.
        self._words = file.get_slice(_WORDS)
        self._weights = {name: file.get_tensor(name) for name in file.keys() if name != _WORDS}  # noqa: SIM118

    def tokenizer(self) -> CompiledTokenizer:
        """Waits until it is compiled."""
        with _reading(self._folder):
            return self._compiling.result()

    def tokens(self, text: str) -> list[int]:
        ids = list(self.tokenizer().encode(text[: MAX_TOKENS * 16], padding=None, truncation=None).ids)
        return ids if len(ids) <= MAX_TOKENS else [*ids[: MAX_TOKENS - 1], ids[-1]]

    def is_one_token(self, word: str) -> bool:
        return len(self.tokenizer().encode(word, add_special_tokens=False, padding=None).ids) == 1

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text. Texts of one length go together, so nothing is padded or masked."""
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for index, ids in enumerate(map(self.tokens, texts)):
            by_length.setdefault(len(ids), []).append((index, ids))
        vectors = np.empty((len(texts), self._words.get_shape()[1]), np.float32)
        for alike in by_length.values():
            for start in range(0, len(alike), BATCH):
                indexes, batch = zip(*alike[start : start + BATCH], strict=True)
                with one_thread():
                    vectors[list(indexes)] = self._forward(batch)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def _forward(self, batch: Sequence[list[int]]) -> Vectors:
        count, length = len(batch), len(batch[0])
        states = np.array([[self._words[token : token + 1][0] for token in ids] for ids in batch], np.float32)
        states += self._weights["embeddings.position_embeddings.weight"][:length]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states.reshape(count * length, -1), "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            query, key, value = (
                self._dense(states, f"{layer}.attention.self.{part}")
                .reshape(count, length, self._heads, -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
            attention = np.exp(scores - scores.max(-1, keepdims=True))
            attended = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(1, 2).reshape(states.shape)
            states = self._added(states, attended, f"{layer}.attention.output")
            states = self._added(states, _gelu(self._dense(states, f"{layer}.intermediate.dense")), f"{layer}.output")
        return np.asarray(states.reshape(count, length, -1).mean(1), np.float32)

    def _dense(self, states: Vectors, name: str) -> Vectors:
        return np.asarray(states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"], np.float32)

    def _added(self, states: Vectors, inner: Vectors, name: str) -> Vectors:
        return self._normalised(states + self._dense(inner, f"{name}.dense"), name)

    def _normalised(self, states: Vectors, name: str) -> Vectors:
        scaled = (states - states.mean(-1, keepdims=True)) / np.sqrt(states.var(-1, keepdims=True) + self._epsilon)
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return np.asarray(scaled * weight + bias, np.float32)


def _gelu(x: Vectors) -> Vectors:
    """The tanh form, since numpy has no erf."""
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))), np.float32)


def encoder_for(source: str) -> Encoder:
    with _loading:
        return _load(source)


@cache
def _load(source: str) -> Encoder:
    folder = model_folder(source)
    with _reading(folder):
        return Encoder(folder)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # safetensors and tokenizers raise plain exceptions.
        _load.cache_clear()  # Mended files are then read again.
        raise ModelSetupError(
            f"The embedded model in {folder} cannot be read: {one_line(error, 120)}. "
            "Delete it to fetch it again, or correct RETINUE_EMBEDDED_MODEL."
        ) from error
