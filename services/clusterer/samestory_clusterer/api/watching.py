"""Reading the log of changes, for events and for stories alike."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Generic, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp
from grpc import ServicerContext
from sqlalchemy import Connection, Row, Select, select

from samestory.errors import OutOfRange, Overloaded
from samestory.limits import message_batches
from samestory.rpc.server import ACCEPTED
from samestory.v1 import events_pb2 as pb
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory.v1.stories_pb2 import Story, StoryChange, WatchStoriesRequest
from samestory_clusterer.api.filtering import event_conditions, passing, story_conditions
from samestory_clusterer.api.ingest import pause
from samestory_clusterer.events.lineage import EVENT, STORY
from samestory_clusterer.store import events, schema
from samestory_clusterer.store.database import Database, among, read_state
from samestory_clusterer.store.fields import add_totals
from samestory_clusterer.store.schema import changes
from samestory_clusterer.store.stories import read_stories

# Half of the server's threads, so that watchers cannot crowd out other calls.
MAX_WATCHERS = 128
_HEARTBEAT_SECONDS = 15
_CHANGES_PER_READ = 200
_MAX_LINEAGE = 1000
# Past so many, a watcher is told of every event that might have left, to bound the memory.
_MAX_HELD = 20_000
_BEGINNINGS = (pb.CHANGE_KIND_CREATED, pb.CHANGE_KIND_SPLIT)

C = TypeVar("C", pb.EventChange, StoryChange)


def lineage(connection: Connection, id_: str, prefix: str) -> tuple[str, list[Row[Any]]]:
    """Return what an id stands for now, and the changes but updates that name it, oldest first."""
    current = events.successor(connection, id_, prefix)
    query = (
        select(changes)
        .where((changes.c.event_id == id_) | (changes.c.other_event_id == id_))
        .where(changes.c.kind != pb.CHANGE_KIND_UPDATED)
        .order_by(changes.c.cursor.desc())
    )
    return current, list(reversed(connection.execute(query.limit(_MAX_LINEAGE)).all()))


def story_change(row: Row[Any], story: Story | None = None) -> StoryChange:
    return StoryChange(
        cursor=row.cursor,
        kind=row.kind,
        story_id=row.event_id,
        other_story_id=row.other_event_id,
        change_time=Timestamp(seconds=row.time),
        story=story,
    )


class Watcher(ABC, Generic[C]):
    """One client's place in the log."""

    prefix: str

    def __init__(
        self, linker: LinkerServiceStub, request: pb.WatchEventsRequest | WatchStoriesRequest
    ) -> None:
        self.cursor, self.stops = request.cursor, request.stop_when_current
        self._linker, self._filter = linker, request.filter
        self._filtered = bool(request.filter.ListFields())
        self._pruned = 0
        self._held: set[str] = set()
        """The ids that the client's mirror may have."""
        self._unsure_until: float = 0
        """Up to this cursor it may have any: the log does not say what passed at the time."""

    @abstractmethod
    def _listed(self, connection: Connection) -> Select[Any]:
        """Select the ids that pass the filter. A bad request is refused here."""

    @abstractmethod
    def _changes(
        self, connection: Connection, rows: Sequence[Row[Any]]
    ) -> tuple[list[C], set[str]]:
        """Return the rows as messages, and the ids that exist and pass the filter."""

    def begin(self, connection: Connection) -> None:
        last = events.last_cursor(connection)
        if self.cursor and not read_state(connection).pruned_cursor <= self.cursor <= last:
            raise self._lost()
        listed = self._listed(connection).limit(_MAX_HELD + 1)
        if self._filtered and self.cursor:
            self._held, self._unsure_until = set(connection.scalars(listed)), last

    def advance(self, connection: Connection) -> list[C] | None:
        """Move `cursor` on and return what is to be sent of that stretch. None at the end."""
        query = select(changes).where(changes.c.cursor > self.cursor).order_by(changes.c.cursor)
        if not (rows := connection.execute(query.limit(_CHANGES_PER_READ)).all()):
            return None
        pruned = read_state(connection).pruned_cursor
        if not self.cursor:  # Nothing has been sent yet, so no pruned deletion is missed.
            self._pruned = pruned
        if pruned > max(self.cursor, self._pruned):
            raise self._lost()
        own = [row for row in rows if row.event_id.startswith(self.prefix)]
        read, present = self._changes(connection, own)
        batch = next(message_batches(read, _CHANGES_PER_READ), [])
        self.cursor = (rows if len(batch) == len(own) else batch)[-1].cursor
        return [
            change
            for change, row in zip(batch, own, strict=False)
            if not self._filtered or self._concerns_mirror(change, row.event_id, present)
        ]

    def _concerns_mirror(self, change: C, id_: str, present: Collection[str]) -> bool:
        """Say whether to send a change, which becomes a departure if its id does not pass."""
        if len(self._held) > _MAX_HELD:
            self._held, self._unsure_until = set(), math.inf
        if id_ in present:
            self._held.add(id_)
            return True
        if change.kind in _BEGINNINGS:
            return False
        if change.kind not in events.ENDINGS:
            change.kind = pb.CHANGE_KIND_LEFT
        held = id_ in self._held
        self._held.discard(id_)
        return held or change.cursor <= self._unsure_until

    def _lost(self) -> OutOfRange:
        return OutOfRange(
            f"this store has no changes to follow cursor {self.cursor}; list again",
            reason="CURSOR_LOST",
            field="cursor",
        )


