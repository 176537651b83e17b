"""EventService."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from grpc import ServicerContext

from samestory.errors import NotFound, Unavailable
from samestory.v1 import events_pb2 as pb
from samestory.v1.event_pb2 import Event
from samestory.v1.events_pb2_grpc import EventServiceServicer
from samestory_clusterer.api import explaining, listing, matching, search
from samestory_clusterer.api.watching import EventWatcher, Watching, lineage
from samestory_clusterer.coverage.silence import event_coverage
from samestory_clusterer.events.lineage import EVENT
from samestory_clusterer.peers import Peers
from samestory_clusterer.store import events
from samestory_clusterer.store.database import Database
from samestory_clusterer.store.fields import add_totals, field_names

# Counting facets reads every article, and pages ask for them on each view.
_FACETS_CACHED_ABOVE = 5000
_FACETS_SECONDS = 60


@contextmanager
def _needing_the_index() -> Iterator[None]:
    """An article that is stored but not indexed is only waiting for the index to be filled."""
    try:
        yield
    except NotFound as error:
        if error.reason != "ARTICLE_NOT_INDEXED":
            raise
        raise Unavailable("the index is being filled; try later", reason="INDEX_FILLING") from None


class EventServicer(EventServiceServicer):
    def __init__(self, database: Database, peers: Peers, watching: Watching) -> None:
        self._database = database
        self._peers = peers
        self._watching = watching
        self._facets = pb.ListFacetsResponse()
        self._facets_expire = 0.0

    def _event(self, event_id: str, total_fields: Sequence[str] = ()) -> Event:
        with self._database.read() as connection:
            event = events.require_event(connection, event_id)
            add_totals(connection, [event], total_fields)
        return event

    def GetEvent(
        self, request: pb.GetEventRequest, context: ServicerContext
    ) -> pb.GetEventResponse:
        return pb.GetEventResponse(event=self._event(request.event_id, request.total_fields))

    def ListEvents(
        self, request: pb.ListEventsRequest, context: ServicerContext
    ) -> pb.ListEventsResponse:
        with self._database.read() as connection:
            return listing.list_events(connection, self._peers.linker, request)

    def ListFacets(
        self, request: pb.ListFacetsRequest, context: ServicerContext
    ) -> pb.ListFacetsResponse:
        with self._database.read() as connection:
            response = pb.ListFacetsResponse(fields=field_names(connection))
        if request.only_fields:
            return response
        if time.monotonic() >= self._facets_expire:
            with self._database.read() as connection:
                self._facets = listing.facets(connection)
            if sum(tally.count for tally in self._facets.languages) > _FACETS_CACHED_ABOVE:
                self._facets_expire = time.monotonic() + _FACETS_SECONDS
        response.MergeFrom(self._facets)
        return response

    @_needing_the_index()
    def SearchEvents(
        self, request: pb.SearchEventsRequest, context: ServicerContext
    ) -> pb.SearchEventsResponse:
        return search.search_events(self._database, self._peers, request)

    @_needing_the_index()
    def FindArticles(
        self, request: pb.FindArticlesRequest, context: ServicerContext
    ) -> pb.FindArticlesResponse:
        return search.find_articles(self._database, self._peers, request)

    def MatchArticle(
        self, request: pb.MatchArticleRequest, context: ServicerContext
    ) -> pb.MatchArticleResponse:
        return matching.match(self._database, self._peers, request.article)

    @_needing_the_index()
    def ListEventArticles(
        self, request: pb.ListEventArticlesRequest, context: ServicerContext
    ) -> pb.ListEventArticlesResponse:
        return explaining.list_reports(self._database, self._peers.finder, request)

    def GetCoverage(
        self, request: pb.GetCoverageRequest, context: ServicerContext
    ) -> pb.GetCoverageResponse:
        with self._database.read() as connection:
            event = events.require_event(connection, request.event_id, names=False)
            return event_coverage(connection, event)

    def ListRelatedEvents(
        self, request: pb.ListRelatedEventsRequest, context: ServicerContext
    ) -> pb.ListRelatedEventsResponse:
        with self._database.read() as connection:
            event = events.require_event(connection, request.event_id, names=False)
            return matching.related(connection, event)

    def GetLineage(
        self, request: pb.GetLineageRequest, context: ServicerContext
    ) -> pb.GetLineageResponse:
        with self._database.read() as connection:
            current, rows = lineage(connection, request.event_id, EVENT)
        return pb.GetLineageResponse(current_event_id=current, changes=map(events.to_change, rows))

    @_needing_the_index()
    def ExplainPair(
        self, request: pb.ExplainPairRequest, context: ServicerContext
    ) -> pb.ExplainPairResponse:
        return explaining.explain_pair(self._database, self._peers.finder, request)

    def WatchEvents(
        self, request: pb.WatchEventsRequest, context: ServicerContext
    ) -> Iterator[pb.WatchEventsResponse]:
        watcher = EventWatcher(self._peers.linker, request)
        for batch in self._watching.stream(watcher, context):
            yield pb.WatchEventsResponse(changes=batch, cursor=watcher.cursor)
