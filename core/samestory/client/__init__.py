"""A small client of the clusterer. For anything else, use the stubs that it holds.

with Client("127.0.0.1:7410") as client:
    client.wait(client.ingest(articles).receipt)
    for event in client.events(limit=5):
        print(event.headline.title)
"""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Self

from samestory.client.ingesting import Ingested, await_receipt, send_articles
from samestory.client.replies import Found, changes, pages, short_name
from samestory.rpc.client import connect
from samestory.settings import Settings
from samestory.v1 import corrections_pb2, events_pb2, ingest_pb2, status_pb2, stories_pb2
from samestory.v1.article_pb2 import Article
from samestory.v1.corrections_pb2_grpc import CorrectionServiceStub
from samestory.v1.event_pb2 import Event
from samestory.v1.events_pb2 import EventChange, EventFilter, EventMatch, EventOrder
from samestory.v1.events_pb2_grpc import EventServiceStub
from samestory.v1.ingest_pb2 import Backlog, StoredArticle
from samestory.v1.ingest_pb2_grpc import IngestServiceStub
from samestory.v1.status_pb2_grpc import StatusServiceStub
from samestory.v1.stories_pb2 import Lead, Story, StoryChange, StoryMatch
from samestory.v1.stories_pb2_grpc import StoryServiceStub

__all__ = ["Client", "Found", "Ingested", "pages", "short_name"]


