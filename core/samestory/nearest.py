"""The rows of a matrix that have the highest dot products with some others, and are near in time.

Among few rows the search is exact. Among many it draws up a shortlist, at a cost that hardly grows
with them, and scores only that. Either way the result follows from the rows and their order alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import ceil, sqrt
from typing import Any, Generic

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Bools, Floats, Ints
from samestory.features import M, best_columns

# Up to so many rows, comparing with all costs no more than a shortlist.
EXACT_ROWS = 6000
_QUERIES_AT_ONCE = 256
# Queries share a shortlist's filter if each may have this share of the rows that pass it.
_SHARED_ROWS = 0.9
# The next three trade recall for time. Cells of like vectors that a dense search visits:
_CELLS_VISITED = 40
# Occurrences of its terms that a sparse search reads, and how many rows it scores for each wanted.
_POSTINGS_READ = 4000
_SPARSE_SHORTLIST = 2.5
_TRAINED_PER_CELL = 32


class Rows(ABC, Generic[M]):
    def __init__(self, rows: M, spans: Floats) -> None:
        """`spans` is (rows, 2): each row's first and last time. NaN is near every time."""
        self._rows: M = rows
        self._first, self._last = np.ascontiguousarray(spans.T)

    def nearest(self, queries: M, spans: Floats, count: int) -> tuple[Ints, Floats]:
        """Two (queries, count) arrays: the best rows that reach into each span, and their scores.

        The highest come first. Where there are too few, the rest score minus infinity.
        """
        found = np.full((len(spans), count), -1)
        scores = np.full(found.shape, -np.inf, np.float32)
        order = np.argsort(spans[:, 0], kind="stable")
        for start in range(0, len(order), _QUERIES_AT_ONCE):
            for part, allowed in self._parts(order[start : start + _QUERIES_AT_ONCE], spans):
                if np.count_nonzero(allowed) <= EXACT_ROWS:
                    rows: Ints = np.flatnonzero(allowed)
                    products = self._products(queries[part], rows)
                else:
                    rows, products = self._shortlist(queries[part], count, allowed)
                products[(rows < 0) | self._far(rows, *spans[part].T[..., None])] = -np.inf
                columns, best = best_columns(products, count)
                rows = np.take_along_axis(np.broadcast_to(rows, products.shape), columns, 1)
                found[part, : best.shape[1]], scores[part, : best.shape[1]] = rows, best
        return found, scores

    def _parts(self, part: Ints, spans: Floats) -> Iterator[tuple[Ints, Bools]]:
        """Queries that can be answered together, with the rows that any of them may have."""
        (starts, ends), every = spans[part].T, slice(None)
        allowed = ~self._far(every, starts.min(), ends.max())
        shared = ~self._far(every, np.fmax.reduce(starts), np.fmin.reduce(ends))
        count = np.count_nonzero(allowed)
        if count > max(EXACT_ROWS, np.count_nonzero(shared) / _SHARED_ROWS):
            for half in np.array_split(part, 2):
                yield from self._parts(half, spans)
        elif count:
            yield part, allowed

    def _far(self, rows: Ints | slice, start: Any, end: Any) -> Bools:
        return (self._first[rows] > end) | (self._last[rows] < start)

    @abstractmethod
    def _products(self, queries: M, rows: Ints) -> Floats: ...

    @abstractmethod
    def _shortlist(self, queries: M, count: int, allowed: Bools) -> tuple[Ints, Floats]:
        """For each query some rows in ascending order, padded with -1, and its exact products."""


