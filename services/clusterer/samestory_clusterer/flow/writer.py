"""The thread that stands for election and, once it has won, looks after the store.

The elected clusterer also polls, fires alerts and finds topics. Clustering needs no election.
"""

import threading
import time

import structlog
from sqlalchemy import Connection, update

from samestory.settings import Settings
from samestory.v1.ingest_pb2 import Backlog
from samestory_clusterer.flow.retrying import Retrying
from samestory_clusterer.flow.upkeep import Upkeep
from samestory_clusterer.flow.worker import Worker
from samestory_clusterer.peers import Peers
from samestory_clusterer.store import queue, schema
from samestory_clusterer.store.database import POLL_SECONDS, Database
from samestory_clusterer.store.election import Lease, dismiss_dead, stand_for_election
from samestory_clusterer.store.takedowns import erase_traces

_ROLL_CALL_SECONDS = 1

log = structlog.get_logger()


class Writer(Retrying):
    def __init__(
        self, database: Database, peers: Peers, settings: Settings, stopping: threading.Event
    ) -> None:
        super().__init__(stopping)
        self._database, self._peers, self._settings = database, peers, settings
        self._next_roll_call = 0.0
        self.lease: Lease | None = None
        lanes = {"edits": queue.EDITS, "fresh": queue.FRESH, "bulk": queue.BULK}
        self.workers = {
            name: Worker(lane, database, peers, settings, stopping) for name, lane in lanes.items()
        }

    def backlog(self, connection: Connection, receipt: int = 0, skip_bulk: bool = False) -> Backlog:
        """Return the queue's counts, with a problem that this process could not write down."""
        backlog = queue.backlog(connection, receipt, skip_bulk)
        own = (one.problem for one in (*self.workers.values(), self))
        backlog.problem = next(filter(None, own), backlog.problem)
        return backlog

    def _take_seat(self) -> None:
        try:
            with stand_for_election(self._database) as self.lease:
                if self.lease:
                    log.info("elected as the writer")
                    self._upkeep = Upkeep(self.lease, self._peers, self._settings.clusterer)
                    self._serve()
        finally:
            self.lease = None

    def _step(self) -> None:
        if time.monotonic() >= self._next_roll_call:
            dismiss_dead(self._database)
            self._next_roll_call = time.monotonic() + _ROLL_CALL_SECONDS
        try:
            self._upkeep.run()
        finally:  # It needs no enricher, and must not wait for one.
            erase_traces(self._database)
        self._report("")
        self._stopping.wait(POLL_SECONDS)

    def _save_problem(self, problem: str) -> None:
        if self.lease:
            with self.lease.write() as connection:
                connection.execute(update(schema.state).values(problem=problem))
