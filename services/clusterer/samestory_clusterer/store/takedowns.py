"""Remembering which articles were deleted, by id and hashes alone, so that they stay out."""

import time
from collections.abc import Collection, Iterable, Sequence
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, delete, select, update

from samestory.errors import NotFound
from samestory.v1.article_pb2 import Article
from samestory_clusterer.events.revisions import hashed, own_page, spare_ids
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.queue import BULK
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import queue as tasks
from samestory_clusterer.store.schema import takedown_marks, takedowns

# The most of a busy store's time that goes into erasing, however large it is.
_ERASING_SHARE = 0.05
_resting: WeakKeyDictionary[Database, float] = WeakKeyDictionary()


def _marks(article: Article) -> set[str]:
    """What a deleted article is known by: its content, its page, and its id."""
    day = str(article.publish_time.seconds // (24 * 3600))
    marks = {hashed("content", article.outlet, day, article.title, article.text)}
    if page := own_page(article):
        marks.add(hashed("page", page))
    # An id that was derived from a home page is that of many articles.
    shared = article.derived_id and not page
    return marks | {hashed("id", spare_ids(article)[0] if shared else article.id)}


def record(connection: Connection, deleted: Iterable[Article], receipt: int) -> None:
    for article in deleted:
        # A derived id may have been deleted before, with another article.
        row = connection.execute(
            update(takedowns).where(takedowns.c.id == article.id).values(receipt=receipt)
        )
        if not row.rowcount:
            new = takedowns.insert().values(id=article.id, time=int(time.time()), receipt=receipt)
            connection.execute(new)
        marks = _marks(article) | {hashed("id", article.id)}
        rows = [(mark, article.id) for mark in marks]
        insert_rows(connection, takedown_marks, rows, "DO NOTHING")


def blocking(connection: Connection, batch: Sequence[Article]) -> list[str]:
    """Return for each article the id under which it was deleted, or ""."""
    if connection.scalar(select(takedowns.c.number).limit(1)) is None:
        return [""] * len(batch)
    marks = list(map(_marks, batch))
    query = select(takedown_marks).where(among(takedown_marks.c.mark, set[str]().union(*marks)))
    found: dict[str, str] = dict(connection.execute(query).all())
    return [min((found[mark] for mark in its if mark in found), default="") for its in marks]


def known(connection: Connection, ids: Iterable[str]) -> set[str]:
    return set(connection.scalars(select(takedowns.c.id).where(among(takedowns.c.id, ids))))


def lift(connection: Connection, ids: Collection[str]) -> None:
    if unknown := set(ids) - known(connection, ids):
        raise NotFound(
            f"no article {min(unknown)!r} was deleted",
            reason="NO_SUCH_TAKEDOWN",
            field="article_ids",
        )
    connection.execute(delete(takedowns).where(among(takedowns.c.id, ids)))


def erase_traces(database: Database) -> None:
    """Finish the takedowns whose articles are gone, and no longer quoted by their events.

    That writes an SQLite file anew, which holds up all other work. So while there is any, each
    time is followed by a rest, and the takedowns that come meanwhile share the next.
    """
    waiting = select(tasks).where(tasks.c.failed.is_(None))
    earlier = waiting.where(tasks.c.receipt <= takedowns.c.receipt, tasks.c.lane < BULK)
    query = select(takedowns.c.number).where(takedowns.c.receipt > 0, ~earlier.exists())
    if time.monotonic() < _resting.get(database, 0):
        query = query.where(~waiting.exists())
    with database.read() as connection:
        due = connection.scalars(query).all()
    if due:
        started = time.monotonic()
        database.erase_traces()
        _resting[database] = started + (time.monotonic() - started) / _ERASING_SHARE
        with database.write() as connection:
            done = update(takedowns).where(among(takedowns.c.number, due))
            connection.execute(done.values(receipt=None))
