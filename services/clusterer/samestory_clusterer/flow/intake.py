"""Accepting articles. Any clusterer does this, and on PostgreSQL without the store's lock."""

import time
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy

from sqlalchemy import Connection

from samestory.errors import InvalidInput, Overloaded
from samestory.limits import MAX_ID_BYTES, check_article
from samestory.v1 import ingest_pb2
from samestory.v1.article_pb2 import Article
from samestory_clusterer.store import claims, queue, saving, schema
from samestory_clusterer.store.database import Conflict, Database
from samestory_clusterer.store.rows import upsert_rows

HOLD_SECONDS = 30
# Ingest stops first, so that there is room to cluster what it has accepted.
_HEADROOM_BYTES = 8 * 10**6
# Senders that bring the same new article collide, and the later one then finds it stored.
_RETRIES = 5


class Intake:
    def __init__(self, database: Database, max_pending: int) -> None:
        self._database = database
        self._max_pending = max_pending

    def accept(
        self,
        batch: Sequence[Article],
        more_follows: bool = False,
        replace: bool = False,
        sender: str = "polling",
    ) -> ingest_pb2.IngestArticlesResponse:
        """Store the valid articles, durably, and say what became of each."""
        response = ingest_pb2.IngestArticlesResponse()
        valid, results = [], []
        for article in batch:
            result = response.results.add(article_id=article.id[:MAX_ID_BYTES])
            try:
                check_article(article)
            except InvalidInput as error:
                result.outcome = ingest_pb2.INGEST_OUTCOME_REFUSED
                result.reason, result.error = error.reason, str(error)
            else:
                valid.append(article)
                results.append(result)
        if valid:
            self._database.check_room(_HEADROOM_BYTES + 3 * sum(one.ByteSize() for one in valid))
        for _ in range(_RETRIES):
            with suppress(Conflict):
                saved, response.receipt = self._save(valid, more_follows, replace, sender)
                break
        else:
            saved, response.receipt = self._save(valid, more_follows, replace, sender)
        self._database.wake()
        for result, outcome in zip(results, saved, strict=True):
            result.CopyFrom(outcome)
        return response

    def _save(
        self, batch: Sequence[Article], more_follows: bool, replace: bool, sender: str
    ) -> tuple[list[ingest_pb2.IngestResult], int]:
        with self._database.change() as connection:
            lane = queue.WAITING if more_follows else _lane(connection, sender, len(batch))
            # The backlog that one sender has made does not keep out another's few articles.
            waiting = queue.count(connection, schema.queue.c.lane <= lane) if batch else 0
            if waiting < self._max_pending:
                route = queue.Route(lane, sender)
                holds = more_follows and claims.may_hold(connection, sender)
                saved = saving.save(connection, list(map(deepcopy, batch)), replace, route)
                if holds:
                    until = int(time.time()) + HOLD_SECONDS
                    upsert_rows(connection, schema.holds, [(sender, until)])
                elif not more_follows:
                    queue.end_holds(connection)
                return saved
            queue.end_holds(connection)  # Or the queue could never empty.
        raise Overloaded(
            f"{waiting:,} articles are waiting to be clustered; send more later",
            reason="QUEUE_FULL",
        )


def _lane(connection: Connection, sender: str, size: int) -> int:
    """A few articles overtake every backlog, until their sender has filled a round with them."""
    if size > claims.QUICK_ROUND or claims.is_held(connection, sender):
        return queue.WAITING
    own = schema.queue.c.lane == queue.FRESH, schema.queue.c.sender == sender
    fits = queue.count(connection, *own) + size <= claims.QUICK_ROUND
    return queue.FRESH if fits else queue.WAITING
