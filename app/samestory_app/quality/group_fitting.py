"""Fitting the group models on the very merges that the pipeline would consider."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from samestory.arrays import Floats, Ints
from samestory.features import ArticleTable, row_products
from samestory.plugins.algorithm import Graph
from samestory.v1.scorer_pb2 import GroupModel
from samestory_app.quality.metrics import UNLABELLED
from samestory_clusterer.pipeline.comparison import GroupJudge, Measures
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.pipeline.graphs import membership, only
from samestory_clusterer.pipeline.merging import Merging, agglomerate
from samestory_clusterer.pipeline.profiles import Profiles
from samestory_clusterer.pipeline.stories import nearest_events
from samestory_scorer.combination import Network
from samestory_scorer.training.network import Judged, fit_network

# A stream sees only the past, so each corpus is also replayed up to these shares of its time.
_REPLAYED = (1, 0.25)
# One large corpus must not decide what all others are like.
_FULL_SAY_ARTICLES = 800
# The model learns whether a merge raises B-cubed F1 plus this share of pairwise F1.
_PAIRWISE_SHARE = 0.25
# Pairwise F1 rises when pairs are joined of which more than half its value are right.
_BREAK_EVEN = 0.35
# A merge counts by what it gains or loses, to this power, lest a few large ones decide all.
_DAMPING = 0.6
# Even odds are not the best point to merge at: large, well-tied groups open the way to further
# merges. A leaning adds log-odds for each unit of `_SIZES`, for each of edge support, and for all.
_Leaning = tuple[float, float, float]
_SIZES = {"size-small": 0.7, "size-large": 0.25}
_FOR_EVENTS, _FOR_STORIES, _EAGER = (0.6, 0.4, -0.35), (0.3, 0, 0.1), (0.4, 0.3, 0.2)


@dataclass(frozen=True)
class ScoredCorpus:
    articles: ArticleTable
    graph: Graph
    events: Ints
    stories: Ints | None
    """As `events`, a number or UNLABELLED for each article."""


@dataclass
class Exercise:
    """Nodes to merge, and the truth about them."""

    nodes: Profiles
    graph: Graph
    labels: Ints
    node_of: Ints
    truth: Ints
    """For each report, its node and its true group."""
    say: float
    judged: list[Judged] = field(default_factory=list)

    def merged(self, model: GroupModel) -> Ints:
        """Return each report's group."""
        merging = Merging(self.nodes, self.graph, self.labels)
        return agglomerate(merging, GroupJudge(model), 0)[self.node_of]

    def practise(self, network: Network | None) -> None:
        """Merge by a network, or else by the truth, and note each pair when it first comes up."""
        model = GroupJudge(GroupModel(**network.model_dump())) if network else None
        merging = Merging(self.nodes, self.graph, self.labels)
        held = membership(self.truth - UNLABELLED)[:, 1:]
        seen = np.empty(0, np.float32)

        def judge(measures: Measures) -> Floats:
            nonlocal seen
            pairs = merging.pairs
            truth = (membership(merging.labels[self.node_of]).T @ held).tocsr()
            share, gain = _outcomes(truth, pairs.small, pairs.large)
            new = (gain != 0) & ~np.isin(pairs.products[:, 0], seen)
            seen = np.concatenate([seen, pairs.products[new, 0]])
            kept = {name: values[new] for name, values in measures.items()}
            self.judged.append(Judged(kept, gain[new] > 0, self.say * abs(gain[new]) ** _DAMPING))
            if model:
                return model(measures)
            return logit(share.clip(0.01, 0.5 + measures["embedding-mean"].clip(0, 0.98) / 2))

        agglomerate(merging, judge, 0)


