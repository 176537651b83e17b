"""Which tasks a worker takes next. Any number of workers take from the one queue."""

import time
from collections.abc import Iterator
from itertools import takewhile
from math import ceil
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    exists,
    func,
    select,
    union_all,
    update,
)

from samestory_clusterer.store.queue import (
    BULK,
    DELETE,
    GROUP,
    INDEX,
    JUDGE,
    PUBLISH,
    REBUILD,
    SCORE,
    WAITING,
    Route,
    Task,
)
from samestory_clusterer.store.schema import articles, holds, queue, workers

# A round in one of the quick lanes.
QUICK_ROUND = 100
# A job is grouped all at once, so this bounds a worker's memory.
MAX_JOB = 50_000
# Rounds of a job. Smaller ones load the same neighbours more often; larger ones of the steps that
# commit a round at once would keep the store's lock from a correction.
_BULK_ROUND = {DELETE: 250, INDEX: 960, SCORE: 5000, PUBLISH: 500}
_SMALLEST_SHARE = 60

_FREE = queue.c.worker.is_(None)
_BY_TIME = articles.c.published.nulls_last(), articles.c.digest, articles.c.id
_BY_HOME = func.coalesce(articles.c.home, articles.c.event_id), articles.c.digest
_NEXT_IN_LANE = select(func.min(queue.c.sender)).where(queue.c.sender > bindparam("after"))
_NEXT_SENDER = select(
    func.min(
        union_all(*(_NEXT_IN_LANE.where(queue.c.lane == lane) for lane in (BULK, WAITING)))
        .subquery()
        .c[0]
    )
)


class Turn(NamedTuple):
    route: Route
    step: int = 0
    """The step that a job is at. In the quick lanes, articles are taken at any."""

    @property
    def admits(self) -> bool:
        """Whether all there is to do is to make a job of what waits."""
        return self.route.lane == WAITING and not self.step

    @property
    def whole(self) -> bool:
        """Whether one worker takes this step for all of the job."""
        return self.step in (GROUP, JUDGE)


def _on(route: Route) -> ColumnElement[bool]:
    in_lane = queue.c.lane == route.lane
    return in_lane & (queue.c.sender == route.sender) if route.lane >= BULK else in_lane


def _any(connection: Connection, *conditions: ColumnElement[bool]) -> bool:
    return bool(connection.scalar(select(exists().where(*conditions))))


def _is_free(connection: Connection, turn: Turn) -> bool:
    due = _on(turn.route), queue.c.step == turn.step
    # A worker holds its articles for a moment after it has brought them to this step.
    return _any(connection, *due, _FREE) and not (turn.whole and _any(connection, *due, ~_FREE))


def _held(sender: str) -> ColumnElement[bool]:
    return exists().where(holds.c.sender == sender, holds.c.until > int(time.time()))


def is_held(connection: Connection, sender: str) -> bool:
    return bool(connection.scalar(select(_held(sender))))


def may_hold(connection: Connection, sender: str) -> bool:
    """Articles whose hold has ended are not held again, since someone may be waiting for them."""
    return is_held(connection, sender) or not _any(connection, _on(Route(WAITING, sender)))


def is_rebuilding(connection: Connection) -> bool:
    return _any(connection, _on(REBUILD), queue.c.step <= INDEX)


def next_turn(connection: Connection, lane: int, last_sender: str) -> Turn | None:
    """Find work in a lane. The senders of bulks take turns.

    Nothing else is done while the index is filled again, since it would miss its neighbours.
    """
    if lane != BULK:
        found = _any(connection, queue.c.lane == lane, _FREE) and not is_rebuilding(connection)
        return Turn(Route(lane)) if found else None
    for sender in (
        [REBUILD.sender] if is_rebuilding(connection) else _senders(connection, last_sender)
    ):
        job, coming = Route(BULK, sender), Route(WAITING, sender)
        step = connection.scalar(select(func.min(queue.c.step)).where(_on(job)))
        if step and _is_free(connection, Turn(job, step)):
            return Turn(job, step)
        if not is_held(connection, sender):
            if not step:
                return Turn(coming)
            if _is_free(connection, Turn(coming, INDEX)):  # Others are finishing the job's step.
                return Turn(coming, INDEX)
    return None


