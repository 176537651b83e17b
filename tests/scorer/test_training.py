import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from samestory.errors import InvalidInput, Misconfigured
from samestory.features import ArticleTable
from samestory.interfaces import Pairs
from samestory.plugins.embedder import load_embedder, run_embedder
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_app.files.pairs import read_pairs
from samestory_app.quality.evaluation import evaluate_file
from samestory_app.quality.training import train_scoring
from samestory_app.runtime.config import load_settings
from samestory_scorer.scoring import PairScorer
from samestory_scorer.training.corpus import LabelledCorpus
from samestory_scorer.training.fitting import Measured, fit_cheap


def test_the_fitted_probability_is_calibrated_even_where_a_signal_is_missing():
    chance = np.random.default_rng(0)
    useful, noise = chance.random((2, 20_000))
    useful[:4000] = np.nan
    truth = np.where(np.isnan(useful), 0.2, expit(6 * useful - 4))
    ends = np.zeros(len(truth), dtype=int)
    articles = ArticleTable([ArticleFeatures()] * 400)
    corpus = LabelledCorpus(articles, ends, ends, chance.random(len(truth)) < truth, ends + 1.0)
    measured = Measured(corpus, {"useful": useful, "noise": noise})
    scorers = [SimpleNamespace(name=name, needs_one_language=False) for name in measured.signals]
    assert np.abs(measured.scores(fit_cheap([measured], scorers)) - truth).mean() < 0.02


def test_a_model_trained_on_a_users_labels_follows_them(tmp_path, labelled, pairs):
    def score_within_one_outlet(*assignments):
        scoring = PairScorer(load_settings(assignments=["graph.costly_pairs=0", *assignments]))
        table = ArticleTable(pairs.articles)
        scores = scoring.score(pairs)
        alike = ~table.differ("language", pairs.left, pairs.right)
        return scores[alike & ~table.differ("outlet", pairs.left, pairs.right)].mean()

    by_outlet = type(labelled)(
        labelled.articles, labels={a.id: a.outlet for a in labelled.articles}
    )
    settings = load_settings(assignments=["scorer.weights.embedding=1"])
    train_scoring(settings, [by_outlet], ["other-outlet"], tmp_path / "model.json")
    assert score_within_one_outlet() < 0.1
    assert score_within_one_outlet(f"scorer.model={tmp_path / 'model.json'}") > 0.6


def test_pairs_are_read_in_both_formats(tmp_path):
    rows = [
        {
            "timeline_id": 9,
            "headline_a": "A",
            "headline_b": "B",
            "date_a": "2019-02-14",
            "label": 1,
        },
        {"a": {"title": "C", "text": "More."}, "b": "D", "label": False},
    ]
    (file := tmp_path / "pairs.json").write_text(json.dumps(rows))
    found = [(one.one.title, one.one.text, one.other.title, one.label) for one in read_pairs(file)]
    assert found == [("A", "", "B", 1), ("C", "More.", "D", 0)]
    (file := tmp_path / "pairs.csv").write_text("Headline A;Headline B;Label\nA;B;maybe\n")
    with pytest.raises(InvalidInput, match="line 2: `label` must be"):
        read_pairs(file)


def test_a_fine_tuned_cross_encoder_learns_the_pairs_and_is_used(tmp_path, samestory):
    """The labels are the reverse of the truth, so only real learning can pass."""
    one, same, other = "Ship hits bridge", "Freighter rams a bridge", "Bank holds rates"
    rows = [{"headline_a": one, "headline_b": b, "label": int(b == other)} for b in (same, other)]
    (tmp_path / "pairs.json").write_text(json.dumps(rows))
    small = "plugins.cross-encoder.model=cross-encoder/ms-marco-MiniLM-L6-v2"
    arguments = ["--pairs", tmp_path / "pairs.json", "--epochs", 40, "--set", small]
    done = samestory("train", "--cross-encoder", *arguments, "--output", tmp_path / "delta")
    assert done.returncode == 0, done.stderr
    assignments = [
        small,
        f"plugins.cross-encoder.delta={tmp_path / 'delta'}",
        "graph.costly_pairs=1",
        "scorer.weights={time=1, cross-encoder=1}",
    ]
    scoring = PairScorer(load_settings(assignments=assignments, cache_dir=tmp_path))
    articles = [ArticleFeatures(title=title) for title in (one, same, other)]
    scores = scoring.score(Pairs(articles, np.array([0, 0]), np.array([1, 2])), thorough=True)
    assert scores[0] < 0.3 and scores[1] > 0.7


def test_a_tuned_embedding_learns_the_events_and_is_used(tmp_path, samestory):
    """Unrelated headlines are given as one event, so only real learning can pass."""
    titles = ["Ship hits bridge", "Bank holds rates", "Freighter rams a bridge", "Rates stay put"]
    rows = [{"title": title, "event": number // 2} for number, title in enumerate(titles)]
    (file := tmp_path / "news.json").write_text(json.dumps(rows))
    done = samestory("train", "--embedding", file, "--epochs", 25, "--output", tmp_path / "own")
    assert done.returncode == 0, done.stderr
    assignments = [f"plugins.transformer.adapter={tmp_path / 'own'}"]
    embedder = load_embedder(load_settings(assignments=assignments, cache_dir=tmp_path))
    ship, bank, freighter, _ = run_embedder(embedder, titles)
    assert ship @ bank > ship @ freighter


def test_a_model_of_format_1_is_given_the_shipped_group_models(tmp_path, labelled):
    stage = {"bias": -14, "curves": {"embedding": {"weights": [18, 0, 0], "typical": 0}}}
    stage["curves"]["embedding-rank"] = {"weights": [1, 0, 0], "typical": 0}
    old = {"format": 1, "within_language": stage, "across_languages": stage, "refinement": None}
    (file := tmp_path / "model.json").write_text(json.dumps(old))
    settings = load_settings(assignments=[f"scorer.model={file}"])
    assert PairScorer(settings).model().events == PairScorer(load_settings()).model().events
    assert evaluate_file(settings, "", labelled).figures["bcubed_f1"] > 0.9


def test_story_labels_are_evaluated_and_trained_on(tmp_path, labelled):
    joined = {
        one: "politics"
        for one, event in labelled.labels.items()
        if event.startswith(("water", "pension"))
    }
    file = replace(labelled, stories=joined)
    train_scoring(load_settings(), [file], [], path := tmp_path / "model.json")
    settings = load_settings(assignments=[f"scorer.model={path}"])
    assert PairScorer(settings).model().stories != PairScorer(load_settings()).model().stories
    assert evaluate_file(settings, "", file).figures["story_bcubed_f1"] > 0.8


def test_another_embedder_needs_no_refitting(labelled):
    settings = load_settings(assignments=["enricher.model=sentence-transformers/all-MiniLM-L6-v2"])
    english = replace(labelled, articles=[one for one in labelled.articles if " the " in one.text])
    assert evaluate_file(settings, "", english).figures["bcubed_f1"] > 0.95


def test_a_weight_for_a_costly_signal_that_gets_no_pairs_is_an_error(settings):
    with pytest.raises(Misconfigured, match=r"cross-encoder.*graph\.costly_pairs"):
        PairScorer(settings.changed("scorer", weights={"time": 1, "cross-encoder": 1}))
