"""The index in a folder: vectors in Qdrant Edge, and records in a file beside them."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import qdrant_edge as edge
import structlog
from filelock import FileLock, Timeout
from scipy.sparse import csr_array

from samestory.disk import check_room
from samestory.errors import Misconfigured, Overloaded, SamestoryError, first_line
from samestory.limits import batched
from samestory_enricher.index.base import (
    DENSE,
    GRAPH,
    SPARSE,
    SPARSE_SCAN,
    Backend,
    Hits,
    Points,
    Span,
    Vectors,
    sparse_rows,
    time_ranges,
)
from samestory_enricher.index.records import RecordFile
from samestory_enricher.record import Record

# A flush shortens the log that a start after a crash replays; it takes a moment.
_CHANGES_PER_FLUSH = 5000
# Edge holds the interpreter while it searches, which stalls every other call in the process.
_SEARCHES_AT_ONCE = 32
# In the logs and in storage together. A long article takes about half of this.
_BYTES_PER_POINT = 64_000
# New points are searched exactly until there are so many, and then get a graph.
UNINDEXED_POINTS = 4000
# With fewer segments a search is quicker, and graphs are built anew more often. Edge holds the
# interpreter while it builds one, a second for 10,000 points, so none is large.
_SEGMENTS, _SEGMENT_POINTS = 3, 25_000
_RECORDS = "records.sqlite"

log = structlog.get_logger()


class EdgeBackend(Backend):
    def __init__(self, folder: Path, dimensions: int) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.parent / "lock", thread_local=False)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            raise Misconfigured(
                f"another process is using the index in {folder.parent}; reach it with --server, "
                "or set enricher.qdrant_url to share an index",
                reason="INDEX_IN_USE",
            ) from None
        self._folder, self._dimensions = folder, dimensions
        self._writing = threading.Lock()
        self._unflushed = 0
        self._changed, self._closing = threading.Event(), False
        with ExitStack() as stack:
            stack.callback(lock.release)
            _remove_other_spaces(folder)
            self._shard, self._records = _open(folder, dimensions, stack)
            self._drop_unfinished()
            self._parts = stack.pop_all()
        self._optimizer = threading.Thread(target=self._optimize, name="optimizer", daemon=True)
        self._optimizer.start()

    def _drop_unfinished(self) -> None:
        """A crash may leave records that have no point. The clusterer sends those again."""
        if self._records.count != self._shard.info().points_count:
            for keys in self._records.keys(1000):
                found = self._shard.retrieve(list(keys), with_payload=False, with_vector=False)
                self._records.replace(list(set(keys) - {str(one.id) for one in found}))

    def _optimize(self) -> None:
        """Build graphs, merge segments and clear out deleted vectors, apart from any one call."""
        while self._changed.wait():
            self._changed.clear()
            if self._closing:
                return
            try:
                points = min(self._records.count, _SEGMENT_POINTS)
                check_room(self._folder, points * (8 * self._dimensions + 2000))
                self._shard.optimize()
            except Exception as error:  # Searches only get slower, and the next change tries again.
                log.warning("cannot optimise the vector index", error=first_line(error))

    def upsert(self, points: Points) -> None:
        words = (edge.SparseVector(*row) for row in sparse_rows(points.words))
        converted = [
            edge.Point(key, {DENSE: one.embedding.tolist(), SPARSE: sparse}, {"time": one.seconds})
            for key, one, sparse in zip(points.keys, points.records, words, strict=True)
        ]
        with self._changing(len(converted), _BYTES_PER_POINT):
            self._records.replace(points.keys, points.records)
            self._shard.update(edge.UpdateOperation.upsert_points(converted))

    def delete(self, keys: Sequence[str]) -> None:
        """The records go at once, and the vectors when their segment is next built."""
        with self._changing(len(keys), _BYTES_PER_POINT // 4):
            self._shard.update(edge.UpdateOperation.delete_points(list(keys)))
            self._records.wipe(keys)

    @contextmanager
    def _changing(self, count: int, bytes_each: int) -> Iterator[None]:
        """Edge writes to sparse mapped files, where a full disk is a SIGBUS and not an error."""
        check_room(self._folder, count * bytes_each)
        with self._writing, _failing_plainly():
            yield
            self._unflushed += count
            if self._unflushed >= _CHANGES_PER_FLUSH:
                self._shard.flush()
                self._unflushed = 0
        self._changed.set()

    def retrieve(self, keys: Sequence[str]) -> list[Record]:
        return self._records.read(keys)

    def scroll(self, count: int) -> Iterator[list[Record]]:
        return map(self.retrieve, self._records.keys(count))

    def search(self, vectors: Vectors, spans: Sequence[Span | None], count: int) -> list[Hits]:
        if isinstance(vectors, csr_array):
            rows = sparse_rows(vectors)
            queries = [edge.Query.Nearest(edge.SparseVector(*row), using=SPARSE) for row in rows]
        else:
            queries = [edge.Query.Nearest(row, using=DENSE) for row in vectors.tolist()]
        filters = {span: _filter(span) for span in set(spans)}
        exact_scores = edge.SearchParams(quantization=edge.QuantizationSearchParams(rescore=True))
        requests = (
            edge.QueryRequest(
                count, query=query, filter=filters[span], with_payload=False, params=exact_scores
            )
            for query, span in zip(queries, spans, strict=True)
        )
        return [
            Hits([str(hit.id) for hit in hits], [hit.score for hit in hits])
            for batch in batched(requests, _SEARCHES_AT_ONCE)
            for hits in self._shard.query_batch(edge.QueryBatchRequest(batch))
        ]

    def count(self, exact: bool) -> int:
        return self._records.count

    def close(self) -> None:
        self._closing = True
        self._changed.set()
        self._optimizer.join()
        with self._writing:
            self._parts.close()


@contextmanager
def _failing_plainly() -> Iterator[None]:
    try:
        yield
    except SamestoryError:
        raise
    except Exception as error:  # Edge raises nothing more specific.
        raise Overloaded(
            f"cannot write to the vector index: {first_line(error)}", reason="INDEX_WRITE_FAILED"
        ) from error


def _remove_other_spaces(folder: Path) -> None:
    """An earlier model's index is filled anew anyway, and would keep what has been deleted."""
    for other in folder.parent.iterdir():
        if other != folder and (other / "segments").is_dir():
            shutil.rmtree(other)


