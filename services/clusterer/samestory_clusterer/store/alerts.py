"""Saved alerts, and the events and stories that each has fired for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    LargeBinary,
    Table,
    Text,
    delete,
    select,
)

from samestory_clusterer.store.database import among
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import Number, metadata

alerts = Table(
    "alerts",
    metadata,
    Column("number", Number, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("version", BigInteger, nullable=False),  # Goes up with each change.
    Column("paused", Boolean, nullable=False),
    Column("since", BigInteger, nullable=False),  # Articles up to this number are no news to it.
    Column("linked", Text, nullable=False),  # The entity base's keys for its names, one to a line.
    Column("message", LargeBinary, nullable=False),  # The Alert, with its address and secret.
    sqlite_autoincrement=True,
)


def alert_key(*, primary_key: bool = False) -> Column[int]:
    owner = ForeignKey("alerts.number", ondelete="CASCADE")
    return Column("alert", Number, owner, primary_key=primary_key, nullable=False, index=True)


fired = Table(
    "alerts_fired",
    metadata,
    Column("event_id", Text, primary_key=True),  # Or that of a story, as in `changes`.
    alert_key(primary_key=True),
    sqlite_with_rowid=False,
)

# At most one row: `fired` and the outbox are complete for the changes up to here.
progress = Table("alerts_progress", metadata, Column("cursor", BigInteger, nullable=False))


def read_fired(connection: Connection, event_ids: Iterable[str]) -> dict[str, set[int]]:
    """Return the numbers of the alerts that have fired for each of the events."""
    found: dict[str, set[int]] = defaultdict(set)
    rows = connection.execute(select(fired).where(among(fired.c.event_id, event_ids)))
    for event_id, alert in rows.all():
        found[event_id].add(alert)
    return found


def add_fired(connection: Connection, more: Mapping[str, Set[int]]) -> None:
    """Alerts that were deleted meanwhile are passed over."""
    named = among(alerts.c.number, set().union(*more.values()))
    left = set(connection.scalars(select(alerts.c.number).where(named)))
    rows = [(event_id, alert) for event_id, numbers in more.items() for alert in numbers & left]
    insert_rows(connection, fired, rows, "DO NOTHING")


def forget_fired(connection: Connection, event_ids: Iterable[str]) -> None:
    connection.execute(delete(fired).where(among(fired.c.event_id, event_ids)))


def save_progress(connection: Connection, cursor: int) -> None:
    connection.execute(delete(progress))
    insert_rows(connection, progress, [(cursor,)])
