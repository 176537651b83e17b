"""A transformer on ONNX Runtime, converted on first use and cached."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from samestory import cores
from samestory.arrays import Floats
from samestory.errors import Misconfigured
from samestory.inference.conversion import Task, converted
from samestory.inference.conversion import model_identity as model_identity
from samestory.settings import Device

# No prose has more on average, so the tokenizer need not read further.
CHARS_PER_TOKEN = 6
# Enough for every model that one set of settings can name.
_MODELS_KEPT = 4
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# A batch on a GPU holds at most so many tokens, with its padding.
_BATCH_TOKENS = 8192
_FIELDS = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
_tokenizers: dict[bytes, Tokenizer] = {}

_Key = tuple[int, ...]


def _shared_tokenizer(path: Path) -> Tokenizer:
    """Models with the same tokenizer share it: a multilingual one takes 300 MB."""
    source = path.read_bytes()
    if (key := hashlib.sha256(source).digest()) not in _tokenizers:
        _tokenizers[key] = Tokenizer.from_buffer(source)
    return _tokenizers[key]


class Model:
    """On a GPU it runs padded batches in float32, and on the CPU each input alone in int8.

    Dynamic int8 scales are taken over a whole batch, so batching there would make an article's
    vector depend on its companions. Running alone also spends nothing on padding.
    """

    def __init__(
        self,
        task: Task,
        name: str,
        cache_dir: Path,
        delta: Path | None = None,
        device: Device = "cpu",
    ) -> None:
        """`name` is as for `hub.locate`, and `delta` the folder of a PEFT adapter to merge in."""
        import onnxruntime

        _check_provider(_PROVIDERS[device], onnxruntime.get_available_providers())
        self.identity = model_identity(name, delta)
        # CUDA has no kernels for most of the int8 graph, which would fall back to the CPU.
        folder = converted(task, name, delta, cache_dir, "int8" if device == "cpu" else "float32")
        facts = json.loads((folder / "facts.json").read_text())
        self.labels: list[str] = facts["labels"]
        self.max_tokens: int = facts["max_tokens"]
        self._session, self._tokenizer = _loaded(folder, device)
        self._inputs = [one.name for one in self._session.get_inputs()]
        self._task, self._batched = task, device != "cpu"

    def encode(self, *texts: str, tokens: int) -> Encoding:
        """Tokenise a text, or a pair, keeping at most `tokens` of each."""
        tokenizer = self._tokenizer
        room = self.max_tokens - tokenizer.num_special_tokens_to_add(len(texts) > 1)
        return encode(tokenizer, texts, min(tokens, room // len(texts)))

    def run(self, encodings: Iterable[Encoding]) -> list[Floats]:
        """Return, for each input, its vector, its logits, or a row of logits for each token.

        On the CPU each starts as soon as it is given, so the rest can be tokenised meanwhile.
        """
        keys: list[_Key] = []

        def distinct() -> Iterator[Encoding]:
            seen = set()
            for one in encodings:
                keys.append(key := tuple(one.ids))
                if key not in seen:
                    seen.add(key)
                    yield one

        batches = _batches(distinct()) if self._batched else ([one] for one in distinct())
        started = [cores.start(self._run_batch, batch) for batch in batches]
        results = {key: result for one in started for key, result in one.result().items()}
        return [results[key] for key in keys]

    def _run_batch(self, batch: Sequence[Encoding]) -> dict[_Key, Floats]:
        inputs = {}
        for name in self._inputs:
            inputs[name] = padded = np.zeros((len(batch), max(map(len, batch))), np.int64)
            for row, one in zip(padded, batch, strict=True):
                row[: len(one)] = getattr(one, _FIELDS[name])
        outputs = self._session.run(None, inputs)[0]
        return {
            tuple(one.ids): output[: len(one)] if self._task == "tokens" else output
            for one, output in zip(batch, outputs, strict=True)
        }


def _batches(encodings: Iterable[Encoding]) -> Iterator[list[Encoding]]:
    """Inputs of like length go together, so that little is padded."""
    left = sorted(encodings, key=len, reverse=True)
    while left:
        count = max(_BATCH_TOKENS // len(left[0]), 1)
        yield left[:count]
        del left[:count]


@lru_cache(maxsize=_MODELS_KEPT)
def _loaded(folder: Path, device: Device) -> tuple[Any, Tokenizer]:
    """A converted model's session and tokenizer, which stay loaded for the next `Model`."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    if device == "cuda":
        onnxruntime.preload_dlls()  # Finds CUDA libraries that were installed as packages.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # On the CPU this fused kernel is so slow that leaving it out saves a quarter of all time.
    slow = ["SkipLayerNormFusion"] if device == "cpu" else []
    session = onnxruntime.InferenceSession(
        folder / "model.onnx", options, [_PROVIDERS[device]], disabled_optimizers=slow
    )
    _check_provider(_PROVIDERS[device], session.get_providers())
    return session, _shared_tokenizer(folder / "tokenizer.json")


def _check_provider(wanted: str, present: Sequence[str]) -> None:
    """ONNX Runtime itself would quietly use the CPU."""
    if wanted not in present:
        raise Misconfigured(
            "device is cuda, but no GPU can be used: that takes onnxruntime-gpu in place of "
            "onnxruntime, with its CUDA libraries and an NVIDIA driver",
            reason="NO_GPU",
        )


def encode(tokenizer: Tokenizer, texts: Sequence[str], tokens: int) -> Encoding:
    """One input from a text or a pair, cut to `tokens` each and given the special tokens."""
    chars = tokens * CHARS_PER_TOKEN
    parts = [tokenizer.encode(text[:chars], add_special_tokens=False) for text in texts]
    for part in parts:
        part.truncate(tokens)
    return tokenizer.post_process(parts[0], parts[1] if len(parts) > 1 else None)
