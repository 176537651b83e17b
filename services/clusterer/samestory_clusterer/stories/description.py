"""Describing a story by its events: name, timeline, latest development, volume and coverage."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from samestory.features import SECONDS_PER_DAY
from samestory.timelines import breaking_time
from samestory.v1.entity_pb2 import ArticleEntity
from samestory.v1.event_pb2 import Event
from samestory.v1.stories_pb2 import Development, Lead, Story
from samestory_clusterer.events.description import MAX_ENTITIES, MAX_TALLIES
from samestory_clusterer.events.importance import UNDATED, heat, weight
from samestory_clusterer.events.lineage import STORY, assign_ids
from samestory_clusterer.events.members import Member
from samestory_clusterer.stories.naming import name_story

# However large a story is, only its heaviest and its hottest events are read, with its two ends.
HEAVIEST, HOTTEST = 30, 10
MAX_TIMELINE = 15
MAX_DAYS = 1000
MAX_OTHERS = 4
# An event that weighs less than this share of the one that leads now is an aside.
_ASIDE = 0.2

Counts = Counter[str]
"""Sums over articles, by keys such as "outlet:bbc.com". Those of events add up to a story's."""


class _Named(NamedTuple):
    id: str
    digest: bytes


def event_digest(event_id: str) -> bytes:
    """What a story's id is derived from. Like the event's id, it follows from content alone."""
    return hashlib.sha256(event_id.encode()).digest()


def count_event(members: Sequence[Member]) -> Counts:
    counts = Counter(events=1, articles=len(members))
    for member in members:
        day = "" if member.date is None else str(member.date // SECONDS_PER_DAY)
        fields = {"outlet": member.outlet, "language": member.language, "day": day}
        counts.update(f"{name}:{value}" for name, value in fields.items() if value)
    return counts


def describe_stories(
    groups: Iterable[Sequence[Event]], members: Mapping[str, Sequence[Member]]
) -> list[Story]:
    """Make a story of each group of two events or more, and set those events' `story_id`.

    `members` has each event's articles. The ids are those that an empty store would give.
    """
    related = [group for group in groups if len(group) > 1]
    parts = [[_Named(one.id, event_digest(one.id)) for one in group] for group in related]
    stories = []
    for id_, group in zip(assign_ids(parts, (), lambda _: set(), STORY), related, strict=True):
        counts: Counts = Counter()
        for event in group:
            event.story_id = id_
            counts.update(count_event(members[event.id]))
        stories.append(describe_story(id_, group, counts))
    return stories


def describe_story(
    story_id: str, events: Sequence[Event], counts: Counts, title: str = ""
) -> Story:
    """`counts` are over all its events. `events` need only have those that are read."""
    main = heaviest(events)
    hot = sorted(events, key=lambda one: (event_heat(one), one.id))[::-1][:HOTTEST]
    least = _ASIDE * weight(hot[0].importance)
    news = [one for one in hot if weight(one.importance) >= least and not one.headline.comment]
    outlets = _counted(counts, "outlet")
    story = Story(
        id=story_id,
        title=title or name_story(main),
        event_count=counts["events"],
        article_count=counts["articles"],
        outlet_count=len(outlets),
        lead=development(hot[0]),
        latest=development(max(news or hot, key=lambda one: breaking_time(one).seconds)),
        timeline=map(development, _timeline(main)),
        entities=key_names(item for event in main for item in event.entities),
        importance=sum(one.importance.score for one in hot),
    )
    for tallies, found in (story.outlets, outlets), (story.languages, _counted(counts, "language")):
        for name, count in found[:MAX_TALLIES]:
            tallies.add(name=name, count=count)
    for day, count in sorted((int(day), n) for day, n in _counted(counts, "day"))[-MAX_DAYS:]:
        story.volume.add(article_count=count).start_time.seconds = day * SECONDS_PER_DAY
    if dated := [one for one in events if one.HasField("first_seen_time")]:
        story.first_seen_time.seconds = min(one.first_seen_time.seconds for one in dated)
        story.last_seen_time.seconds = max(one.last_seen_time.seconds for one in dated)
    return story


def heaviest(events: Sequence[Event]) -> list[Event]:
    return sorted(events, key=lambda one: (weight(one.importance), one.id))[::-1][:HEAVIEST]


def development(event: Event) -> Development:
    return Development(
        event_id=event.id,
        headline=event.headline,
        first_seen_time=breaking_time(event) if event.HasField("first_seen_time") else None,
        article_count=event.article_count,
        outlet_count=event.outlet_count,
    )


def leads_among(events: Iterable[Event], stories: Mapping[str, Story]) -> list[Lead]:
    """Fold each story's events under the first of them, and put the most important first.

    `stories` are by the ids of their events.
    """
    leads: dict[str, Lead] = {}
    for event in events:
        story = stories.get(event.id)
        if (lead := leads.get(key := story.id if story else event.id)) is None:
            leads[key] = Lead(event=event, story=story)
        elif len(lead.others) < MAX_OTHERS:
            lead.others.append(development(event))
    return sorted(leads.values(), key=lambda a: -(a.story.importance or a.event.importance.score))


def event_heat(event: Event) -> float:
    dated = event.HasField("last_seen_time")
    return heat(event.importance, event.last_seen_time.seconds if dated else UNDATED)


def key_names(named: Iterable[ArticleEntity]) -> list[ArticleEntity]:
    """Add up the reports that name each entity, and return the most named."""
    sums: dict[str, ArticleEntity] = {}
    for item in named:
        total = sums.setdefault(item.entity.key, ArticleEntity(entity=item.entity))
        total.count += item.count
        total.prominent |= item.prominent
    return sorted(sums.values(), key=lambda one: -one.count * (1 + one.prominent))[:MAX_ENTITIES]


def _counted(counts: Counts, kind: str) -> list[tuple[str, int]]:
    start = f"{kind}:"
    found = ((key[len(start) :], n) for key, n in counts.items() if key.startswith(start))
    return sorted(found, key=lambda pair: (-pair[1], pair[0]))


def _timeline(main: Sequence[Event]) -> list[Event]:
    """Each further event of one day counts for less, so that a busy day does not take it all."""
    of_day: Counter[int] = Counter()
    merits = {}
    for event in main:
        of_day[day := breaking_time(event).seconds // SECONDS_PER_DAY] += 1
        merits[event.id] = weight(event.importance) / of_day[day] / (1 + event.headline.comment)
    best = sorted(main, key=lambda one: -merits[one.id])[:MAX_TIMELINE]
    return sorted(best, key=lambda e: (not e.HasField("first_seen_time"), breaking_time(e).seconds))
