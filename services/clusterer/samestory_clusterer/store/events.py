"""Events, and the log of their changes and those of stories."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
from sqlalchemy import ColumnElement, Connection, Row, Select, delete, exists, func, select

from samestory.errors import NotFound
from samestory.plugins.summarizer import QUOTES
from samestory.v1 import events_pb2
from samestory.v1.event_pb2 import Event
from samestory_clusterer.events.importance import apply_freshness, heat, weight
from samestory_clusterer.events.lineage import EVENT, STORY, Change
from samestory_clusterer.store.database import among, read_state
from samestory_clusterer.store.entities import name_events
from samestory_clusterer.store.names import show_names
from samestory_clusterer.store.rows import insert_rows, upsert_rows
from samestory_clusterer.store.schema import UNDATED, articles, changes, events, state, story_events

ENDINGS = (events_pb2.CHANGE_KIND_MERGED, events_pb2.CHANGE_KIND_DELETED)
_SUMMARY_TRIES = 4
_later = changes.alias("later")
_SUPERSEDED = exists().where(
    _later.c.event_id == changes.c.event_id, _later.c.cursor > changes.c.cursor
)
_STORY = (
    select(story_events.c.story_id)
    .where(story_events.c.event_id == events.c.id)
    .correlate(events)
    .scalar_subquery()
)
_NEWEST = select(func.nullif(func.max(events.c.last_seen), UNDATED))


def last_cursor(connection: Connection) -> int:
    last = select(func.coalesce(func.max(changes.c.cursor), 0)).scalar_subquery()
    return int(max(connection.execute(select(last, state.c.pruned_cursor)).one()))


def changed_since(connection: Connection, cursor: int) -> set[str]:
    return set(connection.scalars(select(changes.c.event_id).where(changes.c.cursor > cursor)))


def logged(prefix: str) -> ColumnElement[bool]:
    """Match the changes of events, or of stories."""
    return changes.c.event_id.startswith(prefix)


def newest_time(connection: Connection) -> int | None:
    return connection.scalar(_NEWEST)


def load_events(connection: Connection, query: Select[Any], *, names: bool = True) -> list[Event]:
    """Return the events that a query of their table selects, as clients see them.

    Resolving their `names` takes most of the time.
    """
    newest = newest_time(connection)
    found = []
    # SQLite's driver gives up the GIL for each value, so on a busy server few values are quicker.
    stored = query.with_only_columns(events.c.frozen, _STORY, events.c.message)
    for frozen, story_id, message in connection.execute(stored).all():
        event = Event.FromString(message)
        event.frozen, event.story_id = frozen, story_id or ""
        apply_freshness(event, newest)
        found.append(event)
    if names:
        show_names(connection, found)
    return found


def read_events(connection: Connection, ids: Iterable[str]) -> dict[str, Event]:
    """Return those of the events that exist."""
    found = load_events(connection, select(events).where(among(events.c.id, ids)))
    return {event.id: event for event in found}


def successor(connection: Connection, event_id: str, prefix: str = EVENT) -> str:
    """Return the event or story that an id stands for now, or "" if that was deleted."""
    noun = "story" if prefix == STORY else "event"
    while True:
        last = connection.execute(
            select(changes.c.kind, changes.c.other_event_id)
            .where(among(changes.c.event_id, [event_id]), logged(prefix))
            .order_by(changes.c.cursor.desc())
            .limit(1)
        ).first()
        if last is None:
            raise NotFound(
                f"there is no {noun} {event_id!r}",
                reason=f"NO_SUCH_{noun.upper()}",
                field=f"{noun}_id",
            )
        if last.kind not in ENDINGS:
            return event_id
        if not (event_id := last.other_event_id):
            return ""


def require_event(connection: Connection, event_id: str, *, names: bool = True) -> Event:
    if found := load_events(
        connection, select(events).where(among(events.c.id, [event_id])), names=names
    ):
        return found[0]
    if not (current := successor(connection, event_id)):
        raise NotFound(
            f"the event {event_id!r} was deleted with its articles",
            reason="EVENT_DELETED",
            field="event_id",
        )
    return read_events(connection, [current])[current]


def announced(connection: Connection, ids: Iterable[str]) -> set[str]:
    """Return those of the ids that some event has had, or would have but for corrections."""
    wanted = list(ids)
    named = select(changes.c.event_id).where(among(changes.c.event_id, wanted))
    homes = select(articles.c.home).where(among(articles.c.home, wanted))
    return set(connection.scalars(named.union(homes)))


def append_changes(
    connection: Connection, log: Sequence[Change], sizes: Mapping[str, tuple[int, int]]
) -> int:
    """Log changes with the articles and outlets that were there before. Return the first cursor."""
    now, first = int(time.time()), last_cursor(connection) + 1
    rows = [(*change, now, *sizes.get(change.event_id, (0, 0))) for change in log]
    insert_rows(connection, changes, [(cursor, *row) for cursor, row in enumerate(rows, first)])
    return first


def publish(connection: Connection, log: Sequence[Change], described: Mapping[str, Event]) -> None:
    """Append changes to the log, and save or remove their events to match."""
    sizes = _sizes(connection, (change.event_id for change in log))
    now, first = int(time.time()), append_changes(connection, log, sizes)
    known = among(events.c.id, [*described, *(change.other_event_id for change in log)])
    found = connection.execute(select(*events.c["id", "created", "frozen"]).where(known))
    before = {id_: rest for id_, *rest in found}
    ended = [change.event_id for change in log if change.kind in ENDINGS]
    connection.execute(delete(events).where(among(events.c.id, ended)))
    rows: list[tuple[Any, ...]] = []
    for cursor, change in enumerate(log, first):
        if event := described.get(change.event_id):
            _, parent_frozen = before.get(change.other_event_id, (0, False))
            created, frozen = before.get(event.id, (cursor, parent_frozen))
            rows.append((event.id, created, now, frozen, *_columns(event)))
    upsert_rows(connection, events, rows)
    name_events(connection, [row[0] for row in rows])


def _columns(event: Event) -> tuple[Any, ...]:
    first, last = event.first_seen_time.seconds, event.last_seen_time.seconds
    if not event.HasField("last_seen_time"):
        first = last = UNDATED
    rank = (event.article_count, heat(event.importance, last))
    tries = _SUMMARY_TRIES * (event.summarizer == QUOTES and event.report_count > 1)
    return first, last, *rank, event.SerializeToString(), weight(event.importance), tries


def _sizes(connection: Connection, ids: Iterable[str]) -> dict[str, tuple[int, int]]:
    stored = connection.scalars(select(events.c.message).where(among(events.c.id, ids)))
    return {one.id: (one.article_count, one.outlet_count) for one in map(Event.FromString, stored)}


def compact_changes(connection: Connection, recent: int) -> None:
    """Drop the updates that a later change of their event repeats, but for the `recent` newest.

    A change is sent with its event as that is now, so no watcher needs them.
    """
    old = changes.c.cursor <= last_cursor(connection) - recent
    update = changes.c.kind == events_pb2.CHANGE_KIND_UPDATED
    connection.execute(delete(changes).where(old, update, _SUPERSEDED))


def prune_changes(connection: Connection, cutoff: int) -> None:
    """Forget events that were deleted before the cutoff, and those that had merged into them."""
    final = select(changes.c.cursor, changes.c.event_id).where(~_SUPERSEDED)
    deleted = (changes.c.kind == events_pb2.CHANGE_KIND_DELETED) & (changes.c.time < cutoff)
    if not (rows := connection.execute(final.where(deleted)).all()):
        return
    last = max(read_state(connection).pruned_cursor, *(row.cursor for row in rows))
    connection.execute(state.update().values(pruned_cursor=last))
    while gone := [row.event_id for row in rows]:
        connection.execute(delete(changes).where(among(changes.c.event_id, gone)))
        merged = final.where(changes.c.kind == events_pb2.CHANGE_KIND_MERGED)
        rows = connection.execute(merged.where(among(changes.c.other_event_id, gone))).all()


def to_change(row: Row[Any], event: Event | None = None) -> events_pb2.EventChange:
    return events_pb2.EventChange(
        cursor=row.cursor,
        kind=row.kind,
        event_id=row.event_id,
        other_event_id=row.other_event_id,
        change_time=Timestamp(seconds=row.time),
        event=event,
        previous_article_count=row.articles_before,
        previous_outlet_count=row.outlets_before,
    )
