"""Signals against two articles that look alike: another company, place, result or day."""

import re

import numpy as np
from scipy.sparse import vstack

from samestory.arrays import Floats, Ints
from samestory.features import ArticleTable, row_products
from samestory.plugins.scorer import Scorer
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_plugins.scorers.similarity import present

# Separate reports of one event seldom share more than this of the words in their openings.
_WORDED_ALIKE = 0.4
_RESULT = re.compile(r"\b\d{1,3}[-–:]\d{1,3}\b")
_OPENING_CHARS = 250


class Conflict(Scorer):
    """High if two openings are worded alike, yet each has names or figures that the other lacks.

    So it is with reports that were written from one template.
    """

    name = "conflict"
    reads_neighbors = False
    needs_one_language = True

    def score(self, articles: ArticleTable, left: Ints, right: Ints) -> Floats:
        lead, facts, words = (present(articles, kind) for kind in ("lead", "facts", "words"))
        lengths, counts = np.diff(lead.indptr), np.diff(facts.indptr)
        alike = 2 * row_products(lead, left, right) / np.maximum(lengths[left] + lengths[right], 1)
        # Few pairs are worded alike, and only those are worth a closer look.
        close, values = np.flatnonzero(alike > _WORDED_ALIKE), np.zeros(len(left), np.float32)
        both, one, other = vstack([facts, words], format="csr"), left[close], right[close]
        lacking = np.minimum(
            counts[one] - row_products(both, one, other + len(articles)),
            counts[other] - row_products(both, other, one + len(articles)),
        )
        values[close] = (alike[close] - _WORDED_ALIKE) / (1 - _WORDED_ALIKE) * (1 - 0.5**lacking)
        return values


class OtherOccasion(Scorer):
    """The share of names in common, if two openings tell of other figures and another weekday or
    result. So it is with the games of a series, or a daily draw."""

    name = "other-occasion"
    reads_neighbors = False
    needs_one_language = True

    def score(self, articles: ArticleTable, left: Ints, right: Ints) -> Floats:
        numbers, facts = present(articles, "numbers"), present(articles, "facts")
        counted, counts = np.diff(numbers.indptr) > 0, np.diff(facts.indptr)
        pairs = np.flatnonzero(counted[left] & counted[right])
        pairs = pairs[row_products(numbers, left[pairs], right[pairs]) == 0]
        one, other, days = left[pairs], right[pairs], present(articles, "days")
        dated, results = np.diff(days.indptr) > 0, np.zeros(len(articles), bool)
        for row in np.union1d(one, other):
            results[row] = _gives_result(articles.features[row])
        other_day = dated[one] & dated[other] & (row_products(days, one, other) == 0)
        shared = 2 * row_products(facts, one, other) / np.maximum(counts[one] + counts[other], 1)
        values = np.zeros(len(left), np.float32)
        values[pairs] = shared * (other_day | (results[one] & results[other]))
        return values


def _gives_result(article: ArticleFeatures) -> bool:
    return bool(_RESULT.search(f"{article.title} {article.lead[:_OPENING_CHARS]}"))


SCORERS: list[type[Scorer]] = [Conflict, OtherOccasion]
