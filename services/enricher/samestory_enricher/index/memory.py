"""The index as arrays in memory, for runs that keep nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from samestory.limits import batched
from samestory.nearest import DenseRows, SparseRows
from samestory_enricher.index.base import Backend, Hits, Points, Span, Vectors
from samestory_enricher.record import UNDATED, Record


@dataclass(frozen=True)
class _Arrays:
    keys: np.ndarray
    dense: DenseRows
    sparse: SparseRows


class MemoryBackend(Backend):
    """The first search after a change costs time for every point, so add all before searching."""

    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._added: list[Points] = []
        self._arrays: _Arrays | None = None

    def upsert(self, points: Points) -> None:
        self._records.update(zip(points.keys, points.records, strict=True))
        self._added.append(points)
        self._arrays = None

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            self._records.pop(key, None)
        self._arrays = None

    def retrieve(self, keys: Sequence[str]) -> list[Record]:
        return [self._records[key] for key in keys if key in self._records]

    def scroll(self, count: int) -> Iterator[list[Record]]:
        return map(self.retrieve, batched(sorted(self._records), count))

    def search(self, vectors: Vectors, spans: Sequence[Span | None], count: int) -> list[Hits]:
        if not self._records:
            return [Hits([], []) for _ in spans]
        arrays = self._arrays = self._arrays or self._arranged()
        bounds = np.array([span or (np.nan, np.nan) for span in spans], np.float64)
        if isinstance(vectors, csr_array):
            rows, scores = arrays.sparse.nearest(vectors, bounds, count)
        else:
            rows, scores = arrays.dense.nearest(vectors, bounds, count)
        sizes = np.isfinite(scores).sum(axis=1).tolist()
        lists = zip(arrays.keys[rows].tolist(), scores.tolist(), sizes, strict=True)
        return [Hits(keys[:size], values[:size]) for keys, values, size in lists]

    def _arranged(self) -> _Arrays:
        # Content breaks ties, so that neither ids nor the order of adding shape a result.
        def place(key: str) -> tuple[int, bytes, str]:
            record = self._records[key]
            return record.seconds, record.terms.rows.tobytes(), record.features.outlet

        keys = sorted(self._records, key=place)
        records = self.retrieve(keys)
        added = (key for points in self._added for key in points.keys)
        latest = {key: row for row, key in enumerate(added)}
        words = vstack([points.words for points in self._added], format="csr")
        times = np.array([[one.seconds] * 2 for one in records], np.float64)
        times[times == UNDATED] = np.nan
        return _Arrays(
            np.array(keys, object),
            DenseRows(np.array([one.embedding for one in records]), times),
            SparseRows(words[[latest[key] for key in keys]], times),
        )

    def count(self, exact: bool) -> int:
        return len(self._records)

    def close(self) -> None:
        self._records.clear()
        self._added.clear()
