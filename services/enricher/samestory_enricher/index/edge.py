"""The index in a folder, through Qdrant Edge."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import qdrant_edge as edge
import structlog
from filelock import FileLock, Timeout

from samestory.errors import Misconfigured, Overloaded, first_line
from samestory.limits import batched
from samestory_enricher.index.base import (
    DENSE,
    SPARSE,
    Backend,
    Hits,
    Payload,
    Point,
    Search,
    Sparse,
)

# A flush shortens the log that a start after a crash replays; it takes a moment.
_CHANGES_PER_FLUSH = 5000
# Edge holds the interpreter while it searches, which stalls every other call in the process.
_SEARCHES_AT_ONCE = 12

log = structlog.get_logger()


class EdgeBackend(Backend):
    def __init__(self, folder: Path, dimensions: int) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder.parent / "lock", thread_local=False)
        try:
            self._lock.acquire(timeout=2)
        except Timeout:
            raise Misconfigured(
                f"another process is using the index in {folder.parent}; reach it with --server, "
                "or set enricher.qdrant_url to share an index",
                reason="INDEX_IN_USE",
            ) from None
        self._shard = _open(folder, dimensions)
        self._unflushed = 0

    def upsert(self, points: Sequence[Point]) -> None:
        converted = [
            edge.Point(one.key, {DENSE: one.dense, SPARSE: _sparse(one.sparse)}, one.payload)
            for one in points
        ]
        self._update(edge.UpdateOperation.upsert_points(converted), len(points))

    def delete(self, keys: Sequence[str]) -> None:
        self._update(edge.UpdateOperation.delete_points(list(keys)), len(keys))

    def _update(self, operation: edge.UpdateOperation, changes: int) -> None:
        try:
            self._shard.update(operation)
            self._unflushed += changes
            if self._unflushed >= _CHANGES_PER_FLUSH:
                self._shard.flush()
                self._unflushed = 0
        except Exception as error:  # Edge raises nothing more specific.
            raise Overloaded(
                f"cannot write to the vector index: {first_line(error)}",
                reason="INDEX_WRITE_FAILED",
            ) from error

    def retrieve(self, keys: Sequence[str]) -> list[Payload]:
        found = self._shard.retrieve(list(keys), with_payload=True, with_vector=False)
        return [record.payload or {} for record in found]

    def scroll(self, after: Any, count: int) -> tuple[list[Payload], Any]:
        page, following = self._shard.scroll(edge.ScrollRequest(after, count, with_payload=True))
        return [record.payload or {} for record in page], following

    def search(self, searches: Sequence[Search]) -> list[Hits]:
        batches = map(edge.QueryBatchRequest, batched(map(_query, searches), _SEARCHES_AT_ONCE))
        found = (hits for batch in batches for hits in self._shard.query_batch(batch))
        return [[(str(hit.id), hit.score) for hit in hits] for hits in found]

    def count(self) -> int:
        return self._shard.info().points_count

    def close(self) -> None:
        self._shard.close()
        self._lock.release()


def _open(folder: Path, dimensions: int) -> edge.EdgeShard:
    if folder.exists():
        try:
            return edge.EdgeShard.load(str(folder))
        except Exception as error:
            # The clusterer sees that the index is empty and fills it again from its store.
            log.warning("the vector index is damaged; starting anew", error=first_line(error))
            shutil.rmtree(folder)
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    config = edge.EdgeConfig(
        vectors={DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Dot)},
        sparse_vectors={SPARSE: edge.EdgeSparseVectorParams()},
    )
    shard = edge.EdgeShard.create(str(draft), config)
    shard.update(edge.UpdateOperation.create_field_index("time", edge.PayloadSchemaType.Integer))
    shard.close()
    draft.rename(folder)
    return edge.EdgeShard.load(str(folder))


def _sparse(vector: Sparse) -> edge.SparseVector:
    return edge.SparseVector(vector.indices, vector.values)


def _query(search: Search) -> edge.QueryRequest:
    vector = search.vector
    spans: list[Any] = [
        edge.FieldCondition("time", range=edge.RangeFloat(gte=start, lte=end))
        for start, end in search.spans
    ]
    return edge.QueryRequest(
        limit=search.count,
        query=edge.Query.Nearest(_sparse(vector), using=SPARSE)
        if isinstance(vector, Sparse)
        else edge.Query.Nearest(vector, using=DENSE),
        filter=edge.Filter(should=spans) if spans else None,
        with_payload=False,
    )
