"""ArticleFeatures messages as the arrays that scorers and algorithms work on."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from samestory.arrays import Bools, Floats, Ints
from samestory.cores import in_parallel
from samestory.errors import InvalidInput
from samestory.v1.features_pb2 import ArticleFeatures

TERM_SPACE = 2**22
SECONDS_PER_DAY = 86_400
# Rows are copied for each pair, and so many still fit into the processor's cache.
_PAIRS_AT_ONCE = 2048

M = TypeVar("M", Floats, csr_array)


class ArticleTable:
    """Row `i` of every array describes `features[i]`. Each array is built when first used."""

    def __init__(self, features: Sequence[ArticleFeatures]) -> None:
        self.features = features
        self._terms: dict[str, csr_array] = {}

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def embeddings(self) -> Floats:
        """(articles, dimensions); each row has length 1."""
        rows = [one.embedding for one in self.features]
        if len(set(map(len, rows))) != 1 or not rows[0]:
            raise InvalidInput("embeddings must all have the same size", field="embedding")
        return _floats(rows, "embedding").reshape(len(rows), -1)

    @cached_property
    def days(self) -> Floats:
        """Days from 1970 to publication; NaN if unknown."""
        seconds = [
            one.publish_time.seconds if one.HasField("publish_time") else np.nan
            for one in self.features
        ]
        return np.array(seconds, dtype=np.float64) / SECONDS_PER_DAY

    def differ(self, field: str, left: Ints, right: Ints) -> Bools:
        """For each pair of rows, whether a text field such as "language" differs."""
        seen: dict[str, int] = {}
        codes = [seen.setdefault(getattr(one, field), len(seen)) for one in self.features]
        return np.take(codes, left) != np.take(codes, right)

    def terms(self, name: str) -> csr_array:
        """(articles, TERM_SPACE) TF-IDF weights, not normalised. See ArticleFeatures.terms."""
        if name not in self._terms:
            self._terms[name] = self._read_terms(name)
        return self._terms[name]

    def unit_terms(self, name: str) -> csr_array:
        """As `terms`, with each row that has any scaled to length 1."""
        return unit_rows(self.terms(name))

    def matrix(self, name: str) -> Floats | csr_array:
        """Rows of length 1: the "embedding", or a term vector without its unused columns."""
        if name == "embedding":
            return self.embeddings
        if not any(name in one.terms for one in self.features):
            raise InvalidInput(f"articles have no term vector named {name!r}")
        return without_empty_columns(self.unit_terms(name))

    def _read_terms(self, name: str) -> csr_array:
        vectors = [one.terms[name] for one in self.features]
        indices, weights = [one.indices for one in vectors], [one.weights for one in vectors]
        sizes = list(map(len, weights))
        if sizes != list(map(len, indices)):
            raise InvalidInput(f"terms[{name}] needs one weight for each index", field="terms")
        values = _floats(weights, "terms")
        columns = np.frombuffer(b"".join(indices), dtype="<u4")
        if columns.size and (columns.max() >= TERM_SPACE or values.min() < 0):
            raise InvalidInput(f"terms[{name}] has an index or weight out of range", field="terms")
        offsets = (np.cumsum([0, *sizes]) // 4).astype(np.int32)
        return csr_array((values, columns.astype(np.int32), offsets), (len(self), TERM_SPACE))


def unit_rows(matrix: M) -> M:
    """A copy in which each row that is not empty has length 1."""
    if not isinstance(matrix, csr_array):
        return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
    rows: csr_array = matrix.copy()
    lengths = np.sqrt(rows.power(2).sum(axis=1))
    rows.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(rows.indptr))
    return rows


def without_empty_columns(rows: csr_array) -> csr_array:
    used, columns = np.unique(rows.indices, return_inverse=True)
    return csr_array((rows.data, columns, rows.indptr), (rows.shape[0], max(len(used), 1)))


def _floats(rows: Sequence[bytes], field: str) -> Floats:
    if not any(len(row) % 4 for row in rows):
        values = np.frombuffer(b"".join(rows), dtype="<f4").astype(np.float32)
        if (np.abs(values) < 1e6).all():
            return values
    raise InvalidInput(f"{field} must hold 32-bit floats between -1e6 and 1e6", field=field)


def row_products(matrix: Floats | csr_array, left: Ints, right: Ints) -> Floats:
    """The dot product of each pair of rows."""

    def products(start: int) -> Floats:
        part = slice(start, start + _PAIRS_AT_ONCE)
        return (matrix[left[part]] * matrix[right[part]]).sum(axis=1)

    parts = in_parallel(products, range(0, len(left), _PAIRS_AT_ONCE))
    return np.concatenate(parts) if parts else np.empty(0, np.float32)


def best_columns(scores: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the columns of its highest scores and those scores, highest first."""
    count = min(count, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, max(count - 1, 0), axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, 1), axis=1, kind="stable")
    columns = np.take_along_axis(columns, order, 1)
    return columns, np.take_along_axis(scores, columns, 1)