class DenseRows(Rows[Floats]):
    def _products(self, queries: Floats, rows: Ints) -> Floats:
        return queries @ self._rows[rows].T

    def _shortlist(self, queries: Floats, count: int, allowed: Bools) -> tuple[Ints, Floats]:
        bits = np.packbits(allowed, bitorder="little")
        with _faiss() as faiss:
            chosen = faiss.IDSelectorBitmap(bits)
            cells = min(ceil(_CELLS_VISITED / allowed.mean()), self._index.nlist)
            options = faiss.SearchParametersIVF(sel=chosen, nprobe=cells)
            _, found = self._index.search(queries, ceil(count / _SHARED_ROWS), params=options)
        found.sort()
        return found, np.array(list(map(self._products, queries, found)))

    @cached_property
    def _index(self) -> Any:
        """Faiss's inverted file, with a byte for each dimension."""
        count, dimensions = self._rows.shape
        cells = ceil(1.5 * sqrt(count))
        with _faiss() as faiss:
            index = faiss.index_factory(dimensions, f"IVF{cells},SQ8", faiss.METRIC_INNER_PRODUCT)
            index.cp.niter, index.cp.min_points_per_centroid = 5, 1
            index.train(self._rows[:: max(count // (cells * _TRAINED_PER_CELL), 1)])
            index.add(self._rows)
        return index


@contextmanager
def _faiss() -> Iterator[Any]:
    """On one thread: OpenMP's others spin while they wait, and hang a forked child."""
    import faiss

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(threads)


class SparseRows(Rows[csr_array]):
    """Rows of positive weights. One that shares no term with a query is not found."""

    def __init__(self, rows: csr_array, spans: Floats) -> None:
        self._terms = np.unique(np.r_[rows.indices, rows.shape[1]])
        super().__init__(self._narrowed(rows), spans)

    def nearest(self, queries: csr_array, spans: Floats, count: int) -> tuple[Ints, Floats]:
        found, scores = super().nearest(self._narrowed(queries), spans, count)
        scores[scores <= 0] = -np.inf
        return found, scores

    def _narrowed(self, rows: csr_array) -> csr_array:
        """With a column for each term that some row has. All others share the last."""
        columns = self._terms.searchsorted(rows.indices).astype(np.int32)
        columns[self._terms[columns] != rows.indices] = len(self._terms) - 1
        parts = rows.data.copy(), columns, rows.indptr.astype(np.int32)
        narrowed = csr_array(parts, (rows.shape[0], len(self._terms)))
        narrowed.sum_duplicates()
        return narrowed

    def _products(self, queries: csr_array, rows: Ints) -> Floats:
        return np.ascontiguousarray((self._rows[rows] @ queries.T).toarray().T)

    def _shortlist(self, queries: csr_array, count: int, allowed: Bools) -> tuple[Ints, Floats]:
        count, partial = ceil(_SPARSE_SHORTLIST * count), self._partial(queries, allowed)
        found = np.full((queries.shape[0], count), -1)
        for query, part in enumerate(map(slice, partial.indptr, partial.indptr[1:])):
            rows = partial.indices[part]
            if len(rows) > count:
                rows = rows[np.argpartition(partial.data[part], -count)[-count:]]
            found[query, : len(rows)] = rows
        found.sort()
        own, place = np.nonzero(found >= 0)
        products = np.zeros(found.shape, np.float32)
        products[own, place] = (queries[own] * self._rows[found[own, place]]).sum(axis=1)
        return found, products

    def _partial(self, queries: csr_array, allowed: Bools) -> csr_array:
        """Products over those terms of each query that weigh most for their number of rows."""
        costs = np.diff(self._postings.indptr)[queries.indices] * allowed.mean()
        own = queries.tocoo().row
        order = np.lexsort((costs / np.maximum(queries.data, 1e-9), own))
        spent = np.r_[0, costs[order].cumsum()]
        kept = order[spent[:-1] - spent[queries.indptr[own]] < _POSTINGS_READ]
        used, terms = np.unique(queries.indices[kept], return_inverse=True)
        telling = csr_array((queries.data[kept], (own[kept], terms)), (queries.shape[0], len(used)))
        postings = self._postings[used]
        postings.data *= allowed[postings.indices]
        postings.eliminate_zeros()
        return telling @ postings

    @cached_property
    def _postings(self) -> csr_array:
        return self._rows.T.tocsr()
