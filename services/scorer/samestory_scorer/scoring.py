"""The selected scorer plugins and the combination over them."""

from collections.abc import Iterable
from math import isnan
from pathlib import Path

import numpy as np

from samestory.arrays import Floats, Ints
from samestory.errors import Misconfigured
from samestory.features import ArticleTable
from samestory.interfaces import Pairs
from samestory.plugins.registry import load_plugins
from samestory.plugins.scorer import Scorer, run_scorer
from samestory.settings import Settings
from samestory.spaces import vector_kind
from samestory.v1 import scorer_pb2 as pb
from samestory_scorer.combination import (
    SHIPPED_MODELS,
    Combination,
    Combined,
    ScoringModel,
    Signals,
    WeightedMean,
)

_PAIRS = 500_000


def selected_combination(settings: Settings) -> Combination:
    if weights := {name: weight for name, weight in settings.scorer.weights.items() if weight}:
        return WeightedMean(weights)
    return selected_model(settings)


def selected_model(settings: Settings) -> ScoringModel:
    """The model that the settings name, with the shipped parts for groups where it has none."""
    shipped = ScoringModel.read(SHIPPED_MODELS[vector_kind(settings)])
    if (name := settings.scorer.model) == "default":
        return shipped
    own = ScoringModel.read(SHIPPED_MODELS.get(name) or Path(name).expanduser())
    parts = {"events": own.events or shipped.events, "stories": own.stories or shipped.stories}
    return own.model_copy(update=parts)


def create_scorers(settings: Settings, names: Iterable[str]) -> list[Scorer]:
    """Make the named scorers, except costly ones if the settings give them no pairs."""
    registry = load_plugins("scorer", settings)
    budget = settings.graph.costly_pairs or settings.graph.costly_on_all
    kinds = [registry.get(name) for name in names]
    if all(kind.costly for kind in kinds):
        raise Misconfigured("scoring needs at least one signal that is not costly")
    weighted = [
        kind.name for kind in kinds if kind.costly and settings.scorer.weights.get(kind.name)
    ]
    if weighted and not budget and "costly_pairs" not in settings.graph.model_fields_set:
        raise Misconfigured(
            f"scorer.weights names {weighted[0]}, which is costly and gets no pairs; "
            "set graph.costly_pairs, for example to 0.5"
        )
    return [kind.create(settings) for kind in kinds if budget or not kind.costly]


def signals_of(
    scorers: Iterable[Scorer], articles: ArticleTable, left: Ints, right: Ints
) -> dict[str, Floats]:
    return {
        scorer.name: run_scorer(scorer, articles, left, right) if len(left) else np.empty(0)
        for scorer in scorers
    }


class PairScorer:
    """The scorer as a plain object."""

    def __init__(self, settings: Settings, model: ScoringModel | None = None) -> None:
        """`model` takes the place of the one in the settings, as while it is being fitted."""
        self._combination = model or selected_combination(settings)
        self._scorers = create_scorers(settings, self._combination.names)
        self._model = pb.GetModelResponse(
            refinable=any(scorer.costly for scorer in self._scorers),
            reads_neighbors=any(scorer.reads_neighbors for scorer in self._scorers),
            **(model or selected_model(settings)).model_dump(include={"events", "stories"}),
        )

    def model(self) -> pb.GetModelResponse:
        return self._model

    def score(self, pairs: Pairs, thorough: bool = False) -> Floats:
        def part(chosen: Ints) -> Floats:
            return self._combined(pairs.only(chosen), thorough)[1].scores

        # Signals take memory for each article and pair, so a large run is scored in parts.
        rows = np.arange(len(pairs.left))
        return np.concatenate(list(map(part, np.array_split(rows, len(rows) // _PAIRS + 1))))

    def explain(self, pairs: Pairs, thorough: bool) -> list[pb.PairScore]:
        signals, combined = self._combined(pairs, thorough)
        return [
            pb.PairScore(
                score=score,
                signals=[
                    pb.Signal(name=name, value=signals[name][pair], contribution=parts[pair])
                    for name, parts in combined.contributions.items()
                    if not isnan(signals[name][pair] + parts[pair])
                ],
            )
            for pair, score in enumerate(combined.scores)
        ]

    def _combined(self, pairs: Pairs, thorough: bool) -> tuple[Signals, Combined]:
        articles, left, right = ArticleTable(pairs.articles), pairs.left, pairs.right
        scorers = [scorer for scorer in self._scorers if thorough or not scorer.costly]
        signals = signals_of(scorers, articles, left, right)
        return signals, self._combination.combine(signals, articles.differ("language", left, right))
