"""What the writer looks after beside the workers: the index, entity links, freezing, retention."""

import time

import structlog
from sqlalchemy import Connection, func, select, update

from samestory.errors import SamestoryError
from samestory.settings.clusterer import ClustererSettings
from samestory.v1.enricher_pb2 import GetIndexRequest
from samestory.v1.linker_pb2 import ListLinkChangesRequest, ListLinkChangesResponse
from samestory_clusterer.events.lineage import updated
from samestory_clusterer.peers import Peers
from samestory_clusterer.store import queue, schema
from samestory_clusterer.store.claims import is_rebuilding
from samestory_clusterer.store.database import Database, among, read_state
from samestory_clusterer.store.election import Lease
from samestory_clusterer.store.events import compact_changes, prune_changes, publish
from samestory_clusterer.store.names import article_entities
from samestory_clusterer.store.schema import articles, events, state
from samestory_clusterer.store.stories import drop_profiles

_DAY = 24 * 3600
_TIDY_SECONDS = 60
_SWEEP_SECONDS = 3600
_RECENT_CHANGES = 10_000
_LINK_SECONDS = 5
# Old articles are queued a few at a time, since every later receipt waits for them.
_RELINK_BATCH = 200
_EXPIRE_BATCH = 20_000

log = structlog.get_logger()


def queue_for_index(connection: Connection, more: int = 0) -> int:
    """Queue every article that is not set aside for the index, and return the receipt."""
    failed = select(schema.queue.c.article).where(schema.queue.c.failed.is_not(None))
    numbers = connection.scalars(select(articles.c.number).where(articles.c.number.not_in(failed)))
    return queue.enqueue(connection, numbers.all(), queue.INDEX | more, queue.REBUILD)


def check_index(database: Database, peers: Peers, *, missed: bool = False) -> None:
    """Have the index filled again if its model has changed or it has lost articles.

    This counts, so it takes longer as the store grows. `missed` says that an article was not found.
    """

    def indexed() -> tuple[int, int]:
        with database.read() as connection:
            stored = connection.scalar(select(func.count()).select_from(articles)) or 0
            unindexed = queue.needs(queue.INDEX | queue.DELETE)
            busy = queue.count(connection, unindexed, schema.queue.c.failed.is_(None))
            return stored - queue.count(connection, unindexed), busy

    before, busy = indexed()
    index = peers.enricher.GetIndex(GetIndexRequest(approximate=True))
    incomplete = missed and not busy
    if index.article_count < before:
        # Workers add and remove articles meanwhile, so it must be short both before and after.
        exact = peers.enricher.GetIndex(GetIndexRequest()).article_count
        incomplete |= exact < min(before, indexed()[0])
    with database.read() as connection:
        if not incomplete and read_state(connection).space == index.space:
            return
    with database.write() as connection:
        space = read_state(connection).space
        incomplete &= not is_rebuilding(connection)  # Another worker came first.
        if space and (incomplete or space != index.space):
            log.warning("rebuilding the index from the store", was=space, now=index.space)
            # Profiles hold in one space only, and are made when an event is described.
            queue_for_index(connection, queue.REPUBLISH * (index.space != space))
            if index.space != space:
                drop_profiles(connection)
        connection.execute(update(state).values(space=index.space))


class Upkeep:
    def __init__(self, lease: Lease, peers: Peers, settings: ClustererSettings) -> None:
        self._lease = lease
        self._peers = peers
        self._settings = settings
        self._next_tidy = self._next_sweep = self._next_links = 0.0
        self._page: ListLinkChangesResponse | None = None
        self._relinked = 0  # The last article that was queued for that page.

    def run(self) -> None:
        """Do what is due."""
        now = time.monotonic()
        if now >= self._next_tidy:
            with self._lease.write() as connection:
                self._freeze(connection)
            if now >= self._next_sweep:
                self._next_sweep = now + self._sweep()
            check_index(self._lease.database, self._peers)
            self._next_tidy = now + _TIDY_SECONDS
        if now >= self._next_links and self._is_idle() and self._follow_links():
            self._next_links = now + _LINK_SECONDS

    def _is_idle(self) -> bool:
        lanes = schema.queue.c.lane.in_((queue.BULK, queue.WAITING))
        with self._lease.read() as connection:
            self._lease.check(connection)
            return not queue.count(connection, lanes, schema.queue.c.sender == queue.UPKEEP.sender)

    def _follow_links(self) -> bool:
        """Queue articles that name an entity whose link has changed. Say if none are left."""
        while True:
            if self._page is None:
                with self._lease.read() as connection:
                    cursor = read_state(connection).link_cursor
                request = ListLinkChangesRequest(cursor=cursor, page_size=10_000)
                try:
                    page = self._peers.linker.ListLinkChanges(request)
                except SamestoryError as error:  # New articles need not wait for this.
                    log.debug("cannot follow entity links", error=str(error))
                    return True
                if not (page.old_keys or page.everything):
                    return True
                self._page, self._relinked = page, 0
            with self._lease.write() as connection:
                if numbers := _affected(connection, self._page, self._relinked):
                    queue.enqueue(connection, numbers, queue.EVERYTHING, queue.UPKEEP)
                else:
                    connection.execute(update(state).values(link_cursor=self._page.next_cursor))
            if numbers:
                self._relinked = numbers[-1]
                return False
            self._page = None

    def _freeze(self, connection: Connection) -> None:
        # By the clock and not by the articles' dates, so that an archive can arrive in any order.
        quiet = events.c.changed < int(time.time() - self._settings.freeze_days * _DAY)
        freeze = update(events).where(~events.c.frozen, quiet).values(frozen=True)
        publish(
            connection, list(map(updated, connection.scalars(freeze.returning(events.c.id)))), {}
        )

    def _sweep(self) -> float:
        """Bound the change log and the articles. Return in how many seconds to do so again."""
        retention = self._settings.retention_days * _DAY
        with self._lease.write() as connection:
            compact_changes(connection, _RECENT_CHANGES)
            if not retention:
                return _SWEEP_SECONDS
            expired = self._expire(connection, int(time.time() - retention))
        return 0 if expired >= _EXPIRE_BATCH else min(_SWEEP_SECONDS, retention / 10)

    def _expire(self, connection: Connection, cutoff: int) -> int:
        # An event without a date is as old as its last change.
        stale = (events.c.last_seen != schema.UNDATED) | (events.c.changed < cutoff)
        old = select(events.c.id).where(events.c.last_seen < cutoff, stale).limit(_EXPIRE_BATCH)
        numbers = connection.scalars(
            select(articles.c.number).where(articles.c.event_id.in_(old))
        ).all()
        failed = select(schema.queue.c.article).where(schema.queue.c.failed < cutoff)
        if expired := [*numbers, *connection.scalars(failed)]:
            queue.enqueue(connection, expired, queue.DELETE, queue.UPKEEP)
        prune_changes(connection, cutoff)
        return len(expired)


def _affected(connection: Connection, page: ListLinkChangesResponse, after: int) -> list[int]:
    number = articles.c.number
    unenriched = select(schema.queue.c.article).where(queue.needs(queue.INDEX))
    query = select(number).where(number > after, number.not_in(unenriched))
    if not page.everything:
        naming = among(article_entities.c.key, page.old_keys)
        query = query.where(number.in_(select(article_entities.c.article).where(naming)))
    return list(connection.scalars(query.order_by(number).limit(_RELINK_BATCH)))
