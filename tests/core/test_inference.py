import re

import numpy as np
import pytest

from samestory.errors import Misconfigured
from samestory.inference.hub import locate
from samestory.inference.model import Model, model_identity
from samestory.plugins.registry import load_plugins

TEXTS = ["A ship hit the bridge.", "Ein Schiff hat die Brücke gerammt.", "The bank cut its rate."]


def test_int8_vectors_agree_with_the_original_model(settings):
    from sentence_transformers import SentenceTransformer

    model = Model("embedding", settings.enricher.model, settings.cache_dir)
    ours = np.array(model.run([model.encode(text, tokens=64) for text in TEXTS]))
    name, revision = locate(settings.enricher.model)
    original = SentenceTransformer(name, revision=revision, device="cpu").encode(TEXTS)
    assert (ours * original).sum(axis=1).min() > 0.97


@pytest.mark.parametrize("task", ["embedding", "pair", "tokens"])
@pytest.mark.filterwarnings("ignore")  # The exporter warns of all that it traces.
def test_a_gpus_batches_give_what_each_input_gives_alone(task, tmp_path, monkeypatch):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    from samestory.inference import export, model

    words = {word: at for at, word in enumerate(dict.fromkeys(" ".join(TEXTS).split()))}
    tokenizer = Tokenizer(models.WordLevel(words, "A"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=2, initializer_range=1.0, **sizes)
    BertModel(config).save_pretrained(tmp_path)
    export.export(task, str(tmp_path), "", tmp_path, "float32")
    monkeypatch.setattr(model, "converted", lambda *_: tmp_path)
    monkeypatch.setitem(model._PROVIDERS, "cuda", "CPUExecutionProvider")
    monkeypatch.setattr(model, "_BATCH_TOKENS", 20)
    ours = Model(task, str(tmp_path), tmp_path, device="cuda")
    texts = [*TEXTS, "The ship", TEXTS[0], " ".join(TEXTS)]
    encodings = [ours.encode(*[text] * (1 + (task == "pair")), tokens=64) for text in texts]
    assert 1 < len(list(model._batches(encodings))) < len(texts)
    for encoding, batched in zip(encodings, ours.run(encodings), strict=True):
        np.testing.assert_allclose(batched, ours.run([encoding])[0], atol=1e-3)


def test_a_folder_that_holds_no_model_gives_one_line_and_no_cache_entry(tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(Misconfigured, match=r"\Acannot load the model .*empty: [^\n]+\Z"):
        Model("pair", str(tmp_path / "empty"), tmp_path / "cache")
    assert not [path for path in (tmp_path / "cache/onnx").iterdir() if path.is_dir()]


def test_having_no_model_is_the_same_in_any_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = model_identity(""), model_identity(".")
    (tmp_path / "notes.txt").touch()
    assert model_identity("") == before[0]
    assert model_identity(".") != before[1]


def test_a_model_stays_loaded_for_the_next_call(settings, monkeypatch):
    first = Model("embedding", settings.enricher.model, settings.cache_dir)
    monkeypatch.delattr("onnxruntime.InferenceSession")
    again = Model("embedding", settings.enricher.model, settings.cache_dir)
    encodings = [first.encode(TEXTS[0], tokens=16)]
    assert (first.run(encodings)[0] == again.run(encodings)[0]).all()


def test_every_default_model_is_pinned_to_a_commit(settings):
    cross_encoder = load_plugins("scorer").get("cross-encoder").options_from(settings)
    for name in settings.enricher.model, settings.entities.transformers_model, cross_encoder.model:
        assert re.fullmatch("[0-9a-f]{40}", locate(name)[1])
        assert locate(f"{name}@v2") == (name, "v2")
        assert model_identity(f"{name}@v2") != model_identity(name)
