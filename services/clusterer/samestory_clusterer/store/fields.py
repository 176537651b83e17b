"""The senders' own fields: an index of `Article.metadata`, conditions on it, and totals."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from google.protobuf.struct_pb2 import Value
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Select,
    Table,
    Text,
    delete,
    func,
    select,
    text,
)

from samestory.limits import check_count
from samestory.search.conditions import Comparable, comparable, key_of, parse_condition
from samestory.v1.article_pb2 import Article
from samestory.v1.event_pb2 import Event
from samestory_clusterer.store.articles import read_articles
from samestory_clusterer.store.database import among
from samestory_clusterer.store.rows import insert_rows
from samestory_clusterer.store.schema import article_key, articles, metadata

_MAX_TOTALS = 20
_MAX_NAMES = 200
_NUMBERED = text("number IS NOT NULL")

# A row for each value, so several for a list. Names and values are their keys.
article_fields = Table(
    "article_fields",
    metadata,
    article_key(),
    Column("name", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("number", Double),
    Index("article_fields_by_value", "name", "value"),
    Index(
        "article_fields_by_number",
        "name",
        "number",
        sqlite_where=_NUMBERED,
        postgresql_where=_NUMBERED,
    ),
    sqlite_with_rowid=False,
)

_COMPARISONS: dict[str, Callable[[Any, Any], ColumnElement[bool]]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _values(value: Value) -> Iterator[Comparable]:
    for item in value.list_value.values if value.HasField("list_value") else [value]:
        yield comparable(getattr(item, item.WhichOneof("kind") or "string_value"))


def save_fields(connection: Connection, batch: Mapping[int, Article]) -> None:
    """Index the metadata of articles by their numbers, in place of what they had before."""
    if not batch:
        return
    rows = {
        (article, key, value): number
        for article, one in batch.items()
        for name, field in one.metadata.fields.items()
        for key in [key_of(name)]
        for value, number in _values(field)
        if value
    }
    connection.execute(delete(article_fields).where(among(article_fields.c.article, batch)))
    insert_rows(connection, article_fields, [(*key, number) for key, number in rows.items()])


def meeting(
    conditions: Sequence[str], *, by_article: bool = False
) -> list[tuple[Select[Any], bool]]:
    """Read conditions such as "Reach>1000". An article meets them all if it is among each
    selection of numbers that comes with True, and among none that comes with False.

    With `by_article` they are to be narrowed to one article, and SQLite is kept from the index
    by number, which it would scan for each.
    """
    field = article_fields.c
    numbers = field.number + 0 if by_article else field.number
    equal: dict[tuple[str, bool], list[str]] = defaultdict(list)
    tests = []
    for spelt, sign, (value, number) in map(parse_condition, conditions):
        name = key_of(spelt)
        if sign not in _COMPARISONS:
            if value:
                equal[name, sign != "!="].append(value)
            else:
                tests.append((field.name == name, sign == "!="))
        elif number is not None:
            tests.append(((field.name == name) & _COMPARISONS[sign](numbers, number), True))
        else:
            # Cut to the bound's length, so that a day takes in all its hours.
            compared = _COMPARISONS[sign](func.substr(field.value, 1, len(value)), value)
            tests.append(((field.name == name) & field.value.like("____-__%") & compared, True))
    for (name, wanted), values in equal.items():
        tests.append(((field.name == name) & among(field.value, values), wanted))
    return [(select(field.article).where(test), wanted) for test, wanted in tests]


def add_totals(connection: Connection, events: Sequence[Event], names: Sequence[str]) -> None:
    """Give each event the sum of these fields over its articles, where any has a number."""
    check_count(names, _MAX_TOTALS, "total_fields")
    field, by_id = article_fields.c, {event.id: event for event in events}
    for name in names:
        # As a subquery it is looked up by article, and not by name through the whole store.
        own = select(func.sum(field.number)).where(
            field.article == articles.c.number, field.name == key_of(name)
        )
        sums = select(articles.c.event_id, func.sum(own.scalar_subquery()))
        sums = sums.where(among(articles.c.event_id, by_id)).group_by(articles.c.event_id)
        for event_id, total in connection.execute(sums):
            if total is not None:
                by_id[event_id].totals[name] = total


def field_names(connection: Connection) -> list[str]:
    """List the fields as some article spells them, with one step through the index for each."""
    field, holders, last = article_fields.c, dict[str, int](), ""
    while len(holders) < _MAX_NAMES:
        following = select(field.name, field.article).where(field.name > last).order_by(field.name)
        if (row := connection.execute(following.limit(1)).first()) is None:
            break
        last, holders[row.name] = row
    found = read_articles(connection, set(holders.values())).values()
    spelt = {key_of(name): name for article in found for name in article.metadata.fields}
    return [spelt[key] for key in holders]
