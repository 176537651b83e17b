"""Stories, and what each event adds to its story."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    delete,
    func,
    select,
    union,
    update,
)

from samestory.errors import NotFound
from samestory.search.tokens import tokens_of
from samestory.v1.entity_pb2 import ArticleEntity, Entity
from samestory.v1.event_pb2 import Event
from samestory.v1.stories_pb2 import Story
from samestory_clusterer.events.importance import HALF_LIFE_SECONDS, UNDATED, weight
from samestory_clusterer.events.lineage import STORY, Change
from samestory_clusterer.store import events, schema
from samestory_clusterer.store.database import among
from samestory_clusterer.store.names import FEW_REPORTS, event_names, is_name, resolved
from samestory_clusterer.store.rows import upsert_rows
from samestory_clusterer.store.schema import stories, story_events
from samestory_clusterer.stories.description import (
    HEAVIEST,
    HOTTEST,
    Counts,
    event_heat,
    heaviest,
    key_names,
)

# As `judged`: the event waits for its story to be chosen.
DUE = 0
# More than a story shows, because several keys may turn out to be one entity, or no name.
_KEPT_NAMES = 30

_of = story_events.c
_MAIN = union(
    *(
        select(
            select(_of.event_id)
            .where(_of.story_id == bindparam("story"), order.element.is_not(None))
            .order_by(order, _of.event_id.desc())
            .limit(count)
            .subquery()
        )
        for order, count in (
            (_of.weight.desc(), HEAVIEST),
            (_of.heat.desc(), HOTTEST),
            (_of.first_seen.asc(), 1),
            (_of.last_seen.desc(), 1),
        )
    )
)


class Entry(NamedTuple):
    """A row of `story_events`."""

    event_id: str
    story_id: str | None
    home: str | None
    judged: int
    size: int
    weight: float
    heat: float
    first_seen: int | None
    last_seen: int | None
    counts: str
    profile: bytes

    @classmethod
    def of(cls, event: Event, counts: Counts, profile: bytes) -> "Entry":
        dated, size = event.HasField("first_seen_time"), event.article_count
        first, last = event.first_seen_time.seconds, event.last_seen_time.seconds
        rank = weight(event.importance), event_heat(event)
        span = first if dated else None, last if dated else None
        return cls(event.id, None, None, DUE, size, *rank, *span, json.dumps(counts), profile)


class Sums(NamedTuple):
    """What is kept of a story's events, so that it can change without reading them all."""

    judged: int
    counts: Counts
    profile: bytes


def counts_in(text: str) -> Counts:
    return Counter(json.loads(text))


def read_entries(connection: Connection, condition: ColumnElement[bool]) -> dict[str, Entry]:
    rows = connection.execute(select(story_events).where(condition)).all()
    return {row[0]: Entry(*row) for row in rows}


def read_sums(connection: Connection, ids: Iterable[str]) -> dict[str, Sums]:
    query = select(*stories.c["id", "judged", "counts", "profile"]).where(among(stories.c.id, ids))
    rows = connection.execute(query).all()
    return {id_: Sums(judged, counts_in(counts), profile) for id_, judged, counts, profile in rows}


def own_titles(connection: Connection, ids: Collection[str]) -> dict[str, str]:
    """Return the titles of those of the stories that no editor has named."""
    stored = connection.scalars(select(stories.c.message).where(among(stories.c.id, ids)))
    found = map(Story.FromString, stored)
    return {one.id: one.title for one in found if not one.title_correction_id}


def drop_profiles(connection: Connection, event_ids: Collection[str] | None = None) -> None:
    """Have the profiles of these events, or of all, and of their stories worked out afresh."""
    own, theirs = update(story_events), update(stories)
    if event_ids is not None:
        named = among(_of.event_id, event_ids)
        own = own.where(named)
        theirs = theirs.where(stories.c.id.in_(select(_of.story_id).where(named)))
    connection.execute(own.values(profile=b""))
    connection.execute(theirs.values(profile=b""))


def announced(connection: Connection, ids: Collection[str]) -> set[str]:
    homes = connection.scalars(select(_of.home).where(among(_of.home, ids)))
    return events.announced(connection, ids).union(homes)


def main_events(connection: Connection, sizes: Mapping[str, int]) -> dict[str, list[Event]]:
    """Return the events that describe each story, without names. `sizes` counts all its events."""
    small = [id_ for id_, size in sizes.items() if size <= HEAVIEST + HOTTEST]
    ids = list(connection.scalars(select(_of.event_id).where(among(_of.story_id, small))))
    for id_ in sizes.keys() - small:
        ids += connection.scalars(_MAIN, {"story": id_})
    found: dict[str, list[Event]] = {id_: [] for id_ in sizes}
    query = select(_of.story_id, schema.events.c.message).order_by(_of.event_id)
    query = query.where(among(_of.event_id, ids), schema.events.c.id == _of.event_id)
    for story_id, message in connection.execute(query).all():
        found[story_id].append(Event.FromString(message))
    return found


