"""Converting a hub model to an ONNX graph: int8 for one unpadded text, or float32 for batches.

This runs once for each model, as a process of its own, so that no service imports torch.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from peft import PeftModel
from transformers import (
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
)

from samestory.errors import first_line
from samestory.inference.hub import locate

_LOADING = {"attn_implementation": "eager", "dtype": torch.float32}
_BERT_LAYERS = ("bert", "roberta", "xlm-roberta")


class _Graph(torch.nn.Module):  # type: ignore[misc]
    """Gives every kind of model the same inputs and one output."""

    def __init__(self, model: Any, task: str, has_segments: bool) -> None:
        super().__init__()
        self.model, self.task, self.has_segments = model, task, has_segments

    def forward(self, input_ids: Any, token_type_ids: Any, attention_mask: Any = None) -> Any:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        inputs = {"input_ids": input_ids, "attention_mask": mask}
        if self.has_segments:
            inputs["token_type_ids"] = token_type_ids
        if self.task == "embedding":
            return self.model(inputs)["sentence_embedding"]
        return self.model(**inputs).logits


def _skip_unread_tokens(model: Any) -> None:
    """Where only the first token's output is read, the last layer need not finish the others."""
    if model.config.model_type in _BERT_LAYERS:
        model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
            lambda _, inputs: tuple(one[:, :1] for one in inputs)
        )


def shorten_embedder(model: Any) -> None:
    """Leave out the work of a SentenceTransformer that its pooling does not read."""
    if any(one.get_config_dict().get("pooling_mode") == "cls" for one in list(model)[1:]):
        _skip_unread_tokens(model[0].auto_model)


def _load(task: str, name: str, delta: str) -> tuple[Any, Any, Any]:
    name, revision = locate(name)
    if task == "embedding":
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(name, revision=revision, device="cpu", model_kwargs=_LOADING)
        if delta:
            PeftModel.from_pretrained(model[0].auto_model, delta).merge_and_unload()
        shorten_embedder(model)
        return model, model.tokenizer, model[0].auto_model.config
    kind = AutoModelForSequenceClassification if task == "pair" else AutoModelForTokenClassification
    model = kind.from_pretrained(
        name, revision=revision, **_LOADING, **({"num_labels": 1} if delta else {})
    )
    if delta:
        model = PeftModel.from_pretrained(model, delta).merge_and_unload()
    if task == "pair":
        _skip_unread_tokens(model)
    return model, AutoTokenizer.from_pretrained(name, revision=revision), model.config


def _quantize(exact: Path, target: Path) -> None:
    quantize_dynamic(
        exact,
        target,
        weight_type=QuantType.QInt8,
        per_channel=True,
        # Seven-bit weights cannot overflow the 16-bit sums that CPUs without VNNI use.
        reduce_range=True,
        # Weights in a file of their own are mapped, not parsed and copied, at each start.
        use_external_data_format=True,
    )
    shutil.copymode(target, f"{target}.data")  # It is written for its owner alone.


def export(task: str, name: str, delta: str, folder: Path, precision: str) -> None:
    model, tokenizer, config = _load(task, name, delta)
    # Written first: the waiting process takes a file here as the end of the download.
    facts = {
        "labels": [config.id2label[index] for index in range(config.num_labels)],
        "max_tokens": min(tokenizer.model_max_length, config.max_position_embeddings - 2),
    }
    (folder / "facts.json").write_text(json.dumps(facts))
    batched = precision != "int8"
    ids = torch.ones(1 + batched, 16, dtype=torch.long)
    inputs = {"input_ids": ids, "token_type_ids": torch.zeros_like(ids)}
    if batched:  # Traced without padding, a model may leave its mask out of the graph.
        inputs["attention_mask"] = (torch.arange(16) < torch.tensor([[16], [8]])).long()
    axes = {0: "texts", 1: "tokens"} if batched else {1: "tokens"}
    exact = folder / "float.onnx"
    torch.onnx.export(
        _Graph(model, task, getattr(config, "type_vocab_size", 0) > 1).eval(),
        tuple(inputs.values()),
        exact,
        input_names=list(inputs),
        dynamic_axes=dict.fromkeys(inputs, axes),
        opset_version=17,
        dynamo=False,
    )
    if precision == "int8":
        _quantize(exact, folder / "model.onnx")
        exact.unlink()
    else:
        exact.rename(folder / "model.onnx")
    rules = json.loads(tokenizer.backend_tokenizer.to_str()) | {"padding": None, "truncation": None}
    # Without these, "[SEP]" in an article stays text, and related models can share a tokenizer.
    rules["added_tokens"] = [one for one in rules["added_tokens"] if not one["special"]]
    (folder / "tokenizer.json").write_text(json.dumps(rules))


if __name__ == "__main__":
    try:
        export(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]), sys.argv[5])
    except Exception as error:
        sys.exit(first_line(error))
