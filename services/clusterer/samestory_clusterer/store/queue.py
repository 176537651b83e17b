"""The work that is left to do on each article. It is queued with the change that calls for it."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, delete, func, select, update

from samestory.v1.ingest_pb2 import Backlog
from samestory_clusterer.store.database import among, read_state, storable
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import holds, queue, receipts, state, takedowns, workers

# The bits of `queue.work`, in the order in which they are done. STORY comes with PUBLISH, and
# marks a correction of stories.
DELETE, INDEX, SCORE, GROUP, PUBLISH, STORY, ANNOUNCE, JUDGE = (1 << bit for bit in range(8))
REPUBLISH = PUBLISH | JUDGE
REGROUP = GROUP | REPUBLISH
EVERYTHING = INDEX | SCORE | REGROUP

# Each of the first three lanes has its own workers, so that none waits for another. What a sender
# has in BULK is its job, which goes through each step as a whole. Its next job is WAITING.
EDITS, FRESH, BULK, WAITING, ASIDE = range(5)


class Route(NamedTuple):
    lane: int
    sender: str = ""


EDITED, UPKEEP, REBUILD = Route(EDITS), Route(WAITING, "upkeep"), Route(BULK, "rebuild")


class Task(NamedTuple):
    number: int
    id: str
    event_id: str | None
    step: int
    receipt: int
    version: int
    attempts: int


# More work makes no article wait longer that is in a quick lane, or that the index is missing.
_STAYS = (
    f"queue.lane < excluded.lane AND (queue.lane < {BULK} OR queue.sender = '{REBUILD.sender}')"
)
_MORE_WORK = f"""(article) DO UPDATE SET
    work = queue.work | excluded.work,
    step = (queue.work | excluded.work) & -(queue.work | excluded.work),
    version = excluded.version,
    failed = NULL,
    attempts = CASE WHEN queue.failed IS NULL THEN queue.attempts ELSE 0 END,
    receipt = CASE WHEN queue.failed IS NULL AND queue.receipt < excluded.receipt
        THEN queue.receipt ELSE excluded.receipt END,
    lane = CASE WHEN {_STAYS} THEN queue.lane ELSE excluded.lane END,
    sender = CASE WHEN {_STAYS} THEN queue.sender ELSE excluded.sender END,
    -- Edits, and a quicker lane, take an article from its worker, unless that is indexing it.
    worker = CASE WHEN queue.worker IS NULL OR (queue.step > {INDEX} AND (
        excluded.lane = {EDITS} OR (excluded.lane = {FRESH} AND queue.lane >= {BULK})))
        THEN excluded.worker ELSE queue.worker END"""


def next_receipt(connection: Connection) -> int:
    if connection.dialect.supports_sequences:  # Which lock nothing.
        return connection.execute(select(receipts.next_value())).scalar_one()
    count = update(state).values(receipt=state.c.receipt + 1)
    return connection.execute(count.returning(state.c.receipt)).scalar_one()


def last_receipt(connection: Connection) -> int:
    if connection.dialect.supports_sequences:
        last = "SELECT last_value - (NOT is_called)::int FROM receipts"
        return int(connection.exec_driver_sql(last).scalar_one())
    return int(read_state(connection).receipt)


def enqueue(
    connection: Connection,
    numbers: Iterable[int],
    work: int,
    route: Route = EDITED,
    receipt: int = 0,
    worker: int | None = None,
) -> int:
    """Add work, which also revives an article that was set aside. Return the receipt.

    Pass a `receipt` for work that follows from an earlier request, so that its sender waits.
    """
    version = next_receipt(connection)
    if route == EDITED and not receipt:
        end_holds(connection)
    facts = (work, receipt or version, version, 0, "", None, work & -work, *route, worker)
    insert_rows(connection, queue, [(one, *facts) for one in sorted({*numbers})], _MORE_WORK)
    return receipt or version


def end_holds(connection: Connection) -> None:
    """A receipt covers the earlier ones, so whoever waits for one would wait for every hold."""
    connection.execute(delete(holds))


def needs(work: int) -> ColumnElement[bool]:
    return queue.c.work.bitwise_and(work) != 0


def _left(work: ColumnElement[int]) -> dict[str, Any]:
    return {"work": work, "step": work.bitwise_and(-work)}


def cancel_deletion(connection: Connection, numbers: Iterable[int]) -> None:
    keep = update(queue).values(_left(queue.c.work.bitwise_and(~DELETE)))
    connection.execute(keep.where(among(queue.c.article, numbers), needs(DELETE)))


def _rows(tasks: Sequence[Task]) -> ColumnElement[bool]:
    return among(queue.c.article, (task.number for task in tasks))


def _untouched(tasks: Sequence[Task]) -> ColumnElement[bool]:
    """Match the rows of tasks, read in one statement, to which nothing was added since."""
    return _rows(tasks) & among(queue.c.version, {task.version for task in tasks})


def still_as_read(connection: Connection, tasks: Sequence[Task]) -> set[int]:
    return set(connection.scalars(select(queue.c.article).where(_untouched(tasks))))


def leave_index(connection: Connection, tasks: Sequence[Task]) -> None:
    """Should one of these be sent again before it is gone, it must be indexed again, and soon."""
    again = _left(queue.c.work.bitwise_or(EVERYTHING))
    connection.execute(update(queue).where(_rows(tasks)).values(**again, lane=EDITS))


def finish(connection: Connection, tasks: Sequence[Task], work: int) -> None:
    """Tick off work. An article that changed meanwhile keeps it, and is done again."""
    rows = _untouched(tasks)
    connection.execute(delete(queue).where(rows, ~needs(~work)))
    done = _left(queue.c.work.bitwise_and(~work)) | {"attempts": 0, "error": ""}
    if connection.execute(update(queue).where(rows).values(done)).rowcount < len(tasks):
        excuse(connection, _rows(tasks))


def excuse(connection: Connection, rows: ColumnElement[bool]) -> None:
    """Forget the failed attempts of articles that are not yet set aside."""
    suspects = update(queue).where(queue.c.attempts > 0, queue.c.failed.is_(None), rows)
    connection.execute(suspects.values(attempts=0, error=""))


def count_attempt(connection: Connection, tasks: Sequence[Task], by: int, error: str = "") -> None:
    values = {"attempts": queue.c.attempts + by, "error": storable(error, 500)}
    connection.execute(update(queue).where(_rows(tasks)).values(values))


def set_aside(connection: Connection, numbers: Iterable[int]) -> None:
    aside = {"failed": int(time.time()), "lane": ASIDE, "worker": None}
    rows = update(queue).where(among(queue.c.article, numbers))
    connection.execute(rows.values(**aside, work=EVERYTHING, step=INDEX))


def count(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(queue).where(*conditions)).one()[0]


def backlog(connection: Connection, receipt: int = 0, skip_bulk: bool = False) -> Backlog:
    """Count the work up to a receipt, with `skip_bulk` but for the bulks of earlier requests."""

    def counted(condition: Any) -> Any:
        return func.count(case((condition, 1)))

    waiting = queue.c.failed.is_(None)
    counts = select(
        counted(waiting),
        counted(waiting & needs(INDEX)),
        counted(waiting & needs(SCORE)),
        func.count(queue.c.failed),
    )
    # A takedown is pending until its traces are erased, which is after its article has gone.
    erasing = takedowns.c.receipt > 0
    if receipt:
        counts = counts.where(queue.c.receipt <= receipt)
        erasing = takedowns.c.receipt.between(receipt if skip_bulk else 1, receipt)
    if skip_bulk:
        counts = counts.where(queue.c.lane.not_in((BULK, WAITING)) | (queue.c.receipt == receipt))
    row = connection.execute(counts).one()
    held_up = select(func.max(workers.c.problem)).scalar_subquery()
    problems = connection.execute(select(held_up, state.c.problem)).one()
    return Backlog(
        pending_count=row[0] or connection.scalar(select(func.count()).where(erasing)) or 0,
        unenriched_count=row[1],
        unlinked_count=row[2],
        failed_count=row[3],
        problem=problems[0] or problems[1],
    )