class EventWatcher(Watcher[pb.EventChange]):
    prefix = EVENT

    def __init__(self, linker: LinkerServiceStub, request: pb.WatchEventsRequest) -> None:
        super().__init__(linker, request)
        self._totals = request.total_fields

    def _listed(self, connection: Connection) -> Select[Any]:
        add_totals(connection, [], self._totals)
        conditions = event_conditions(connection, self._linker, self._filter)
        return select(schema.events.c.id).where(*conditions)

    def _changes(
        self, connection: Connection, rows: Sequence[Row[Any]]
    ) -> tuple[list[pb.EventChange], set[str]]:
        ids = {row.event_id for row in rows}
        if self._filtered:
            ids = passing(connection, self._linker, self._filter, ids)
        current = events.read_events(connection, ids)
        add_totals(connection, list(current.values()), self._totals)
        return [events.to_change(row, current.get(row.event_id)) for row in rows], set(current)


class StoryWatcher(Watcher[StoryChange]):
    prefix = STORY

    def _listed(self, connection: Connection, *, few: bool = False) -> Select[Any]:
        conditions = story_conditions(connection, self._linker, self._filter, few=few)
        return select(schema.stories.c.id).where(*conditions)

    def _changes(
        self, connection: Connection, rows: Sequence[Row[Any]]
    ) -> tuple[list[StoryChange], set[str]]:
        named = among(schema.stories.c.id, {row.event_id for row in rows})
        ids = connection.scalars(self._listed(connection, few=True).where(named))
        current = read_stories(connection, ids)
        return [story_change(row, current.get(row.event_id)) for row in rows], set(current)


class Watching:
    """All the watchers of one server."""

    def __init__(self, database: Database, draining: threading.Event) -> None:
        self._database, self._draining = database, draining
        self._watchers = threading.BoundedSemaphore(MAX_WATCHERS)

    def stream(self, watcher: Watcher[C], context: ServicerContext) -> Iterator[list[C]]:
        """A watcher reads the log at its own pace and holds nothing while it sends."""
        if not self._watchers.acquire(blocking=False):
            raise Overloaded(
                f"{MAX_WATCHERS} clients are watching already", reason="TOO_MANY_WATCHERS"
            )
        if not context.add_callback(self._watchers.release):
            self._watchers.release()
        with self._database.read() as connection:
            watcher.begin(connection)
        context.send_initial_metadata((ACCEPTED,))
        heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
        while context.is_active():
            pause(self._draining, 0)
            commits = self._database.commits
            with self._database.read() as connection:
                batch = watcher.advance(connection)
            if batch or time.monotonic() > heartbeat:
                yield batch or []
                heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
            if batch is None:
                if watcher.stops:
                    return
                self._database.wait(commits)
