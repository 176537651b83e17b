"""Choosing what a briefing says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from samestory.client import Client
from samestory.timelines import breaking_time
from samestory.v1.event_pb2 import Event, Headline
from samestory.v1.events_pb2 import EventFilter
from samestory.v1.stories_pb2 import Lead, Story
from samestory_app.commands.period import split_period

_DEVELOPMENTS = 4
_SOURCES = 5
# A story's weight is that of several events, so one that is led by a lesser event may overtake.
_CANDIDATES = 3
_WEIGHED_EVENTS = 10


@dataclass(frozen=True)
class Item:
    """A story, or an event that is in none. Only the events that pass the filter count."""

    event: Event
    """The most important one."""
    story: Story | None
    new: bool
    """Whether it began in the period."""
    developments: Sequence[Event]
    """The most important others that began in the period, oldest first."""
    sources: Sequence[Headline]
    event_count: int
    article_count: int
    outlet_count: int
    totals: dict[str, float]


@dataclass(frozen=True)
class Briefing:
    start: datetime | None
    end: datetime | None
    newest: datetime | None
    """The time of the store's newest article."""
    items: Sequence[Item]


def gather(client: Client, where: EventFilter, limit: int, totals: Sequence[str] = ()) -> Briefing:
    told = [
        (lead, _events(client, where, lead, totals))
        for lead in client.leads(where, limit=_CANDIDATES * limit, totals=totals)
    ]
    told.sort(key=lambda one: -sum(event.importance.score for event in one[1][:_WEIGHED_EVENTS]))
    narrowed = split_period(where)[1] is not None
    chosen = {one.article.id for one in client.articles(where=where)} if narrowed else set()
    status = client.status()
    return Briefing(
        where.start_time.ToDatetime(UTC) if where.HasField("start_time") else None,
        where.end_time.ToDatetime(UTC) if where.HasField("end_time") else None,
        status.newest_time.ToDatetime(UTC) if status.HasField("newest_time") else None,
        [_item(client, where, lead, events, chosen) for lead, events in told[:limit]],
    )


def _events(client: Client, where: EventFilter, lead: Lead, totals: Sequence[str]) -> list[Event]:
    if not lead.others:
        return [lead.event]
    inside = EventFilter()
    inside.CopyFrom(where)
    inside.story = lead.story.id
    return list(client.events(inside, totals=totals)) or [lead.event]


def _item(
    client: Client, where: EventFilter, lead: Lead, events: Sequence[Event], chosen: set[str]
) -> Item:
    def began(one: Event | Story) -> bool:
        return one.first_seen_time.seconds >= where.start_time.seconds

    since, story = where.HasField("start_time"), lead.story if lead.HasField("story") else None
    first, *others = events
    news = [one for one in others if not one.headline.comment and (began(one) or not since)]
    totals: Counter[str] = Counter()
    for event in events:
        totals.update(dict(event.totals))
    return Item(
        event=first,
        story=story,
        new=since and began(story or first),
        developments=sorted(news[:_DEVELOPMENTS], key=lambda one: breaking_time(one).seconds),
        sources=_sources(client, first, chosen),
        event_count=len(events),
        article_count=sum(one.article_count for one in events),
        outlet_count=len({tally.name for one in events for tally in one.outlets}),
        totals=dict(totals),
    )


def _sources(client: Client, event: Event, chosen: set[str]) -> list[Headline]:
    """One of each outlet: first those that the filter asks for, and reports before comment."""
    found = list(event.outlet_headlines) or [event.headline]
    if chosen:
        found += (one for it in client.reports(event.id) for one in (it.original, *it.reprints))
    found.sort(key=lambda one: (one.article_id not in chosen, one.comment))
    firsts: dict[str, Headline] = {}
    for one in found:
        firsts.setdefault(one.outlet or one.article_id, one)
    return list(firsts.values())[:_SOURCES]
