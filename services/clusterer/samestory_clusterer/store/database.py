"""Connections, transactions and conditions, which differ between the two databases."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Text,
    create_engine,
    event,
    exc,
    inspect,
    literal,
    make_url,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from samestory.disk import DISK_FULL, check_room
from samestory.errors import (
    InvalidInput,
    Misconfigured,
    Overloaded,
    SamestoryError,
    Unavailable,
    first_line,
)
from samestory.settings import Settings
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import FORMAT, all_tables, state, version

# Other processes' commits are noticed by looking again after this long.
POLL_SECONDS = 0.2
_MIGRATION_LOCK = 0x53414D45_00000001
_POOL = {"pool_size": 12, "max_overflow": 16, "hide_parameters": True}
_PRAGMAS = ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON")
# Either end gives up on a host that has vanished after 17 seconds, which frees its locks. The
# keepalives find a silent connection; the timeout, in milliseconds, one with data in flight.
_LIVENESS = {
    "keepalives_idle": 8,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 17_000,
}


class Conflict(Unavailable):
    """Another transaction got in the way. Nothing was written, and trying again will help."""


def sqlite_path(settings: Settings) -> Path | None:
    """Return the store's file, or None if the store is in PostgreSQL."""
    return None if settings.clusterer.database_url else settings.data_dir / "store.sqlite"


class Database:
    """An open store in the current format."""

    def __init__(self, settings: Settings) -> None:
        self.path = sqlite_path(settings)
        url = settings.clusterer.database_url.get_secret_value()
        durable = settings.clusterer.durable
        self.engine = _sqlite(self.path, durable) if self.path else _postgresql(url)
        self._name = f"the store {self.path or 'in PostgreSQL'}"
        # Threads queue here rather than in SQLite's busy handler, which sleeps and retries.
        self._writing = threading.Lock()
        self._committed = threading.Condition()
        self.commits = 0
        self._prepare()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Read from one snapshot."""
        snapshot = "BEGIN" if self.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._transaction(snapshot) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Write under the store's one lock. The block's work is durable when it ends."""
        with self._locked() as connection:
            yield connection
        self.wake()

    def change(self) -> AbstractContextManager[Connection]:
        """Write beside other transactions, where the database can, and wake no one.

        Events, stories and names must not change so.
        """
        if self.path:
            return self._locked()
        return self._transaction("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")

    @contextmanager
    def _locked(self) -> Iterator[Connection]:
        lock = "BEGIN IMMEDIATE" if self.path else "SELECT 1 FROM state FOR UPDATE"
        self.check_room()
        try:
            with self._writing, self._transaction(lock) as connection:
                yield connection
        except Overloaded as error:
            if error.reason == DISK_FULL:
                with suppress(SamestoryError):
                    self.empty_log()  # The failed transaction still takes up room there.
            raise

    def check_room(self, size: int = 0) -> None:
        if self.path:
            check_room(self.path.parent, size)

    def wake(self) -> None:
        """End every `wait`, as a `write` does."""
        with self._committed:
            self.commits += 1
            self._committed.notify_all()

    def wait(self, commits: int) -> None:
        """Sleep until the store may have changed since `self.commits` had this value."""
        with self._committed:
            self._committed.wait_for(lambda: self.commits != commits, POLL_SECONDS)

    def empty_log(self) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted rows."""
        if self.path:
            with self._writing, self.translating(), self.engine.connect() as connection:
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise Unavailable(f"a long read keeps {self._name} from emptying its log")

    def erase_traces(self) -> None:
        """Write SQLite's file anew. Rows that moved between pages leave copies behind."""
        if self.path:
            self.check_room(2 * self.path.stat().st_size)
            # FTS5 notes a deletion by writing its words down again, and even `optimize` may keep
            # such notes. Its option `secure-delete` would lock out any SQLite before 3.42.
            with self.write() as connection:
                connection.exec_driver_sql("INSERT INTO fulltext(fulltext) VALUES ('rebuild')")
            self.empty_log()
            with self._writing, self._transaction("VACUUM"):
                pass
            self.empty_log()

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the driver's complaints about the database itself into our errors."""
        try:
            yield
        except exc.TimeoutError:
            raise Overloaded(f"{self._name} is too busy; try again later") from None
        except exc.DBAPIError as error:
            if (ours := self._explain(error)) is None:
                raise
            raise ours from None

    def _explain(self, error: exc.DBAPIError) -> SamestoryError | None:
        cause = first_line(error.orig or error)
        code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "")
        if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100"):
            return Overloaded(f"cannot write to {self._name}: {cause}", reason=DISK_FULL)
        if code in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            return Misconfigured(f"{self._name} is damaged ({cause}); restore a backup")
        if code in ("SQLITE_READONLY", "SQLITE_CANTOPEN", "42501"):
            return Misconfigured(f"cannot use {self._name}: {cause}")
        if code in ("40P01", "23503", "23505"):  # A deadlock, a row just gone, or one just made.
            return Conflict(f"two changes to {self._name} collided: {cause}", reason="CONFLICT")
        if code == "22003":
            return InvalidInput("a number in the request is out of range")
        if isinstance(error, exc.OperationalError) or error.connection_invalidated:
            return Unavailable(f"cannot use {self._name}: {cause}", reason="STORE_UNAVAILABLE")
        return None

    @contextmanager
    def _transaction(self, first_statement: str) -> Iterator[Connection]:
        with self.translating(), self.engine.begin() as connection:
            connection.exec_driver_sql(first_statement)
            yield connection

    def _prepare(self) -> None:
        lock = f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
        with self._transaction("BEGIN IMMEDIATE" if self.path else lock) as connection:
            if not inspect(connection).has_table(version.name):
                all_tables().create_all(connection, checkfirst=False)
                insert_rows(connection, version, [(FORMAT,)])
                insert_rows(connection, state, [(0, 0, "", "", 0, "", "")])
            elif connection.scalar(select(version)) != FORMAT:
                migrate(connection, FORMAT)