class Client:
    """Calls fail with the errors of `samestory.errors`."""

    def __init__(self, target: str | Settings = "127.0.0.1:7410") -> None:
        """`target` is an address, or settings that hold the address and any credentials."""
        if isinstance(target, str):
            target = Settings().changed("clusterer", address=target)
        self._sender = uuid.uuid4().hex
        self.channel = connect(target, "clusterer")
        self.ingest_service = IngestServiceStub(self.channel)
        self.event_service = EventServiceStub(self.channel)
        self.story_service = StoryServiceStub(self.channel)
        self.correction_service = CorrectionServiceStub(self.channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.channel.close()

    def ingest(
        self,
        articles: Iterable[Article],
        on_progress: Callable[[int], None] = lambda _: None,
        *,
        replace: bool = False,
    ) -> Ingested:
        """Store articles, to be clustered at once after the last. Waits while the queue is full.

        With `replace`, each takes the place of whatever article has its id, however different.
        """
        return send_articles(self.ingest_service, articles, self._sender, replace, on_progress)

    def wait(
        self,
        receipt: int = 0,
        on_progress: Callable[[Backlog], None] = lambda _: None,
        patience: float = 30,
        *,
        skip_backlog: bool = False,
    ) -> Backlog:
        """Wait until all up to a receipt is clustered or set aside; by default, all there is.

        With `skip_backlog`, large ingests before the receipt's own request are not waited for.
        Raises Unavailable once a problem has held the work up for `patience` seconds.
        """
        request = ingest_pb2.AwaitReceiptRequest(receipt=receipt, skip_backlog=skip_backlog)
        return await_receipt(self.ingest_service, request, patience, on_progress)

    def delete(self, article_ids: Iterable[str], *, missing_ok: bool = False) -> int:
        """Remove up to 1,000 articles everywhere and for good, and return how many there were.

        Unless `missing_ok`, an id that was never stored raises NotFound, and none is deleted.
        """
        request = ingest_pb2.DeleteArticlesRequest(
            article_ids=article_ids, refuse_unknown=not missing_ok
        )
        reply = self.ingest_service.DeleteArticles(request)
        self.wait(reply.receipt, skip_backlog=True)
        return reply.article_count

    def takedowns(self) -> Iterator[ingest_pb2.Takedown]:
        """Yield the ids of deleted articles, which are refused when they are sent again."""
        request = ingest_pb2.ListTakedownsRequest(page_size=1000)
        return pages(self.ingest_service.ListTakedowns, request, "takedowns")

    def allow(self, article_ids: Iterable[str]) -> None:
        """Let up to 1,000 deleted articles be sent again."""
        self.ingest_service.LiftTakedowns(ingest_pb2.LiftTakedownsRequest(article_ids=article_ids))

    def articles(
        self, full: bool = False, where: EventFilter | None = None
    ) -> Iterator[StoredArticle]:
        """Yield every stored article's id and event; with `full`, the whole article."""
        request = ingest_pb2.ListArticlesRequest(page_size=5000, full=full, filter=where)
        return pages(self.ingest_service.ListArticles, request, "articles")

    def failed(self) -> Iterator[ingest_pb2.FailedArticle]:
        request = ingest_pb2.ListFailedArticlesRequest(page_size=1000)
        return pages(self.ingest_service.ListFailedArticles, request, "articles")

    def event(self, event_id: str, totals: Sequence[str] = ()) -> Event:
        """Return an event, or its successor if it was merged away."""
        request = events_pb2.GetEventRequest(event_id=event_id, total_fields=totals)
        return self.event_service.GetEvent(request).event

    def events(
        self,
        where: EventFilter | None = None,
        order: EventOrder.ValueType = events_pb2.EVENT_ORDER_IMPORTANCE,
        limit: int | None = None,
        totals: Sequence[str] = (),
    ) -> Iterator[Event]:
        """`totals` names numeric fields of the articles' metadata, to add up in `Event.totals`."""
        size = min(limit or 1000, 1000)
        request = events_pb2.ListEventsRequest(
            filter=where, order=order, page_size=size, total_fields=totals
        )
        return islice(pages(self.event_service.ListEvents, request, "events"), limit)

    def story(self, story_id: str) -> Story:
        """Return a story, or its successor. For its events, filter `events` by `story`."""
        return self.story_service.GetStory(stories_pb2.GetStoryRequest(story_id=story_id)).story

    def stories(
        self,
        where: EventFilter | None = None,
        order: EventOrder.ValueType = events_pb2.EVENT_ORDER_IMPORTANCE,
        limit: int | None = None,
    ) -> Iterator[Story]:
        """Yield the stories that have an event which passes the filter."""
        size = min(limit or 200, 200)
        request = stories_pb2.ListStoriesRequest(filter=where, order=order, page_size=size)
        return islice(pages(self.story_service.ListStories, request, "stories"), limit)

    def leads(
        self,
        where: EventFilter | None = None,
        order: EventOrder.ValueType = events_pb2.EVENT_ORDER_IMPORTANCE,
        limit: int | None = None,
        totals: Sequence[str] = (),
    ) -> Iterator[Lead]:
        """As `events`, but each story comes once, under the first of its events."""
        size = min(limit or 200, 200)
        request = stories_pb2.ListLeadsRequest(
            filter=where, order=order, page_size=size, total_fields=totals
        )
        return islice(pages(self.story_service.ListLeads, request, "leads"), limit)

    def find_stories(
        self, text: str, where: EventFilter | None = None, limit: int | None = None
    ) -> Found[StoryMatch]:
        size = min(limit or 100, 100)
        request = stories_pb2.SearchStoriesRequest(text=text, filter=where, page_size=size)
        return Found(self.story_service.SearchStories, request, limit)

    def reports(self, event_id: str, explain: bool = False) -> Iterator[events_pb2.Report]:
        """Yield an event's articles with their reprints folded."""
        request = events_pb2.ListEventArticlesRequest(event_id=event_id, explain=explain)
        return pages(self.event_service.ListEventArticles, request, "reports")

    def search(
        self, text: str, where: EventFilter | None = None, count: int = 10
    ) -> list[EventMatch]:
        """Return the best matches. `find_events` has them all."""
        return list(self.find_events(text, where, count or 10))

    def find_events(
        self,
        text: str,
        where: EventFilter | None = None,
        limit: int | None = None,
        order: EventOrder.ValueType = events_pb2.EVENT_ORDER_UNSPECIFIED,
        totals: Sequence[str] = (),
    ) -> Found[EventMatch]:
        """Search for events. By default the best match comes first."""
        request = events_pb2.SearchEventsRequest(
            text=text,
            filter=where,
            page_size=min(limit or 100, 100),
            order=order,
            total_fields=totals,
        )
        return Found(self.event_service.SearchEvents, request, limit)

    def find_articles(
        self,
        text: str = "",
        where: EventFilter | None = None,
        limit: int | None = None,
        *,
        newest_first: bool = False,
    ) -> Found[events_pb2.ArticleMatch]:
        """Search for articles, or with no text list those that pass the filter."""
        request = events_pb2.FindArticlesRequest(
            text=text, filter=where, page_size=min(limit or 200, 200), newest_first=newest_first
        )
        return Found(self.event_service.FindArticles, request, limit)

    def match(self, article: Article) -> events_pb2.MatchArticleResponse:
        """Find the event that an article would join, without storing it."""
        return self.event_service.MatchArticle(events_pb2.MatchArticleRequest(article=article))

    def explain(self, left_id: str, right_id: str) -> events_pb2.ExplainPairResponse:
        request = events_pb2.ExplainPairRequest(left_id=left_id, right_id=right_id)
        return self.event_service.ExplainPair(request)

    def watch(
        self,
        cursor: int = 0,
        follow: bool = True,
        where: EventFilter | None = None,
        totals: Sequence[str] = (),
    ) -> Iterator[EventChange]:
        """Yield the changes after a cursor. With `follow`, for ever: it resumes after outages."""
        request = events_pb2.WatchEventsRequest(
            cursor=cursor, stop_when_current=not follow, filter=where, total_fields=totals
        )
        return changes(self.event_service.WatchEvents, request)

    def watch_stories(
        self, cursor: int = 0, follow: bool = True, where: EventFilter | None = None
    ) -> Iterator[StoryChange]:
        request = stories_pb2.WatchStoriesRequest(
            cursor=cursor, stop_when_current=not follow, filter=where
        )
        return changes(self.story_service.WatchStories, request)

    def correct(
        self, kind: corrections_pb2.CorrectionKind.ValueType, ids: Iterable[str], note: str = ""
    ) -> corrections_pb2.Correction:
        """Make a correction and wait for it. `ids` are of events for a merge, else of articles."""
        request = corrections_pb2.CreateCorrectionRequest(kind=kind, note=note)
        merge = kind == corrections_pb2.CORRECTION_KIND_MERGE
        (request.event_ids if merge else request.article_ids).extend(ids)
        return self._corrected(request)

    def retitle(self, event_id: str, title: str, note: str = "") -> corrections_pb2.Correction:
        """Give an event a title of your own, and wait for it. `undo` takes it back."""
        request = corrections_pb2.CreateCorrectionRequest(
            kind=corrections_pb2.CORRECTION_KIND_RETITLE,
            event_ids=[event_id],
            title=title,
            note=note,
        )
        return self._corrected(request)

    def correct_stories(
        self,
        kind: corrections_pb2.CorrectionKind.ValueType,
        story_ids: Iterable[str] = (),
        event_ids: Iterable[str] = (),
        title: str = "",
        note: str = "",
    ) -> corrections_pb2.Correction:
        """Merge or rename stories, or move events into or out of one, and wait for it."""
        request = corrections_pb2.CreateCorrectionRequest(
            kind=kind, story_ids=story_ids, event_ids=event_ids, title=title, note=note
        )
        return self._corrected(request)

    def _corrected(
        self, request: corrections_pb2.CreateCorrectionRequest
    ) -> corrections_pb2.Correction:
        reply = self.correction_service.CreateCorrection(request)
        self.wait(reply.receipt, skip_backlog=True)
        return reply.correction

    def undo(self, correction_id: str) -> None:
        request = corrections_pb2.UndoCorrectionRequest(correction_id=correction_id)
        self.wait(self.correction_service.UndoCorrection(request).receipt, skip_backlog=True)

    def corrections(
        self, event_id: str = "", story_id: str = ""
    ) -> Iterator[corrections_pb2.Correction]:
        request = corrections_pb2.ListCorrectionsRequest(event_id=event_id, story_id=story_id)
        return pages(self.correction_service.ListCorrections, request, "corrections")

    def status(self) -> status_pb2.GetStatusResponse:
        return StatusServiceStub(self.channel).GetStatus(status_pb2.GetStatusRequest())
