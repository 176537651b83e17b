"""The list of events, one event, and why an article is in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from samestory.client import Client
from samestory.errors import NotFound, TimedOut, Unavailable
from samestory.v1 import events_pb2 as pb
from samestory.v1.corrections_pb2 import ListCorrectionsRequest
from samestory.v1.event_pb2 import Event
from samestory.v1.ingest_pb2 import GetArticleRequest
from samestory.v1.stories_pb2 import Lead, ListLeadsRequest, Story
from samestory_app.web.rendering import View
from samestory_app.web.selection import Selection
from samestory_app.web.views import stories

PAGE_SIZE = 30
_STORIES_FOUND = 3

T = TypeVar("T")


@dataclass(frozen=True)
class Results:
    """A page of events or of articles."""

    events: Sequence[Event] = ()
    matches: Mapping[str, pb.EventMatch] = field(default_factory=dict)
    """Why each event of a search was found."""
    leads: Mapping[str, Lead] = field(default_factory=dict)
    """Where each story is shown once, by the event that leads it."""
    stories: Sequence[Story] = ()
    """Those that a search found."""
    articles: Sequence[pb.ArticleMatch] = ()
    next_page_token: str = ""
    total: int | None = None
    cut: bool = False
    """Whether a report leaves further events out."""
    cursor: int | None = None
    """Set for a list that follows the store's changes."""


def find(client: Client, selection: Selection, page: str = "") -> Results:
    service = client.event_service
    asked: dict[str, Any] = {
        "filter": selection.filter(text=False),
        "page_size": PAGE_SIZE,
        "page_token": page,
    }
    if selection.show == "articles":
        newest = selection.order == "recent"
        found = service.FindArticles(
            pb.FindArticlesRequest(text=selection.q, newest_first=newest, **asked)
        )
        return Results(
            articles=found.matches, next_page_token=found.next_page_token, total=found.total_size
        )
    asked |= {"order": selection.sorting(), "total_fields": selection.total}
    flat = selection.flat or bool(selection.story)
    if selection.q:
        reply = service.SearchEvents(pb.SearchEventsRequest(text=selection.q, **asked))
        matches = {match.event.id: match for match in reply.matches}
        events = [match.event for match in reply.matches]
        # The stories of the best matches, which takes no second search.
        told = dict.fromkeys(one.story_id for one in events if one.story_id and not (flat or page))
        return Results(
            events,
            matches,
            stories=list(map(client.story, list(told)[:_STORIES_FOUND])),
            next_page_token=reply.next_page_token,
            total=reply.total_size,
        )
    if not flat:
        front = client.story_service.ListLeads(ListLeadsRequest(count_all=True, **asked))
        return Results(
            [lead.event for lead in front.leads],
            leads={lead.event.id: lead for lead in front.leads},
            next_page_token=front.next_page_token,
            total=front.total_size,
            cursor=front.cursor,
        )
    listed = service.ListEvents(pb.ListEventsRequest(count_all=True, **asked))
    return Results(
        listed.events,
        next_page_token=listed.next_page_token,
        total=listed.total_size,
        cursor=listed.cursor,
    )


def every_event(client: Client, selection: Selection) -> Iterable[Event]:
    where, order, totals = selection.filter(text=False), selection.sorting(), selection.total
    if selection.q:
        return (one.event for one in client.find_events(selection.q, where, None, order, totals))
    return client.events(where, order, None, totals)


def every_article(client: Client, selection: Selection) -> Iterable[pb.ArticleMatch]:
    where, newest = selection.filter(text=False), selection.order == "recent"
    return client.find_articles(selection.q, where, newest_first=newest)


def now(
    client: Client,
    selection: Selection,
    found: Results,
    page: str = "",
    headlines: Mapping[str, Sequence[str]] | None = None,
) -> View:
    """A report is searched by the `headlines` of its events, and has only their facets."""
    return View(
        "now",
        {
            "found": found,
            "selection": selection,
            "first_page": not page,
            "story": client.story(selection.story) if selection.story else None,
            "headlines": headlines or {},
            "status": client.status(),
            "facets": _facets(client) if headlines is None else _facets_of(found.events),
        },
    )


def refused(client: Client, view: str, typed: Selection, problem: Mapping[str, str]) -> View:
    values = {"view": view, "selection": typed, "problem": problem}
    return View("refused", values | {"facets": _facets(client), "status": client.status()})


def _facets(client: Client) -> pb.ListFacetsResponse:
    return client.event_service.ListFacets(pb.ListFacetsRequest())


def _facets_of(shown: Sequence[Event]) -> pb.ListFacetsResponse:
    facets = pb.ListFacetsResponse()
    for kind in ("outlets", "languages"):
        for name in sorted({tally.name for one in shown for tally in getattr(one, kind)}):
            getattr(facets, kind).add(name=name)
    return facets


def event(
    client: Client,
    shown: Event,
    page: str = "",
    moved: str = "",
    *,
    whole: bool = False,
    story: Story | None = None,
) -> View:
    """With `whole`, all articles and their signals; else a page, whose signals load on demand.

    `moved` is an article that an editor has just taken out of it. Its `story` is fetched unless it
    is given.
    """
    service = client.event_service
    reports: Sequence[pb.Report]
    if whole:
        explained = _if_reachable(lambda: list(client.reports(shown.id, explain=True)))
        reports, next_page = explained or list(client.reports(shown.id)), ""
    else:
        request = pb.ListEventArticlesRequest(event_id=shown.id, page_size=100, page_token=page)
        reply = service.ListEventArticles(request)
        reports, next_page = reply.reports, reply.next_page_token
    related = pb.ListRelatedEventsRequest(event_id=shown.id)
    corrections = ListCorrectionsRequest(event_id=shown.id)
    return View(
        "event",
        {
            "event": shown,
            "reports": reports,
            "next_page": next_page,
            "moved": _whereabouts(client, moved, shown) if moved else None,
            "coverage": service.GetCoverage(pb.GetCoverageRequest(event_id=shown.id)),
            "related": service.ListRelatedEvents(related),
            "story": story or (client.story(shown.story_id) if shown.story_id else None),
            "choices": [] if whole else stories.choices(client, shown.entities, shown.story_id),
            "corrections": client.correction_service.ListCorrections(corrections).corrections,
        },
    )


def _whereabouts(client: Client, article_id: str, left: Event) -> tuple[str, Event] | None:
    """An article's title and its event, unless it has been deleted or has come back since."""
    with suppress(NotFound):
        stored = client.ingest_service.GetArticle(GetArticleRequest(article_id=article_id)).article
        if stored.event_id not in ("", left.id):
            return stored.article.title, client.event(stored.event_id)
    return None


def why(client: Client, article_id: str, other_id: str) -> View:
    return View("why", {"why": client.explain(article_id, other_id)})


def _if_reachable(call: Callable[[], T]) -> T | None:
    """An event can be read while the enricher or the scorer is down."""
    try:
        return call()
    except (Unavailable, TimedOut):
        return None
