"""Saving articles: new ones and revisions, but never one over a different or fuller one."""

import time
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from samestory.v1 import ingest_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory_clusterer.events.listed import listed, seen_at
from samestory_clusterer.events.members import shorten
from samestory_clusterer.events.reprints import sketch
from samestory_clusterer.events.revisions import differs, is_poorer, spare_ids
from samestory_clusterer.pipeline.run import content_digest
from samestory_clusterer.store import queue, schema, takedowns
from samestory_clusterer.store.articles import lock, numbers_of
from samestory_clusterer.store.database import among
from samestory_clusterer.store.fields import save_fields
from samestory_clusterer.store.fulltext import save_tokens, searched
from samestory_clusterer.store.rows import upsert_rows
from samestory_clusterer.store.schema import articles, bodies

# They differ from poll to poll of one unchanged page.
_SIGHTING = ("fetch_time", "front_page_rank", "front_page_area")


class _Stored(NamedTuple):
    number: int | None
    revision: int
    seen: int
    digest: bytes
    article: Article
    deleting: bool = False


def save(
    connection: Connection,
    batch: Sequence[Article],
    replace: bool = False,
    route: queue.Route = queue.UPKEEP,
) -> tuple[list[pb.IngestResult], int]:
    """Store valid articles and queue what changed. Return their results and the receipt."""
    places = [[*spare_ids(one)[::-1], one.id] if one.derived_id else [one.id] for one in batch]
    wanted = {id_ for ids in places for id_ in ids}
    stored = _load(connection, lock(connection, wanted))
    before = {id_: one.article for id_, one in stored.items()}
    work: dict[str, int] = {}
    results = []
    for article, ids, deleted in zip(
        batch, places, takedowns.blocking(connection, batch), strict=True
    ):
        result = pb.IngestResult(article_id=article.id)
        results.append(result)
        id_ = _place(article, ids, stored, replace)
        old = stored.get(id_ or article.id)
        # A copy that was stored all along under another id is not what was deleted.
        if deleted and not (id_ and old and not old.deleting):
            _refuse(result, "TAKEN_DOWN", _taken_down(deleted))
        elif id_ is None:
            _refuse(result, "ID_TAKEN", _id_taken(stored[article.id].article, article))
        else:
            if id_ != article.id:
                article.id = result.stored_id = id_
            if old and not replace and is_poorer(old.article, article):
                article = _with_text_of(old.article, article)
                result.reason = "POORER_COPY"
            result.outcome, new, todo = _revise(old, article)
            if todo or not old or article != old.article:
                stored[id_] = new
                work[id_] = work.get(id_, 0) | todo
    numbers = _write(connection, [stored[id_] for id_ in work])
    revised = _index(
        connection, {numbers[id_]: (before.get(id_), stored[id_].article) for id_ in work}
    )
    queued = {numbers[id_]: work[id_] | queue.ANNOUNCE * (numbers[id_] in revised) for id_ in work}
    receipt = queue.next_receipt(connection)
    for todo in set(queued.values()) - {0}:
        queue.enqueue(connection, (n for n in queued if queued[n] == todo), todo, route, receipt)
    if kept := [numbers[id_] for id_ in work if id_ in before]:
        queue.cancel_deletion(connection, kept)
    return results, receipt


def _place(
    article: Article, ids: Sequence[str], stored: Mapping[str, _Stored], replace: bool
) -> str | None:
    """Choose the id of its earlier version, or else a free one. Its own is the last of `ids`."""
    versions = (id_ for id_ in ids if id_ in stored and not differs(stored[id_].article, article))
    free = (id_ for id_ in reversed(ids) if replace or id_ not in stored)
    return next(chain(versions, free), None)


def _revise(
    old: _Stored | None, article: Article
) -> tuple[pb.IngestOutcome.ValueType, _Stored, int]:
    """Return the outcome, what to store, and the work that follows."""
    digest, seen = content_digest(article), seen_at(article, int(time.time()))
    if old is None:
        return pb.INGEST_OUTCOME_CREATED, _Stored(None, 1, seen, digest, article), queue.EVERYTHING
    _keep_sighting(article, old.article)
    revised = _without(article, _SIGHTING) != _without(old.article, _SIGHTING)
    if article.publish_time == old.article.publish_time:
        seen = old.seen
    new = _Stored(old.number, old.revision + revised, seen, digest, article)
    todo = (
        queue.REGROUP
        if _without(article, ["metadata"]) != _without(old.article, ["metadata"])
        else 0
    )
    if digest != old.digest or old.deleting:
        todo = queue.EVERYTHING
    changed = revised or old.deleting
    return pb.INGEST_OUTCOME_REVISED if changed else pb.INGEST_OUTCOME_UNCHANGED, new, todo