def _outcomes(truth: csr_array, one: Ints, other: Ints) -> tuple[Floats, Floats]:
    """For each pair of groups, the share of right pairs across it, and what merging it would gain.

    `truth` counts the reports of each group by their true group. A gain is in reports: 1 is as
    much as one report that goes from wholly wrong to wholly right.
    """
    counts, sizes = truth.sum(axis=1), truth.sum(axis=0).clip(1)
    right, across = row_products(truth, one, other), counts[one] * counts[other]
    within = truth.multiply(truth).sum(axis=1)
    pure = within / counts.clip(1)
    merged = (within[one] + within[other] + 2 * right) / (counts[one] + counts[other]).clip(1)
    precision = merged - pure[one] - pure[other]
    recall = 2 * row_products(truth.multiply(sizes**-0.5).tocsr(), one, other)
    pairwise = (right - _BREAK_EVEN * across) * 2 * sizes.sum() / max(sizes @ (sizes - 1), 1)
    gain = (precision + recall) / 2 + _PAIRWISE_SHARE * pairwise
    return right / across.clip(1), np.where(across > 0, gain, 0)


def fit_groups(
    corpora: Sequence[ScoredCorpus], finder: EventFinder, on_progress: Callable[[], None]
) -> tuple[Network | None, Network | None]:
    """Return the models for events and for stories; None where the labels teach nothing."""
    of_events, stories = [], []
    for corpus, say in (one for given in corpora for one in _replays(given)):
        reports, nodes, labels = finder.pieces(corpus.articles.features, corpus.graph)
        rows, truth = np.arange(len(nodes)), corpus.events[reports.originals]
        of_events.append(Exercise(nodes, reports.graph, labels, rows, truth, say))
        stories.append(None if corpus.stories is None else corpus.stories[reports.originals])
    events = _fit(of_events, _FOR_EVENTS)
    on_progress()
    model = GroupModel(**events.model_dump()) if events else finder.scorer.model().events
    of_stories = []
    for exercise, labelled in zip(of_events, stories, strict=True):
        if labelled is not None:
            found = exercise.merged(model)
            nodes = exercise.nodes.merged(found)
            pairs, alone = nearest_events(nodes, finder.settings.story_days), np.arange(len(nodes))
            of_stories.append(Exercise(nodes, pairs, alone, found, labelled, exercise.say))
    return events, _fit(of_stories, _FOR_STORIES)


def _fit(exercises: Sequence[Exercise], leaning: _Leaning) -> Network | None:
    """Learn from the true merges first, and then also from those that an eager model makes."""
    for exercise in exercises:
        exercise.practise(None)
    judged = [one for exercise in exercises for one in exercise.judged]
    if len({same for one in judged for same in np.unique(one.merge)}) < 2:
        return None
    eager = _leaning(fit_network(judged, rough=True), *_EAGER)
    for exercise in exercises:
        exercise.practise(eager)
    network = fit_network([one for exercise in exercises for one in exercise.judged])
    return _leaning(network, *leaning)


def _leaning(network: Network, size: float, support: float, shift: float) -> Network:
    """The network with one more unit, which passes these measures on."""
    weights = np.reshape(network.weights, (len(network.inputs), -1))
    passed = {name: size * power for name, power in _SIZES.items()} | {"edge-support": support}
    return Network(
        inputs=network.inputs,
        weights=np.c_[weights, [passed.get(name, 0) for name in network.inputs]].ravel().tolist(),
        biases=[*network.biases, 0],
        outputs=[*network.outputs, 1],
        bias=round(network.bias + shift, 4),
    )


def _replays(corpus: ScoredCorpus) -> Iterator[tuple[ScoredCorpus, float]]:
    order, graph = np.argsort(corpus.articles.days, kind="stable"), corpus.graph
    place, say = order.argsort(), min(_FULL_SAY_ARTICLES / len(order), 1)
    for share in _REPLAYED:
        if rows := order[: int(share * len(order))].tolist():
            moved = Graph(len(rows), place[graph.left], place[graph.right], graph.weight)
            past = only(moved, np.maximum(moved.left, moved.right) < len(rows))
            articles = ArticleTable([corpus.articles.features[row] for row in rows])
            stories = None if corpus.stories is None else corpus.stories[rows]
            yield ScoredCorpus(articles, past, corpus.events[rows], stories), say
