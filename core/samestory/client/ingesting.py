"""Sending articles in batches, and waiting until the clusterer has worked them off."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, pairwise

from samestory.client.replies import RETRY_SECONDS, short_name
from samestory.errors import Overloaded, Unavailable
from samestory.limits import message_batches
from samestory.v1 import ingest_pb2
from samestory.v1.article_pb2 import Article
from samestory.v1.ingest_pb2 import Backlog
from samestory.v1.ingest_pb2_grpc import IngestServiceStub

_BATCH = 500


@dataclass
class Ingested:
    """What became of the articles that were sent."""

    receipt: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    """How many were "created", "revised", "unchanged" and "refused"."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why each refused article was, by its id."""
    renamed: list[tuple[str, str]] = field(default_factory=list)
    """The id sent and the id stored, where a different article had the same derived id."""
    poorer: list[str] = field(default_factory=list)
    """The ids of those that came with a teaser of the stored text, which was kept."""


def send_articles(
    service: IngestServiceStub,
    articles: Iterable[Article],
    sender: str,
    replace: bool,
    on_progress: Callable[[int], None],
) -> Ingested:
    total = Ingested()
    for batch, following in pairwise(chain(message_batches(articles, _BATCH), [[]])):
        request = ingest_pb2.IngestArticlesRequest(
            articles=batch, more_follows=bool(following), replace=replace, sender=sender
        )
        reply = _send(service, request)
        total.receipt = reply.receipt
        for result in reply.results:
            total.outcomes[short_name(ingest_pb2.IngestOutcome.Name(result.outcome))] += 1
            if result.error:
                total.refused[result.article_id] = result.error
            if result.reason == "POORER_COPY":
                total.poorer.append(result.article_id)
            if result.stored_id:
                total.renamed.append((result.article_id, result.stored_id))
        on_progress(len(batch))
    return total


def _send(
    service: IngestServiceStub, request: ingest_pb2.IngestArticlesRequest
) -> ingest_pb2.IngestArticlesResponse:
    while True:
        try:
            return service.IngestArticles(request)
        except Overloaded as error:
            if error.reason != "QUEUE_FULL":
                raise
        time.sleep(RETRY_SECONDS)


def await_receipt(
    service: IngestServiceStub,
    request: ingest_pb2.AwaitReceiptRequest,
    patience: float,
    on_progress: Callable[[Backlog], None],
) -> Backlog:
    backlog, give_up = Backlog(), math.inf
    for reply in service.AwaitReceipt(request):
        # Only progress ends a problem: a worker also withdraws it for each new try.
        if _counts(reply.backlog) != _counts(backlog):
            give_up = math.inf
        backlog = reply.backlog
        on_progress(backlog)
        if backlog.pending_count and backlog.problem:
            give_up = min(give_up, time.monotonic() + patience)
            if time.monotonic() >= give_up:
                raise Unavailable(backlog.problem, reason="CLUSTERING_HELD_UP")
    return backlog


def _counts(backlog: Backlog) -> tuple[int, int, int]:
    return backlog.pending_count, backlog.unenriched_count, backlog.unlinked_count
