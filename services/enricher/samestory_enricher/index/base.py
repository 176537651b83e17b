"""What the enricher needs of Qdrant."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Payload = dict[str, Any]
Span = tuple[int, int]
"""An inclusive range of the payload's `time`."""
Hits = list[tuple[str, float]]
"""The keys and dot products of the best points, best first."""

DENSE, SPARSE = "dense", "sparse"


@dataclass(frozen=True)
class Sparse:
    indices: list[int]
    values: list[float]


@dataclass(frozen=True)
class Point:
    key: str
    dense: list[float]
    sparse: Sparse
    payload: Payload


@dataclass(frozen=True)
class Search:
    vector: list[float] | Sparse
    count: int
    spans: tuple[Span, ...]
    """A point must lie in one of these; if there are none, any point will do."""


def point_key(article_id: str) -> str:
    """Qdrant's ids are numbers or UUIDs, and ours are any text."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, article_id))


class Backend(ABC):
    @abstractmethod
    def upsert(self, points: Sequence[Point]) -> None: ...

    @abstractmethod
    def delete(self, keys: Sequence[str]) -> None: ...

    @abstractmethod
    def retrieve(self, keys: Sequence[str]) -> list[Payload]:
        """The payloads of the keys that exist, in any order."""

    @abstractmethod
    def scroll(self, after: Any, count: int) -> tuple[list[Payload], Any]:
        """A page of payloads in key order, and where the next starts or None."""

    @abstractmethod
    def search(self, searches: Sequence[Search]) -> list[Hits]: ...

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def close(self) -> None: ...
