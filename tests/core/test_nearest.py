"""Nearest rows, against comparing every pair."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from samestory import nearest
from samestory.features import unit_rows
from samestory.nearest import DenseRows, SparseRows

SIZE, COUNT = 3000, 10


def made(kind):
    """Rows in groups of 15, over 30 days or undated."""
    chance, group = np.random.default_rng(0), np.arange(SIZE) // 15
    days = chance.uniform(0, 30, SIZE)
    days[::50] = np.nan
    if kind is DenseRows:
        rows = chance.normal(size=(200, 32))[group] + 0.6 * chance.normal(size=(SIZE, 32))
    else:
        own = 20 * group[:, None] + chance.integers(0, 20, (SIZE, 8))
        terms = np.c_[100 + own, chance.zipf(1.5, (SIZE, 8)) % 100].ravel()
        weights = chance.uniform(0.5, 1, len(terms)) * np.where(terms < 100, 0.2, 1)
        rows = csr_array((weights, (np.arange(SIZE).repeat(16), terms)))
    return unit_rows(rows.astype(np.float32)), np.c_[days, days + 0.5]


@pytest.mark.parametrize("kind", [DenseRows, SparseRows])
@pytest.mark.parametrize(("exact_rows", "recall"), [(SIZE, 0.9999), (500, 0.97)])
def test_the_best_rows_within_reach_are_found(kind, exact_rows, recall, monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_ROWS", exact_rows)
    monkeypatch.setattr(nearest, "_POSTINGS_READ", 600)
    rows, spans = made(kind)
    reach = spans + np.array([-10, 10])
    found, scores = kind(rows, spans).nearest(rows, reach, COUNT)

    truth = rows @ rows.T
    truth = truth.toarray() if kind is SparseRows else truth
    truth[(spans[:, 0] > reach[:, 1:]) | (spans[:, 1] < reach[:, :1])] = -9
    given = np.isfinite(scores)
    assert np.allclose(np.take_along_axis(truth, found, 1)[given], scores[given], atol=1e-5)
    assert (scores[:, :-1] >= scores[:, 1:]).all()
    assert scores[given].sum() > recall * np.sort(truth)[:, -COUNT:].clip(0).sum()
    assert (kind(rows, spans).nearest(rows, reach, COUNT)[0] == found).all()


def test_a_list_is_cut_short_where_nothing_matches():
    rows, spans = csr_array(np.eye(3, 5, dtype=np.float32)), np.zeros((3, 2))
    queries = csr_array(np.array([[1, 0, 0, 0, 1], [0, 0, 0, 1, 1], [0] * 5], np.float32))
    _, scores = SparseRows(rows, spans).nearest(queries, spans, 4)
    assert np.isfinite(scores).sum(axis=1).tolist() == [1, 0, 0]
    assert not np.isfinite(SparseRows(rows, spans).nearest(queries, spans + 1, 4)[1]).any()
