"""The scored graph between articles."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, select

from samestory_clusterer.pipeline.edges import Edges
from samestory_clusterer.store.database import among
from samestory_clusterer.store.rows import upsert_rows
from samestory_clusterer.store.schema import articles, links

# Bounds the Python tuples alive at once; a one-off run may have millions of edges.
_CHUNK = 50_000


def save_edges(connection: Connection, found: Edges, numbers: Mapping[str, int]) -> None:
    """Add or replace edges. Those with an end that has no number are left out."""
    left, right = (
        np.fromiter((numbers.get(id_, 0) for id_ in ids), np.int64, len(ids))
        for ids in (found.left, found.right)
    )
    low, high = np.minimum(left, right), np.maximum(left, right)
    order = np.lexsort((high, low))
    order = order[low[order] > 0]
    for start in range(0, len(order), _CHUNK):
        rows = order[start : start + _CHUNK]
        columns = (column[rows].tolist() for column in (low, high, found.score, found.reranked))
        upsert_rows(connection, links, list(zip(*columns, strict=True)))


def edges_within(
    connection: Connection, ids: Mapping[int, str], but: Collection[int] = ()
) -> Edges:
    """Return the edges between the articles with these numbers and ids, but for those of some."""
    left: list[str] = []
    right: list[str] = []
    score: list[float] = []
    reranked: list[bool] = []
    ids = {number: id_ for number, id_ in ids.items() if number not in but}
    # The sum keeps the database from looking up every pair of the two lists.
    rows = connection.execute(
        select(links).where(among(links.c.low, ids), among(links.c.high + 0, ids))
    )
    for part in rows.partitions(_CHUNK):
        for low, high, value, is_reranked in part:
            one, other = ids[low], ids[high]
            left.append(one if one < other else other)
            right.append(other if one < other else one)
            score.append(value)
            reranked.append(is_reranked)
    return Edges(left, right, np.array(score, np.float32), np.array(reranked, bool))


def around(connection: Connection, numbers: Collection[int]) -> list[tuple[int, int]]:
    """Return the edges from these articles to those with a home, as own end and other end."""
    found: list[Any] = []
    housed = articles.c.event_id.is_not(None) | articles.c.home.is_not(None)
    for near, far in ((links.c.low, links.c.high), (links.c.high, links.c.low)):
        query = select(near, far).join(articles, articles.c.number == far)
        found += connection.execute(query.where(among(near, numbers), housed)).all()
    return found


def drop_edges(connection: Connection, numbers: Iterable[int]) -> None:
    if listed := list(numbers):
        for end in (links.c.low, links.c.high):
            connection.execute(delete(links).where(among(end, listed)))
