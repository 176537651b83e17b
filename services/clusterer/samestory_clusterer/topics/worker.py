"""The thread that works off queued runs, in the clusterer that is the writer."""

import threading
import time
from contextlib import suppress
from functools import partial

import structlog
from sqlalchemy import select

from samestory.errors import NotFound, SamestoryError
from samestory.limits import batched
from samestory.settings import Settings
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.topics_pb2 import TopicRun
from samestory_clusterer.flow.round import Stopping
from samestory_clusterer.flow.writer import Writer
from samestory_clusterer.store import schema
from samestory_clusterer.store.database import POLL_SECONDS, Database, among
from samestory_clusterer.store.election import Lease
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.topic_names import forget_unsaid
from samestory_clusterer.topics import runs
from samestory_clusterer.topics.collection import Collection, read_collection
from samestory_clusterer.topics.headings import match_headings
from samestory_clusterer.topics.organizing import READING, SAVING, STAGES, Organized, organize

# Ingest waits for no more than one such batch.
_ROWS_PER_COMMIT = 2000
_REPORT_SECONDS = 0.5
_READ_ATTEMPTS = 4

log = structlog.get_logger()


class TopicWorker:
    def __init__(
        self,
        database: Database,
        writer: Writer,
        enricher: EnricherServiceStub,
        settings: Settings,
        stopping: threading.Event,
    ) -> None:
        self._database = database
        self._writer = writer
        self._enricher = enricher
        self._settings = settings
        self._stopping = stopping
        self._reported = 0.0

    def run(self) -> None:
        while not self._stopping.is_set():
            # The writer reports trouble with the store, and the run waits there meanwhile.
            with suppress(SamestoryError):
                if lease := self._writer.lease:
                    self._take_next(lease)
            self._stopping.wait(POLL_SECONDS)

    def _take_next(self, lease: Lease) -> None:
        with lease.read() as connection:
            unfinished = schema.topic_runs.c.state.in_((runs.QUEUED, runs.RUNNING))
            waiting = runs.read_runs(connection, unfinished)
        if not waiting:
            return
        run = waiting[-1]
        try:
            # It is not tried again, because it may be what brought the server down.
            if run.state == runs.RUNNING:
                raise SamestoryError("the server failed during the run; start another")
            run.state = runs.RUNNING
            self._compute(lease, run)
            run.state, run.progress = runs.SUCCEEDED, 1
        except Stopping:
            run.state, run.progress = runs.QUEUED, 0
        except SamestoryError as error:
            run.state, run.error = runs.FAILED, str(error)
        except Exception:
            log.exception("finding topics failed")
            run.state, run.error = runs.FAILED, "internal error; see the clusterer's log"
        run.stage = ""
        if run.state != runs.QUEUED:
            run.finish_time.seconds = int(time.time())
        with lease.write() as connection:
            runs.save_run(connection, run)
            if run.state != runs.SUCCEEDED:
                runs.clear_results(connection, run.id)
            runs.delete_old_runs(connection)

    def _compute(self, lease: Lease, run: TopicRun) -> None:
        report = partial(self._report, lease, run)
        collection = self._read(lease, run)
        headings = match_headings(collection, self._enricher)
        result = organize(collection, headings, run, self._settings, report)
        report(SAVING, 0)
        self._save(lease, run, collection, result)

    def _read(self, lease: Lease, run: TopicRun) -> Collection:
        report = partial(self._report, lease, run, READING)
        read = partial(read_collection, self._database, self._enricher, run.query, report)
        report(0)
        for attempt in range(1, _READ_ATTEMPTS):
            with suppress(NotFound):  # An article is being deleted, or the index filled again.
                return read()
            self._stopping.wait(attempt)
        return read()

    def _report(self, lease: Lease, run: TopicRun, stage: int, share: float) -> None:
        """Store the progress. Raises Stopping if the service stops or the run was deleted."""
        if self._stopping.is_set():
            raise Stopping
        if run.stage != STAGES[stage] or time.monotonic() - self._reported > _REPORT_SECONDS:
            run.stage, run.progress = STAGES[stage], (stage + share) / len(STAGES)
            self._reported = time.monotonic()
            with lease.write() as connection:
                if not runs.save_run(connection, run):
                    raise Stopping

    def _save(self, lease: Lease, run: TopicRun, collection: Collection, result: Organized) -> None:
        placed = zip(
            collection.members, result.topic_ids.tolist(), result.points.tolist(), strict=True
        )
        rows = [
            (run.id, member.number, position, topic_id, *point)
            for position, (member, topic_id, point) in enumerate(placed)
        ]
        number = schema.articles.c.number
        topics = [(run.id, topic.id, topic.SerializeToString()) for topic in result.topics]
        for batch in batched(sorted(rows), _ROWS_PER_COMMIT):
            with lease.write() as connection:
                if not runs.save_run(connection, run):
                    raise Stopping
                # Some may have been deleted since they were read.
                stored = select(number).where(among(number, (row[1] for row in batch)))
                kept = set(connection.scalars(stored))
                insert_rows(connection, schema.topic_articles, [r for r in batch if r[1] in kept])
                insert_rows(connection, schema.topics, topics)
                if len(kept) < len(batch):
                    forget_unsaid(connection, run.id)
            topics = []