def migrate(connection: Connection, target: str) -> None:
    """Bring a store up to a format. Alembic is slow to import, and seldom needed."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    try:
        command.upgrade(config, target)
    except CommandError as error:
        raise Misconfigured(
            f"the store has a format that this version does not know ({error}); upgrade samestory",
            reason="STORE_TOO_NEW",
        ) from None


def _sqlite(path: Path, durable: bool) -> Engine:
    path.parent.mkdir(parents=True, exist_ok=True)
    # With no isolation level the driver leaves BEGIN to us.
    options = {"timeout": 120, "isolation_level": None}
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=options, **_POOL)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in (f"synchronous={'FULL' if durable else 'OFF'}", *_PRAGMAS):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(text: str) -> Engine:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise Misconfigured("clusterer.database_url must look like postgresql://user@host/name")
    options = {name: str(value) for name, value in {"connect_timeout": 10, **_LIVENESS}.items()}
    url = url.set(drivername="postgresql+psycopg", query={**options, **url.query})
    engine = create_engine(url, pool_pre_ping=True, **_POOL)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # The URL's options set only our end. Poolers refuse these as start-up parameters.
        for name in _LIVENESS:
            setting = f"tcp_{name.removeprefix('tcp_')}"
            connection.execute("SELECT set_config(%s, %s, false)", (setting, url.query[name]))
        connection.commit()

    return engine


def read_state(connection: Connection) -> Any:
    return connection.execute(select(state)).one()


def storable(text: str, most: int) -> str:
    """Cut a text to fit into an index entry. PostgreSQL cannot hold NUL."""
    return text[:most].replace("\0", "")


def among(column: ColumnElement[Any], values: Iterable[int | str]) -> ColumnElement[bool]:
    """`column IN values`, as one parameter however many there are."""
    listed = [value for value in values if not (isinstance(value, str) and "\0" in value)]
    if len(listed) == 1:
        return column == listed[0]
    return _Among(column, literal(json.dumps(listed), Text)).as_comparison(1, 2)


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _write_among(element: _Among, compiler: Any, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    kind = "text" if isinstance(element.clauses.clauses[0].type, Text) else "bigint"
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text({values}::json)::{kind}))"
