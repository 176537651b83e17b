"""A table as one article for each row. It works column by column, which is quickest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from samestory.v1.article_pb2 import Article
from samestory.v1.ingest_pb2 import IngestArticlesRequest
from samestory_app.files.cells import (
    as_language,
    as_name,
    as_outlet,
    as_text,
    as_words,
    encodable,
    filled,
    host_of,
)
from samestory_app.files.columns import Chosen, choose_columns, is_no_input
from samestory_app.files.dates import parse_instant, settle_order
from samestory_app.files.guessing import CLOCK, ZONE
from samestory_app.files.metadata import add_metadata
from samestory_app.files.nesting import flattened
from samestory_app.files.rows import FIELDS, enum_label, is_integer, plain
from samestory_app.files.table import Column, Table

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# What programs write for a time that they do not know.
_NO_TIME = {_EPOCH, datetime.min.replace(tzinfo=UTC)}


@dataclass
class Converted:
    """A table's rows in their order. Articles without an id of the user's have none yet."""

    articles: list[Article]
    faults: dict[int, str]
    labels: dict[str, list[str | None]]
    """The columns `event` and `story`, as far as the table has them."""
    sources: dict[str, list[str]]
    """The columns that fed each field."""
    notes: list[str]
    """What the user should know about the metadata."""


def convert(table: Table, chosen: Chosen, day_first: bool | None) -> Converted:
    columns = flattened(table)
    # What no field takes is the user's own.
    own = {name: cells for name, cells in columns.items() if not is_no_input(name)}
    columns |= _calendar_days(columns)
    feeds = choose_columns(table, columns, chosen)
    # As parts of one message they share its memory, which makes filling them a third quicker.
    new_article = IngestArticlesRequest().articles.add
    articles = [new_article() for _ in range(table.size)]
    result = Converted(articles, dict(table.faults), {}, {}, [])
    nothing = [None] * table.size
    times = [filled(columns[feeds[one][0]]) if one in feeds else nothing for one in (CLOCK, ZONE)]
    for name in sorted(feeds.keys() & FIELDS.keys(), key=list(FIELDS).index):
        waiting: Any = range(table.size)
        for column in feeds[name]:
            cells = _ids(columns[column]) if name == "id" else filled(columns[column])
            write = _writer(
                name, cells, table, day_first, times if name == "published" else [nothing] * 2
            )
            before, waiting = len(waiting), _feed(result, name, write, cells, waiting)
            if len(waiting) < before:
                result.sources.setdefault(name, []).append(column)
            if column in own:
                own[column] = cells
    for name in sorted(feeds.keys() - FIELDS.keys()):
        result.sources[name] = feeds[name][:1]
        for column in feeds[name]:
            own.pop(column, None)
        if name in ("event", "story"):
            cells = filled(columns[feeds[name][0]])
            result.labels[name] = [None if cell is None else as_name(cell) for cell in cells]
    for article in articles if "description" in feeds else ():
        article.text = article.text or article.description
    for article in articles if "url" in feeds else ():
        if not article.outlet:
            article.outlet = host_of(article.url)
    result.notes = add_metadata(articles, own)
    return result


def _calendar_days(columns: Mapping[str, Column]) -> dict[str, Column]:
    """One column of dates from three of years, months and days, if the table has those."""
    names = {plain(name): name for name in columns}
    parts = [names[one] for one in ("year", "month", "day") if one in names]
    if len(parts) < 3:
        return {}
    rows = zip(*(filled(columns[name]) for name in parts), strict=True)
    days = [
        "-".join(as_text(part).removesuffix(".0") for part in row) if all(row) else None
        for row in rows
    ]
    return {"+".join(parts): days}


Writer = Callable[[Article, Any, int], object]


def _feed(result: Converted, name: str, write: Writer, cells: list[Any], rows: Any) -> list[int]:
    """Set a field in `rows`, and take the cells used out of `cells`. Return the rows left."""
    articles, left = result.articles, []
    for row in rows:
        if (cell := cells[row]) is None:
            left.append(row)
            continue
        try:
            try:
                write(articles[row], cell, row)
            except UnicodeEncodeError:
                write(articles[row], encodable(cell), row)
            cells[row] = None
        except (ValueError, TypeError, OverflowError, KeyError) as error:
            # Any other column may be the user's own, which only shares a name with one of ours.
            if name == "published":
                result.faults.setdefault(row, str(error))
            else:
                left.append(row)
    return left


def _ids(cells: Column) -> list[Any]:
    """An id may well be "NA" or "-"."""
    return [
        (cell if cell.strip() else None) if type(cell) is str else filled([cell])[0]
        for cell in cells
    ]


def _writer(
    name: str, cells: Column, table: Table, day_first: bool | None, times: Sequence[Column]
) -> Writer:
    """How a cell becomes the value of a field. It raises if the cell is none."""
    field = FIELDS[name]
    key = field.name
    if field.message_type:
        order = settle_order(cells, table.place, day_first) if name == "published" else day_first
        return _time_writer(key, order is not False, *times)
    if name == "id":
        return _write_id
    if field.is_repeated:
        return lambda article, cell, _: getattr(article, key).extend(
            map(as_text, cell if isinstance(cell, list) else [cell])
        )
    read = _reader(name, field)
    return lambda article, cell, _: setattr(article, key, read(cell))


def _reader(name: str, field: FieldDescriptor) -> Callable[[Any], Any]:
    if name in ("title", "text", "description"):
        return as_words
    if name in ("outlet", "lang"):
        tidy = as_outlet if name == "outlet" else as_language
        return lambda cell: tidy(cell.strip() if type(cell) is str else _first(cell))
    if field.enum_type:
        labels = {plain(enum_label(field, v.number)): v.number for v in field.enum_type.values}
        return lambda cell: labels[plain(str(cell))]
    kind = type(field.default_value)
    return _first if kind is str else kind


def _first(cell: Any) -> str:
    if type(cell) is str:
        return cell.strip()
    return as_text(cell[0] if isinstance(cell, list) else cell)


def _write_id(article: Article, cell: Any, _: int) -> None:
    if type(cell) is str:
        article.id = cell.strip()
    else:
        article.id = as_text(cell)
        article.numeric_id = type(cell) in (int, float) and is_integer(article.id)


def _time_writer(key: str, day_first: bool, clocks: Column, zones: Column) -> Writer:
    def write(article: Article, cell: Any, row: int) -> None:
        if cell == 0 or cell == "0":
            return
        instant = parse_instant(cell, day_first, clocks[row], zones[row])
        if instant not in _NO_TIME:
            since, stamp = instant - _EPOCH, getattr(article, key)
            stamp.seconds = since.days * 86_400 + since.seconds
            if since.microseconds:
                stamp.nanos = since.microseconds * 1000

    return write