def _senders(connection: Connection, last: str) -> Iterator[str]:
    """Yield those with a job or with one to come, beginning after the `last` and ending with it."""

    def after(sender: str) -> Iterator[str]:
        # One step along the index for each, where DISTINCT would read all their rows.
        while sender := connection.scalar(_NEXT_SENDER, {"after": sender}):
            yield sender

    later = set()
    for sender in after(last):
        later.add(sender)
        yield sender
    if last:
        yield from takewhile(lambda sender: sender not in later, after(""))


def _lockable(route: Route, order: tuple[Any, ...], most: int) -> Select[Any]:
    """Rows that another transaction is taking are passed over. SQLite has one at a time."""
    rows = select(queue.c.article).where(_on(route)).correlate(None)
    if route != REBUILD:  # That may be too large to sort for each round.
        rows = rows.join(articles).order_by(*order)
    return rows.limit(most).with_for_update(of=queue, skip_locked=True)


def _set(connection: Connection, rows: Select[Any], **values: int) -> None:
    # PostgreSQL might run a plain subquery more than once, and so take more than the limit.
    chosen = rows.cte("chosen").prefix_with("MATERIALIZED", dialect="postgresql")
    connection.execute(update(queue).where(queue.c.article.in_(select(chosen))).values(values))


def admit(connection: Connection, route: Route) -> None:
    """Make a job of the earliest articles that a sender has waiting."""
    _set(connection, _lockable(route, _BY_TIME, MAX_JOB).where(~_held(route.sender)), lane=BULK)


def claim(connection: Connection, worker: int, turn: Turn) -> None:
    if not turn.step:
        order = queue.c.receipt, articles.c.digest
        rows = _lockable(turn.route, order, QUICK_ROUND)
    else:
        rows = _lockable(
            turn.route, _BY_HOME if turn.step == PUBLISH else _BY_TIME, _share(connection, turn)
        ).where(queue.c.step == turn.step)
    _set(connection, rows.where(_FREE), worker=worker)


def _share(connection: Connection, turn: Turn) -> int:
    """Rounds shrink towards the end of a step, so that all workers are done with it together."""
    if turn.whole:
        return MAX_JOB
    most = _BULK_ROUND.get(turn.step, _BULK_ROUND[PUBLISH])
    sharing = max(crew(connection), 1)
    left = select(queue.c.article).where(_on(turn.route), queue.c.step == turn.step)
    count = connection.scalar(
        select(func.count()).select_from(left.limit(most * sharing).subquery())
    )
    return max(ceil((count or 0) / sharing), _SMALLEST_SHARE)


def crew(connection: Connection) -> int:
    """How many clusterers work off the queue. Each has one worker in each lane."""
    return connection.scalar(select(func.count()).where(workers.c.lane == BULK)) or 0


def may_go_on(connection: Connection, worker: int, turn: Turn, count: int) -> bool:
    """Whether a worker may take its tasks through further steps. Part of a job awaits the rest."""
    if not turn.step:
        return True
    others = _on(turn.route), queue.c.worker.is_distinct_from(worker)
    small = turn.route.lane == BULK and count <= _BULK_ROUND[PUBLISH]
    return small and not _any(connection, *others)


def claimed(connection: Connection, worker: int) -> list[Task]:
    """Return the tasks in order of content, so that no result depends on ids or arrival."""
    own = *articles.c["number", "id", "event_id"], *queue.c[Task._fields[3:]]
    query = select(*own, articles.c.digest).join_from(queue, articles)
    rows = connection.execute(query.where(queue.c.worker == worker)).all()
    return [Task(*row[:-1]) for row in sorted(rows, key=lambda row: (row[-1], row[1]))]


def release(connection: Connection, worker: int) -> None:
    connection.execute(update(queue).where(queue.c.worker == worker).values(worker=None))
