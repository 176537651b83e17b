"""Training on users' labelled files: the scoring model, the embedding and the cross-encoder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samestory.arrays import Ints
from samestory.errors import InvalidInput
from samestory.features import ArticleTable
from samestory.interfaces import Pairs
from samestory.plugins.algorithm import Graph
from samestory.plugins.registry import load_plugins
from samestory.plugins.scorer import Scorer
from samestory.settings import Settings
from samestory.text import lead_of
from samestory.v1.article_pb2 import Article
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_app.files.articles import ArticleFile
from samestory_app.files.pairs import read_pairs
from samestory_app.quality.evaluation import true_stories
from samestory_app.quality.group_fitting import ScoredCorpus, fit_groups
from samestory_app.quality.metrics import numbers_of
from samestory_app.runtime.services import event_finder
from samestory_app.terminal import err, progress
from samestory_clusterer.pipeline.events import EventFinder, paired
from samestory_clusterer.pipeline.graphs import only
from samestory_clusterer.pipeline.run import enrich, in_content_order
from samestory_scorer.combination import ScoringModel
from samestory_scorer.scoring import (
    PairScorer,
    create_scorers,
    selected_combination,
    selected_model,
)
from samestory_scorer.training.corpus import LabelledCorpus
from samestory_scorer.training.fitting import Measured, fit_model
from samestory_scorer.training.network import blended

# The cross-encoder learns from this many of each article's hardest pairs.
_PAIRS_PER_ARTICLE = 2.5
_LEAD_CHARS = 600
# The group models in use count as much as this many of the user's labelled articles.
_PRIOR_ARTICLES = 1000
# In one pass, the embedding sees about this many articles for each that is labelled.
_VIEWS_PER_PASS = 4.5


@dataclass(frozen=True)
class Lesson:
    """A labelled corpus, with the cheap signals of its candidate pairs."""

    measured: Measured
    events: Ints
    stories: Ints | None

    @classmethod
    def of(cls, pairs: Pairs, file: ArticleFile, scorers: Sequence[Scorer]) -> "Lesson":
        corpus = LabelledCorpus.of(
            ArticleTable(pairs.articles), pairs.left, pairs.right, file.labels
        )
        return cls(
            Measured.of(corpus, [one for one in scorers if not one.costly]),
            _numbers(pairs.ids, file.labels),
            _numbers(pairs.ids, true_stories(file)) if file.stories else None,
        )


def _numbers(ids: Sequence[str], labels: Mapping[str, str]) -> Ints:
    return np.array(numbers_of(ids, labels))


def candidate_pairs(settings: Settings, articles: Sequence[Article]) -> Pairs:
    """Enrich the articles as a corpus of their own, and pair them as clustering does."""
    with event_finder(settings) as finder, progress() as bars:
        bar = bars.add_task("Enriching", total=len(articles))
        return paired(enrich(in_content_order(articles), finder, lambda n: bars.advance(bar, n)))


def fit_scoring(
    finder: EventFinder,
    lessons: Sequence[Lesson],
    scorers: Sequence[Scorer],
    on_progress: Callable[[], None] = lambda: None,
    tuned_on: Sequence[Lesson] = (),
) -> ScoringModel:
    """Fit the model for pairs, and on the graphs that it gives the models for groups.

    The embedding seems better than it is where it was `tuned_on`, so those teach only the latter.
    """
    model = fit_model([one.measured for one in lessons], scorers, on_progress)
    corpora = []
    for lesson in (*lessons, *tuned_on):
        corpus, scores = lesson.measured.corpus, lesson.measured.scores(model)
        graph = Graph(len(corpus.articles), corpus.left, corpus.right, scores)
        graph = only(graph, scores >= finder.settings.min_score)
        corpora.append(ScoredCorpus(corpus.articles, graph, lesson.events, lesson.stories))
    events, stories = fit_groups(corpora, finder, on_progress)
    return model.model_copy(update={"events": events, "stories": stories})


def train_scoring(
    settings: Settings, files: Sequence[ArticleFile], signals: Sequence[str], output: Path
) -> None:
    """Fit a model over the signals in use now and the further `signals`."""
    _require(files)
    names = dict.fromkeys([*selected_combination(settings).names, *signals])
    scorers = create_scorers(settings, names)
    lessons = [Lesson.of(candidate_pairs(settings, one.articles), one, scorers) for one in files]
    with event_finder(settings) as finder, progress() as bars:
        fitting = bars.add_task("Fitting", total=None)
        model = fit_scoring(finder, lessons, scorers, lambda: bars.advance(fitting))
    before = selected_model(settings)
    for level, taught in (("events", files), ("stories", [one for one in files if one.stories])):
        own, prior = getattr(model, level), getattr(before, level)
        count = sum(len(one.labels) for one in taught)
        mixed = blended(own, prior, count / (count + _PRIOR_ARTICLES)) if own else prior
        model = model.model_copy(update={level: mixed})
    model.write(output)
    err.print(f"Use it with --set scorer.model={output}")


def train_embedding(
    settings: Settings, files: Sequence[ArticleFile], epochs: int, output: Path
) -> None:
    from samestory_enricher.tuning import BATCH, UNKNOWN, Openings, tune_embedding

    _require(files)
    corpora = []
    for file in files:
        articles = [one for one in file.articles if one.id in file.labels]
        ids, openings = [one.id for one in articles], list(map(_opening, articles))
        stories = _numbers(ids, true_stories(file)) if file.stories else np.full(len(ids), UNKNOWN)
        titles, leads = [one.title for one in openings], [one.lead for one in openings]
        corpora.append(Openings(titles, leads, _numbers(ids, file.labels), stories))
    embedder = load_plugins("embedder").get("transformer").create(settings)
    model = embedder.options.model, embedder.adapter, embedder.options.tokens
    count = sum(len(one.events) for one in corpora)
    steps = epochs * max(round(_VIEWS_PER_PASS * count / BATCH), 1)
    with progress() as bars:
        bar = bars.add_task("Tuning", total=steps)
        tune_embedding(corpora, *model, steps, output, lambda n: bars.advance(bar, n))
    err.print(
        f"Learned from {count:,} articles. Use it with --set plugins.transformer.adapter={output}"
    )


def _require(files: Sequence[ArticleFile]) -> None:
    if not files:
        raise InvalidInput("name at least one file of articles with an `event` column")


def train_cross_encoder(
    settings: Settings,
    files: Sequence[ArticleFile],
    pair_files: Sequence[Path],
    epochs: int,
    output: Path,
) -> None:
    from samestory_scorer.training.finetuning import Example, finetune

    options = load_plugins("scorer").get("cross-encoder").options_from(settings)
    examples = [
        Example(_opening(pair.one), _opening(pair.other), pair.label)
        for path in pair_files
        for pair in read_pairs(path)
    ]
    cheap = PairScorer(settings.changed("graph", costly_pairs=0, costly_on_all=False))
    for file in files:
        pairs = candidate_pairs(settings, file.articles)
        corpus = Lesson.of(pairs, file, []).measured.corpus
        scores = cheap.score(Pairs(pairs.articles, corpus.left, corpus.right))
        hard = corpus.only(corpus.unsure(scores, _PAIRS_PER_ARTICLE))
        articles = corpus.articles.features
        examples += [
            Example(articles[one], articles[other], same)
            for one, other, same in zip(hard.left, hard.right, hard.same, strict=True)
        ]
    if len({one.label >= 0.5 for one in examples}) < 2:
        raise InvalidInput("training needs pairs both of one event and of different ones")
    with progress() as bars:
        tuning = bars.add_task("Fine-tuning", total=len(examples) * epochs)
        finetune(
            examples,
            options.model,
            options.tokens,
            epochs,
            output,
            lambda n: bars.advance(tuning, n),
        )
    err.print(
        f"Learned from {len(examples):,} pairs. "
        f"Use it with --set plugins.cross-encoder.delta={output}"
    )


def _opening(article: Article) -> ArticleFeatures:
    return ArticleFeatures(
        title=" ".join(article.title.split()), lead=lead_of(article.text, _LEAD_CHARS)
    )
