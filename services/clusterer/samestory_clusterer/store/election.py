"""Locks that end with their process: one for the elected writer, and a seat for each worker."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from filelock import FileLock, Timeout
from sqlalchemy import Connection, delete, select, update

from samestory.errors import SamestoryError, Unavailable
from samestory_clusterer.store.database import Database, read_state
from samestory_clusterer.store.schema import state, workers

# The writer's advisory lock. Those of the seats follow.
_FIRST_LOCK = 0x53414D45_00000002


class Deposed(Unavailable):
    """This process has lost its lock, and another has taken over its work."""


class Lease:
    """The right to do what is done once for a store. After a new election it commits nothing."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.read = database.read
        with database.write() as connection:
            elect = update(state).values(epoch=state.c.epoch + 1, problem="")
            self._epoch = connection.execute(elect.returning(state.c.epoch)).scalar_one()

    def check(self, connection: Connection) -> None:
        if read_state(connection).epoch != self._epoch:
            raise Deposed("another clusterer has become the writer")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.database.write() as connection:
            self.check(connection)
            yield connection


@contextmanager
def stand_for_election(database: Database) -> Iterator[Lease | None]:
    """Yield a lease if no one else holds the lock. It ends with the block, or with the process."""
    with _locked(database, 0) as won:
        yield Lease(database) if won else None


@contextmanager
def employed(database: Database, lane: int) -> Iterator[int]:
    """Yield the number of a new worker. Its claims in the queue end with its row."""
    for seat in count(1):
        with _locked(database, seat) as won:
            if not won:
                continue
            with database.change() as connection:
                connection.execute(delete(workers).where(workers.c.seat == seat))
                new = workers.insert().values(seat=seat, lane=lane, problem="")
                number = connection.execute(new.returning(workers.c.number)).scalar_one()
            try:
                yield number
            finally:
                with suppress(SamestoryError):  # Then it is dismissed like one that was killed.
                    _dismiss(database, number)
            return


def check_employed(connection: Connection, number: int) -> None:
    if connection.scalar(select(workers.c.seat).where(workers.c.number == number)) is None:
        raise Deposed("this worker was taken for dead")


def dismiss_dead(database: Database) -> None:
    """Free the tasks of the workers whose seats are empty."""
    with database.read() as connection:
        seats = connection.execute(select(workers.c.number, workers.c.seat)).all()
    for number, seat in seats:
        with _locked(database, seat) as empty:
            if empty:
                _dismiss(database, number)


def _dismiss(database: Database, number: int) -> None:
    with database.change() as connection:
        connection.execute(delete(workers).where(workers.c.number == number))


@contextmanager
def _locked(database: Database, seat: int) -> Iterator[bool]:
    if database.path:
        lock = FileLock(database.path.with_suffix(f".{seat}.lock" if seat else ".lock"))
        with suppress(Timeout):
            lock.acquire(blocking=False)
        try:
            yield lock.is_locked
        finally:
            lock.release()
        return
    with database.translating(), database.engine.connect() as connection:
        take = f"SELECT pg_try_advisory_lock({_FIRST_LOCK + seat})"
        won = bool(connection.exec_driver_sql(take).scalar())
        try:
            connection.commit()
            yield won
        finally:
            if won:
                connection.invalidate()  # Back in the pool, it would keep the lock.
