"""StatusService."""

from grpc import ServicerContext
from sqlalchemy import func, select

from samestory.v1 import status_pb2 as pb
from samestory.v1.status_pb2_grpc import StatusServiceServicer
from samestory_clusterer.flow.summarizing import SummaryWorker
from samestory_clusterer.flow.writer import Writer
from samestory_clusterer.store.claims import crew
from samestory_clusterer.store.database import Database, read_state
from samestory_clusterer.store.events import newest_time
from samestory_clusterer.store.schema import articles, events, polled_outlets


class StatusServicer(StatusServiceServicer):
    def __init__(self, database: Database, writer: Writer, summaries: SummaryWorker | None) -> None:
        self._summaries = summaries
        self._database = database
        self._writer = writer

    def GetStatus(
        self, request: pb.GetStatusRequest, context: ServicerContext
    ) -> pb.GetStatusResponse:
        return self._status()

    def check_health(self) -> None:
        with self._database.read() as connection:
            read_state(connection)

    def gauges(self) -> dict[str, tuple[float, str]]:
        status = self._status()
        return {
            "articles": (status.article_count, "Articles in the store."),
            "events": (status.event_count, "Events that exist now."),
            "pending_articles": (status.backlog.pending_count, "Articles in the queue."),
            "failed_articles": (status.backlog.failed_count, "Articles that were set aside."),
            "held_up": (bool(status.backlog.problem), "1 while a problem holds clustering up."),
            "workers": (status.worker_count, "Clusterers that work off the queue."),
            "writer": (status.writer, "1 if this clusterer is the elected writer."),
        }

    def _status(self) -> pb.GetStatusResponse:
        with self._database.read() as connection:
            state = read_state(connection)
            status = pb.GetStatusResponse(
                article_count=connection.scalar(select(func.count()).select_from(articles)) or 0,
                event_count=connection.scalar(select(func.count()).select_from(events)) or 0,
                backlog=self._writer.backlog(connection),
                writer=self._writer.lease is not None,
                worker_count=crew(connection),
                database=connection.dialect.name,
                space=state.space,
                poll_error=state.poll_error,
            )
            if self._summaries:
                due = select(func.count()).where(events.c.tries > 0)
                status.unsummarized_count = connection.scalar(due) or 0
                status.summary_problem = self._summaries.problem
            if (newest := newest_time(connection)) is not None:
                status.newest_time.seconds = newest
            polled = select(polled_outlets).order_by(polled_outlets.c.outlet).limit(1000)
            for row in connection.execute(polled):
                status.outlets.add(
                    outlet=row.outlet,
                    poll_time={"seconds": row.polled},
                    success_time={"seconds": row.succeeded} if row.succeeded else None,
                    article_count=row.article_count,
                    error=row.error,
                )
        return status