def _most_named(
    connection: Connection, event_ids: Iterable[str]
) -> Mapping[str, list[ArticleEntity]]:
    """Return the keys that these events of each story name most."""
    reports, prominent = func.sum(event_names.c.reports), func.max(event_names.c.prominent) > 0
    # As in the event itself, a name that only one of many reports has is an aside.
    query = select(_of.story_id, event_names.c.key, reports, prominent).where(
        among(_of.event_id, event_ids),
        event_names.c.event_id == _of.event_id,
        (event_names.c.reports > 1) | (_of.size <= FEW_REPORTS),
    )
    rows = connection.execute(query.group_by(_of.story_id, event_names.c.key)).all()
    found = defaultdict[str, list[ArticleEntity]](list)
    for id_, key, count, first in sorted(rows, key=lambda row: (-row[2] * (1 + row[3]), row[1])):
        if len(found[id_]) < _KEPT_NAMES:
            found[id_].append(ArticleEntity(entity=Entity(key=key), count=count, prominent=first))
    return found


def publish(
    connection: Connection,
    log: Sequence[Change],
    described: Mapping[str, tuple[Story, Sequence[Event], Sums]],
) -> None:
    """Save or remove stories, and log those changes that a client could notice."""
    if not log:
        return
    known = select(*stories.c["id", "created", "message"]).where(among(stories.c.id, described))
    before = {row.id: row for row in connection.execute(known)}
    named = _most_named(
        connection, (one.id for _, main, _ in described.values() for one in heaviest(main))
    )
    columns = {
        id_: _columns(story, main, named[id_]) for id_, (story, main, _) in described.items()
    }
    same = {id_ for id_, row in before.items() if row.message == columns[id_][-1]}
    log = [change for change in log if change.event_id not in same]
    first = events.append_changes(connection, log, {})
    created = {change.event_id: cursor for cursor, change in enumerate(log, first)}
    created |= {id_: row.created for id_, row in before.items()}
    if ended := [change.event_id for change in log if change.kind in events.ENDINGS]:
        connection.execute(delete(stories).where(among(stories.c.id, ended)))
    rows = [
        (id_, created[id_], *columns[id_], sums.judged, json.dumps(sums.counts), sums.profile)
        for id_, (_, _, sums) in described.items()
    ]
    upsert_rows(connection, stories, rows)


def _columns(story: Story, main: Sequence[Event], named: list[ArticleEntity]) -> tuple[Any, ...]:
    """Importance and names are filled in when a story is read."""
    story.importance = 0
    del story.entities[:]
    story.entities.extend(named)
    top, *rest = sorted(map(event_heat, main), reverse=True)[:HOTTEST]
    heat = top + math.log2(1 + sum(2 ** (one - top) for one in rest))
    last = story.last_seen_time.seconds if story.HasField("last_seen_time") else UNDATED
    titles = story.title, searchable(story.title)
    return last, story.article_count, heat, *titles, story.SerializeToString()


def searchable(title: str) -> str:
    return f" {' '.join(tokens_of(title))} "


def load_stories(connection: Connection, query: Select[Any]) -> list[Story]:
    """Return the stories that a query of their table selects, as clients see them."""
    newest = events.newest_time(connection)
    now = (UNDATED if newest is None else newest) / HALF_LIFE_SECONDS
    rows = connection.execute(query.with_only_columns(stories.c.heat, stories.c.message)).all()
    found = [Story.FromString(message) for _, message in rows]
    names = resolved(connection, {item.entity.key for one in found for item in one.entities})
    for story, (heat, _) in zip(found, rows, strict=True):
        story.importance = 2 ** (heat - now)
        named = [item for item in story.entities if item.entity.key in names]
        for item in named:
            item.entity.CopyFrom(names[item.entity.key])
        named = key_names(item for item in named if is_name(item.entity))
        del story.entities[:]
        story.entities.extend(named)
    return found


def read_stories(connection: Connection, ids: Iterable[str]) -> dict[str, Story]:
    """Return those of the stories that exist."""
    found = load_stories(connection, select(stories).where(among(stories.c.id, ids)))
    return {story.id: story for story in found}


def require_story(connection: Connection, story_id: str) -> Story:
    if not (current := events.successor(connection, story_id, STORY)):
        raise NotFound(
            f"the story {story_id!r} was deleted, as fewer than two events were left in it",
            reason="STORY_DELETED",
            field="story_id",
        )
    return read_stories(connection, [current])[current]
