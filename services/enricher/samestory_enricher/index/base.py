"""What the enricher needs of an index."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from scipy.sparse import csr_array

from samestory.arrays import Floats
from samestory_enricher.record import UNDATED, Record

Span = tuple[int, int]
"""An inclusive range of seconds."""
Vectors: TypeAlias = Floats | csr_array
"""A row for each article: its embedding, or the weights of its words."""

DENSE, SPARSE = "dense", "sparse"
# Qdrant's settings for both engines. With a longer list while building, recall hardly rises.
GRAPH = {"m": 16, "ef_construct": 64, "full_scan_threshold": 1000}
# Above this many points in the window, reading the query's terms beats scoring every point.
SPARSE_SCAN = 100


@dataclass(frozen=True)
class Points:
    keys: list[str]
    records: Sequence[Record]
    words: csr_array
    """A row for each record: the weights by which it is found."""


class Hits(NamedTuple):
    """The best points and their dot products, best first."""

    keys: list[str]
    scores: list[float]


def point_key(article_id: str) -> str:
    """Qdrant's ids are numbers or UUIDs, and ours are any text."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, article_id))


def sparse_rows(matrix: csr_array) -> Iterator[tuple[list[int], list[float]]]:
    for part in map(slice, matrix.indptr, matrix.indptr[1:]):
        yield matrix.indices[part].tolist(), matrix.data[part].tolist()


def time_ranges(span: Span | None) -> tuple[Span, ...]:
    """A point's `time` must lie in one of these, if there are any."""
    return (span, (UNDATED, UNDATED)) if span else ()


class Backend(ABC):
    @abstractmethod
    def upsert(self, points: Points) -> None: ...

    @abstractmethod
    def delete(self, keys: Sequence[str]) -> None: ...

    @abstractmethod
    def retrieve(self, keys: Sequence[str]) -> list[Record]:
        """The records of those of the distinct keys that exist, in any order."""

    @abstractmethod
    def scroll(self, count: int) -> Iterator[list[Record]]:
        """All records in the order of their keys, in pages of `count`."""

    @abstractmethod
    def search(self, vectors: Vectors, spans: Sequence[Span | None], count: int) -> list[Hits]:
        """For each vector, the best of the points that are in its span or have no date."""

    @abstractmethod
    def count(self, exact: bool) -> int: ...

    @abstractmethod
    def close(self) -> None: ...