def _with_text_of(old: Article, poorer: Article) -> Article:
    """Take from a poorer copy only its place on the front page, a new headline and own fields."""
    article = Article()
    article.CopyFrom(old)
    if poorer.HasField("metadata"):
        article.metadata.CopyFrom(poorer.metadata)
    article.front_page_rank, article.front_page_area = (
        poorer.front_page_rank,
        poorer.front_page_area,
    )
    # What the scraper falls back on has a feed's or a front page's wording of the headline.
    if poorer.title and not poorer.HasField("fetch_time"):
        article.title = poorer.title
    return article


def _refuse(result: pb.IngestResult, reason: str, error: str) -> None:
    result.outcome, result.reason, result.error = pb.INGEST_OUTCOME_REFUSED, reason, error


def _taken_down(id_: str) -> str:
    return f"it was deleted as {id_!r}; `samestory store allow` (LiftTakedowns) lets it in again"


def _id_taken(old: Article, new: Article) -> str:
    def named(article: Article) -> str:
        day = article.publish_time.ToJsonString()[:10] if article.HasField("publish_time") else ""
        facts = ", ".join(filter(None, (shorten(article.outlet, 40), day)))
        return repr(shorten(article.title or article.text, 70)) + (f" ({facts})" if facts else "")

    return (
        f"{named(new)} is not the stored {named(old)}, which has the same id; keep both with "
        "--id-prefix or another id, or overwrite it with --replace (`replace` in the request)"
    )


def _load(connection: Connection, numbers: Iterable[int]) -> dict[str, _Stored]:
    columns = articles.c["id", "number", "revision", "seen", "digest"]
    rows = connection.execute(
        select(*columns, bodies.c.message, schema.queue.c.work)
        .select_from(articles.join(bodies).outerjoin(schema.queue))
        .where(among(articles.c.number, numbers))
    )
    return {
        row.id: _Stored(
            row.number,
            row.revision,
            row.seen,
            row.digest,
            Article.FromString(row.message),
            bool((row.work or 0) & queue.DELETE),
        )
        for row in rows
    }


def _keep_sighting(article: Article, old: Article) -> None:
    """Carry over when it was first fetched, and the best place it has had on the front page."""
    article.derived_id = old.derived_id
    if old.HasField("fetch_time"):
        article.fetch_time.CopyFrom(old.fetch_time)
    if old.front_page_rank > 0 and not 0 < article.front_page_rank < old.front_page_rank:
        article.front_page_rank, article.front_page_area = old.front_page_rank, old.front_page_area


def _without(article: Article, fields: Container[str]) -> list[Any]:
    return [pair for pair in article.ListFields() if pair[0].name not in fields]


def _row(stored: _Stored) -> dict[str, Any]:
    return listed(stored.article) | {
        "numeric_id": stored.article.numeric_id,
        "revision": stored.revision,
        "digest": stored.digest,
        "seen": stored.seen,
    }


def _write(connection: Connection, batch: Sequence[_Stored]) -> dict[str, int]:
    if new := [_row(stored) for stored in batch if stored.number is None]:
        connection.execute(articles.insert().values(language=""), new)
    if old := [{**_row(stored), "key": stored.number} for stored in batch if stored.number]:
        connection.execute(update(articles).where(articles.c.number == bindparam("key")), old)
    numbers = numbers_of(connection, (stored.article.id for stored in batch))
    upsert_rows(
        connection,
        bodies,
        [
            (numbers[article.id], sketch(article.title, article.text), article.SerializeToString())
            for article in (stored.article for stored in batch)
        ],
    )
    return numbers


def _index(connection: Connection, batch: Mapping[int, tuple[Article | None, Article]]) -> set[int]:
    """Bring the words and own fields of articles, each given as it was and is, up to date.

    Return those that were stored before, and that a filter may now find differently.
    """
    reworded, refielded = {}, {}
    for number, (old, new) in batch.items():
        if old is None or searched(old) != searched(new):
            reworded[number] = new
        if new.metadata != (old or Article()).metadata:
            refielded[number] = new
    save_tokens(connection, reworded)
    save_fields(connection, refielded)
    return {number for number in {*reworded, *refielded} if batch[number][0]}
