"""IngestService."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
from grpc import ServicerContext
from sqlalchemy import Connection, select

from samestory.errors import NotFound, OutOfRange, Overloaded, Unavailable
from samestory.limits import MAX_ID_BYTES, batched, check_count, check_range
from samestory.rpc.paging import Page
from samestory.v1 import ingest_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory.v1.ingest_pb2_grpc import IngestServiceServicer
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory_clusterer.api.filtering import article_conditions
from samestory_clusterer.flow.intake import Intake
from samestory_clusterer.flow.upkeep import queue_for_index
from samestory_clusterer.flow.writer import Writer
from samestory_clusterer.store import queue, schema, takedowns
from samestory_clusterer.store.articles import (
    lock,
    numbers_of,
    read_articles,
    require_members,
)
from samestory_clusterer.store.database import Database, among, storable
from samestory_clusterer.store.names import entities_of
from samestory_clusterer.store.schema import articles, stories, story_events

MAX_BATCH = 1000
_SENDER_CHARS = 100
_RETRIED = queue.Route(queue.WAITING, "retry")

_originals = articles.alias("originals")
_STORED = select(
    *articles.c["number", "id", "numeric_id", "event_id", "revision", "language"],
    _originals.c.id.label("original_id"),
    story_events.c.story_id,
    stories.c.title,
).select_from(
    articles.outerjoin(_originals, _originals.c.number == articles.c.original)
    .outerjoin(story_events, story_events.c.event_id == articles.c.event_id)
    .outerjoin(stories, stories.c.id == story_events.c.story_id)
)


class IngestServicer(IngestServiceServicer):
    def __init__(
        self,
        database: Database,
        intake: Intake,
        writer: Writer,
        linker: LinkerServiceStub,
        draining: threading.Event,
    ) -> None:
        self._database = database
        self._intake = intake
        self._writer = writer
        self._linker = linker
        self._draining = draining

    def IngestArticles(
        self, request: pb.IngestArticlesRequest, context: ServicerContext
    ) -> pb.IngestArticlesResponse:
        check_count(request.articles, MAX_BATCH, "articles")
        check_range(len(request.sender), 0, _SENDER_CHARS, "sender")
        # The prefixes keep a client from passing for the store's own senders.
        sender = f"name:{request.sender}" if request.sender else f"peer:{context.peer()}"
        return self._intake.accept(
            request.articles, request.more_follows, request.replace, storable(sender, 200)
        )

    def StreamArticles(
        self, request_iterator: Iterator[pb.StreamArticlesRequest], context: ServicerContext
    ) -> Iterator[pb.StreamArticlesResponse]:
        for request in request_iterator:
            while context.is_active():
                try:
                    batch = self.IngestArticles(request.batch, context)
                except Overloaded as error:
                    if error.reason != "QUEUE_FULL":
                        raise
                    pause(self._draining, 0.5)
                else:
                    yield pb.StreamArticlesResponse(batch=batch)
                    break

    def AwaitReceipt(
        self, request: pb.AwaitReceiptRequest, context: ServicerContext
    ) -> Iterator[pb.AwaitReceiptResponse]:
        with self._database.read() as connection:
            last = queue.last_receipt(connection)
        if not 0 <= request.receipt <= last:
            raise OutOfRange(f"this store gave no receipt {request.receipt}", field="receipt")
        while context.is_active():
            commits = self._database.commits
            with self._database.read() as connection:
                backlog = self._writer.backlog(
                    connection, request.receipt or last, request.skip_backlog
                )
            yield pb.AwaitReceiptResponse(backlog=backlog)
            if not backlog.pending_count:
                return
            # Counting reads the whole queue, so a long one is counted less often.
            pause(
                self._draining,
                min((backlog.pending_count + 4 * backlog.unlinked_count) / 50_000, 2),
            )
            self._database.wait(commits)

    def GetArticle(
        self, request: pb.GetArticleRequest, context: ServicerContext
    ) -> pb.GetArticleResponse:
        with self._database.read() as connection:
            [member] = require_members(connection, [request.article_id], "article_id")
            rows = connection.execute(_STORED.where(articles.c.number == member.number)).all()
            response = pb.GetArticleResponse(article=next(_stored(connection, rows, full=True)))
            response.entities.extend(entities_of(connection, [member.number])[member.number])
        return response

    def ListArticles(
        self, request: pb.ListArticlesRequest, context: ServicerContext
    ) -> pb.ListArticlesResponse:
        page = Page(request, 5000)
        query = _STORED.where(articles.c.number > (page.after or 0)).order_by(articles.c.number)
        with self._database.read() as connection:
            query = query.where(*article_conditions(connection, self._linker, request.filter))
            rows = connection.execute(query.limit(page.size + 1)).all()
            stored = _stored(connection, rows, request.full)
            found, token = page.cut(rows, stored, lambda row: row.number)
        return pb.ListArticlesResponse(articles=found, next_page_token=token)

    def DeleteArticles(
        self, request: pb.DeleteArticlesRequest, context: ServicerContext
    ) -> pb.DeleteArticlesResponse:
        check_count(request.article_ids, MAX_BATCH, "article_ids")
        with self._database.write() as connection:
            lock(connection, request.article_ids)
            numbers = numbers_of(connection, request.article_ids)
            known = numbers.keys() | takedowns.known(connection, request.article_ids)
            unknown = [id_ for id_ in request.article_ids if id_ not in known]
            if unknown and request.refuse_unknown:
                raise NotFound(
                    f"there is no article {unknown[0]!r}, so none was deleted",
                    reason="NO_SUCH_ARTICLE",
                    field="article_ids",
                )
            receipt = queue.enqueue(connection, numbers.values(), queue.DELETE)
            for batch in batched(numbers.values(), 50):
                takedowns.record(connection, read_articles(connection, batch).values(), receipt)
        return pb.DeleteArticlesResponse(
            receipt=receipt,
            article_count=len(numbers),
            unknown_ids=[id_[:MAX_ID_BYTES] for id_ in unknown],
        )

    def ListTakedowns(
        self, request: pb.ListTakedownsRequest, context: ServicerContext
    ) -> pb.ListTakedownsResponse:
        page, table = Page(request, 1000), schema.takedowns
        query = select(table).where(table.c.number > (page.after or 0)).order_by(table.c.number)
        with self._database.read() as connection:
            rows = connection.execute(query.limit(page.size + 1)).all()
        listed = (
            pb.Takedown(article_id=row.id, delete_time=Timestamp(seconds=row.time)) for row in rows
        )
        found, token = page.cut(rows, listed, lambda row: row.number)
        return pb.ListTakedownsResponse(takedowns=found, next_page_token=token)

    def LiftTakedowns(
        self, request: pb.LiftTakedownsRequest, context: ServicerContext
    ) -> pb.LiftTakedownsResponse:
        check_count(request.article_ids, MAX_BATCH, "article_ids")
        with self._database.write() as connection:
            takedowns.lift(connection, request.article_ids)
        return pb.LiftTakedownsResponse()

    def ListFailedArticles(
        self, request: pb.ListFailedArticlesRequest, context: ServicerContext
    ) -> pb.ListFailedArticlesResponse:
        page = Page(request, 1000)
        task = schema.queue.c
        query = (
            select(task.article, articles.c.id, articles.c.title, task.error, task.failed)
            .join_from(schema.queue, articles)
            .where(task.failed.is_not(None), task.article > (page.after or 0))
            .order_by(task.article)
        )
        with self._database.read() as connection:
            rows = connection.execute(query.limit(page.size + 1)).all()
        failed = (
            pb.FailedArticle(
                article_id=id_, title=title, error=error, fail_time=Timestamp(seconds=at)
            )
            for _, id_, title, error, at in rows
        )
        found, token = page.cut(rows, failed, lambda row: row.article)
        return pb.ListFailedArticlesResponse(articles=found, next_page_token=token)

    def RetryFailedArticles(
        self, request: pb.RetryFailedArticlesRequest, context: ServicerContext
    ) -> pb.RetryFailedArticlesResponse:
        check_count(request.article_ids, MAX_BATCH, "article_ids")
        query = (
            select(articles.c.number).join(schema.queue).where(schema.queue.c.failed.is_not(None))
        )
        if request.article_ids:
            query = query.where(among(articles.c.id, request.article_ids))
        with self._database.write() as connection:
            numbers = connection.scalars(query).all()
            queue.end_holds(connection)
            receipt = queue.enqueue(connection, numbers, queue.EVERYTHING, _RETRIED)
        return pb.RetryFailedArticlesResponse(receipt=receipt, article_count=len(numbers))

    def RebuildIndex(
        self, request: pb.RebuildIndexRequest, context: ServicerContext
    ) -> pb.RebuildIndexResponse:
        with self._database.write() as connection:
            return pb.RebuildIndexResponse(receipt=queue_for_index(connection))


def pause(draining: threading.Event, seconds: float) -> None:
    """Wait inside a stream. One that could go on for ever must not hold up a shutdown."""
    if draining.wait(seconds):
        raise Unavailable("the clusterer is shutting down; call again", reason="SHUTTING_DOWN")


def _stored(connection: Connection, rows: Sequence[Any], full: bool) -> Iterator[pb.StoredArticle]:
    """Read bodies only as they are asked for, since a page may end early."""
    for batch in batched(rows, 50):
        whole = read_articles(connection, (row.number for row in batch)) if full else {}
        for row in batch:
            yield pb.StoredArticle(
                article=whole.get(row.number) or Article(id=row.id, numeric_id=row.numeric_id),
                event_id=row.event_id,
                revision=row.revision,
                original_id=row.original_id,
                language=row.language,
                story_id=row.story_id,
                story_title=row.title,
            )
