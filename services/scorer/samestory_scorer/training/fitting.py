"""Fitting the scoring model to labelled corpora."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from samestory.arrays import Bools, Floats
from samestory.errors import InvalidInput
from samestory.plugins.scorer import Scorer
from samestory_scorer.combination import Curve, Logistic, ScoringModel, Signals, basis
from samestory_scorer.scoring import signals_of
from samestory_scorer.training.corpus import LabelledCorpus

# A corpus counts by its articles, not its pairs, which are far from independent; and only up to
# this many, so that one large corpus does not decide what all others are like.
_FULL_SAY_ARTICLES = 400
# Costly signals are computed for this many pairs an article.
_COSTLY_PAIRS = 1.0


@dataclass(frozen=True)
class Measured:
    """A corpus with the signals of its pairs."""

    corpus: LabelledCorpus
    signals: Signals

    @classmethod
    def of(cls, corpus: LabelledCorpus, scorers: Sequence[Scorer]) -> Self:
        return cls(corpus, signals_of(scorers, corpus.articles, corpus.left, corpus.right))

    def only(self, chosen: Bools | np.ndarray) -> Self:
        signals = {name: values[chosen] for name, values in self.signals.items()}
        return type(self)(self.corpus.only(chosen), signals)

    @property
    def across_languages(self) -> Bools:
        return self.corpus.articles.differ("language", self.corpus.left, self.corpus.right)

    def scores(self, model: ScoringModel) -> Floats:
        return model.combine(self.signals, self.across_languages).scores


def fit_model(
    measured: Sequence[Measured],
    scorers: Sequence[Scorer],
    on_progress: Callable[[], None],
) -> ScoringModel:
    """Fit the part for pairs, to corpora that are measured by all but the costly scorers."""
    cheap = [scorer for scorer in scorers if not scorer.costly]
    costly = [scorer for scorer in scorers if scorer.costly]
    model = fit_cheap(measured, cheap)
    if not costly:
        return model
    unsure = []
    for one in measured:
        unsure.append(with_costly(one, model, costly))
        on_progress()
    return fit_refinement(unsure, model, costly)


def fit_cheap(measured: Sequence[Measured], scorers: Sequence[Scorer]) -> ScoringModel:
    names = [scorer.name for scorer in scorers]
    portable = [scorer.name for scorer in scorers if not scorer.needs_one_language]
    return ScoringModel(
        within_language=_fit([one.only(~one.across_languages) for one in measured], names),
        across_languages=_fit(measured, portable or names),
    )


def with_costly(measured: Measured, model: ScoringModel, costly: Sequence[Scorer]) -> Measured:
    """The pairs of the kind that get costly signals in use, with those signals added."""
    some = measured.only(measured.corpus.unsure(measured.scores(model), _COSTLY_PAIRS))
    return Measured(some.corpus, {**some.signals, **Measured.of(some.corpus, costly).signals})


def fit_refinement(
    unsure: Sequence[Measured], model: ScoringModel, costly: Sequence[Scorer]
) -> ScoringModel:
    earlier = [logit(one.scores(model).clip(1e-6, 1 - 1e-6)) for one in unsure]
    refinement = _fit(unsure, [scorer.name for scorer in costly], np.concatenate(earlier))
    return model.model_copy(update={"refinement": refinement})


def _fit(measured: Sequence[Measured], names: list[str], earlier: Floats | None = None) -> Logistic:
    corpora = [one.corpus for one in measured]
    same = np.concatenate([one.same for one in corpora])
    if same.all() or not same.any():
        raise InvalidInput(
            "training needs similar articles in one language, of one event and of different ones"
        )
    weights = np.concatenate(
        [
            one.weight / (one.weight.sum() or 1) * min(len(one.articles), _FULL_SAY_ARTICLES)
            for one in corpora
        ]
    )
    values = np.concatenate(
        [np.stack([one.signals[name] for name in names], 1) for one in measured]
    )
    columns, means, scale = _standardised(basis(values), weights)
    inputs = columns.reshape(len(same), -1)
    if earlier is not None:
        inputs = np.c_[inputs, earlier]
    fitted = LogisticRegression(solver="newton-cholesky").fit(inputs, same, weights)
    slopes = fitted.coef_[0, : 3 * len(names)].reshape(-1, 3) / scale
    shifts = (slopes * means).sum(axis=1)
    slopes[:, 2] += shifts
    typical = np.average((basis(values) * slopes).sum(axis=2), axis=0, weights=weights)
    return Logistic(
        bias=round(fitted.intercept_[0] - shifts.sum(), 4),
        curves={
            name: Curve(weights=tuple(slope.round(4)), typical=round(usual, 4))
            for name, slope, usual in zip(names, slopes, typical, strict=True)
        },
        carried=0 if earlier is None else round(fitted.coef_[0, -1], 4),
    )


def _standardised(columns: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Scale (pairs, signals, 3) so that the penalty treats all alike; also the means and scales.

    A missing value starts out as its signal's mean, so the penalty pulls it towards "no news".
    """
    missing = columns[:, :, 2:]
    present = weights[:, None, None] * (1 - missing)
    total = np.maximum(present.sum(axis=0), 1e-12)
    means = (columns * present).sum(axis=0) / total
    centred = (columns - means) * (1 - missing)
    spread = np.sqrt((centred**2 * present).sum(axis=0) / total)
    scale = np.where(spread > 1e-6, spread, 1)
    centred[:, :, 2:] = missing
    return centred / scale, means, scale
