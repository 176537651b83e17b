"""Writing many rows at once, at a fraction of what SQLAlchemy's own statements cost.

SQLite runs one statement for each row. PostgreSQL is three times as quick with one for all, which
may change no row twice.
"""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Column, Connection, Table

Rows = Sequence[tuple[Any, ...]]


def insert_rows(connection: Connection, table: Table, rows: Rows, on_conflict: str = "") -> None:
    """Insert tuples in the order of the table's columns."""
    if not rows:
        return
    into = f"INSERT INTO {table.name} ({_names(table.columns)})"
    conflict = f"ON CONFLICT {on_conflict}" if on_conflict else ""
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.columns))
        connection.exec_driver_sql(f"{into} VALUES ({marks}) {conflict}", list(rows))
    else:
        source, arrays = _unnested(connection, list(table.columns), rows)
        connection.exec_driver_sql(f"{into} SELECT * FROM {source} {conflict}", arrays)


def upsert_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """As `insert_rows`, replacing the rows that have the same primary key."""
    key_of = itemgetter(*(at for at, column in enumerate(table.columns) if column.primary_key))
    rows = list({key_of(row): row for row in rows}.values())
    others = [column.name for column in table.columns if not column.primary_key]
    values = ", ".join(f'"{name}" = excluded."{name}"' for name in others)
    insert_rows(connection, table, rows, f"({_names(table.primary_key)}) DO UPDATE SET {values}")


def update_rows(connection: Connection, columns: Iterable[Column[Any]], rows: Rows) -> None:
    """Give each row's values to these columns, where the first column has the first value."""
    if not rows:
        return
    key, *others = columns = list(columns)
    if connection.dialect.name == "sqlite":
        values = ", ".join(f'"{one.name}" = ?' for one in others)
        statement = f'UPDATE {key.table.name} SET {values} WHERE "{key.name}" = ?'
        connection.exec_driver_sql(statement, [(*row[1:], row[0]) for row in rows])
    else:
        source, arrays = _unnested(connection, columns, rows)
        values = ", ".join(f'"{one.name}" = given."{one.name}"' for one in others)
        same = f'{key.table.name}."{key.name}" = given."{key.name}"'
        statement = f"UPDATE {key.table.name} SET {values} FROM {source} WHERE {same}"
        connection.exec_driver_sql(statement, arrays)


def _names(columns: Iterable[Column[Any]]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)


def _unnested(
    connection: Connection, columns: Sequence[Column[Any]], rows: Rows
) -> tuple[str, tuple[list[Any], ...]]:
    """The rows as a table `given`, and its parameters: an array for each column."""
    marks = ", ".join(f"%b::{one.type.compile(connection.dialect)}[]" for one in columns)
    # The driver takes a list only if all its values have one type.
    kinds = (one.type.python_type for one in columns)
    arrays = tuple(
        [None if value is None else kind(value) for value in values]
        for kind, values in zip(kinds, zip(*rows, strict=True), strict=True)
    )
    return f"unnest({marks}) AS given ({_names(columns)})", arrays