def _open(folder: Path, dimensions: int, stack: ExitStack) -> tuple[edge.EdgeShard, RecordFile]:
    def load() -> tuple[edge.EdgeShard, RecordFile]:
        with ExitStack() as parts:
            shard = parts.enter_context(closing(edge.EdgeShard.load(str(folder))))
            records = parts.enter_context(closing(RecordFile(folder / _RECORDS)))
            stack.push(parts.pop_all())
        return shard, records

    check_room(folder.parent)  # Loading writes too, and must not take a full disk for damage.
    if folder.exists():
        try:
            return load()
        except Exception as error:
            # The clusterer sees that the index is empty and fills it again from its store.
            log.warning("the vector index is damaged; starting anew", error=first_line(error))
            shutil.rmtree(folder)
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    with closing(edge.EdgeShard.create(str(draft), _config(dimensions))) as shard:
        shard.update(
            edge.UpdateOperation.create_field_index("time", edge.PayloadSchemaType.Integer)
        )
    draft.rename(folder)
    return load()


def _config(dimensions: int) -> edge.EdgeConfig:
    def kilobytes(points: int) -> int:
        return max(points * 4 * dimensions // 1024, 1)

    return edge.EdgeConfig(
        vectors={DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Dot)},
        sparse_vectors={SPARSE: edge.EdgeSparseVectorParams(full_scan_threshold=SPARSE_SCAN)},
        hnsw_config=edge.HnswIndexConfig(
            GRAPH["m"], GRAPH["ef_construct"], GRAPH["full_scan_threshold"], max_indexing_threads=1
        ),
        quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8),
        optimizers=edge.EdgeOptimizersConfig(
            default_segment_number=_SEGMENTS,
            max_segment_size=kilobytes(_SEGMENT_POINTS),
            indexing_threshold=kilobytes(UNINDEXED_POINTS),
        ),
    )


def _filter(span: Span | None) -> edge.Filter | None:
    ranges: list[Any] = [
        edge.FieldCondition("time", range=edge.RangeFloat(gte=start, lte=end))
        for start, end in time_ranges(span)
    ]
    return edge.Filter(should=ranges) if ranges else None
