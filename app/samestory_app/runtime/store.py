"""Reaching a lasting store, in a folder or behind a server, and filling it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from samestory.client import Client, Ingested
from samestory.errors import Misconfigured
from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory.v1.corrections_pb2 import StreamLabelsRequest
from samestory.v1.events_pb2 import EventFilter
from samestory.v1.ingest_pb2 import Backlog, GetArticleRequest
from samestory_app.files.rows import article_to_row, given_id
from samestory_app.runtime.launcher import PIPELINE, local_services
from samestory_app.terminal import err, one_line, progress

# Services inside this process are not restarted, so waiting longer for them does not help.
OWN_PATIENCE_SECONDS = 3
SERVER_PATIENCE_SECONDS = 60
_SHOWN_FAILURES = 20


@contextmanager
def open_store(
    settings: Settings, server: str | None, *, models: bool = False, create: bool = False
) -> Iterator[Client]:
    """Connect to `server`, or else open the store of the settings for the length of the block.

    Without `models` only the clusterer starts, which is quick and works beside a running `serve`.
    """
    if server:
        with Client(settings.changed("clusterer", address=server)) as client:
            yield client
        return
    from samestory_clusterer.store.database import sqlite_path

    path = sqlite_path(settings)
    if path and not create and not path.exists():
        raise Misconfigured(f"there is no store in {path.parent}; fill one with `samestory ingest`")
    settings = settings.changed("clusterer", writer=models, poll_minutes=0)
    names = PIPELINE if models else ("clusterer",)
    with local_services(settings, *names) as running, Client(running) as client:
        yield client


def wait_with_progress(client: Client, receipt: int = 0, *, remote: bool = False) -> Backlog:
    with progress() as bars:
        enriching, linking = bars.add_task("Enriching"), bars.add_task("Scoring")
        most = 0

        def show(backlog: Backlog) -> None:
            nonlocal most
            most = max(most, backlog.pending_count)
            bars.update(enriching, total=most, completed=most - backlog.unenriched_count)
            bars.update(linking, total=most, completed=most - backlog.unlinked_count)

        patience = SERVER_PATIENCE_SECONDS if remote else OWN_PATIENCE_SECONDS
        return client.wait(receipt, show, patience)


def ingest_and_wait(
    client: Client,
    articles: Sequence[Article],
    *,
    remote: bool = False,
    wait: bool = True,
    replace: bool = False,
) -> Ingested:
    """Send articles and see them clustered. Those refused or set aside are named, and are in
    the result's `refused`."""
    with progress() as bars:
        storing = bars.add_task("Storing", total=len(articles))
        result = client.ingest(
            articles, lambda count: bars.advance(storing, count), replace=replace
        )
    if wait:
        backlog = wait_with_progress(client, result.receipt, remote=remote)
        result.refused = refusals(client, articles, result, backlog)
    if wait and not remote:
        _wait_for_summaries(client)
    if result.poorer:
        err.print(
            f"samestory: {len(result.poorer):,} article(s) came with far less text than is stored, "
            "so the stored text was kept; --replace overwrites it"
        )
    for article_id, error in list(result.refused.items())[:_SHOWN_FAILURES]:
        err.print(one_line(f"article {article_id}: {error}"))
    if result.refused:
        err.print(f"samestory: {len(result.refused):,} article(s) could not be clustered")
    return result


def refusals(
    client: Client, articles: Sequence[Article], result: Ingested, backlog: Backlog
) -> dict[str, str]:
    """Why each of the articles that was refused or set aside was, by its id."""
    sent = {article.id for article in articles}
    failed = client.failed() if backlog.failed_count else ()
    return result.refused | {
        one.article_id: f"set aside: {one.error}" for one in failed if one.article_id in sent
    }


def _wait_for_summaries(client: Client) -> None:
    """A summariser plugin works in the background, which ends with this process."""
    if not (total := client.status().unsummarized_count):
        return
    with progress() as bars:
        bar = bars.add_task("Summarising", total=total)
        while (status := client.status()).unsummarized_count and not status.summary_problem:
            bars.update(bar, completed=total - status.unsummarized_count)
            time.sleep(0.2)
    if status.summary_problem:
        left = f"{status.unsummarized_count:,} event(s) keep their quoted summaries"
        err.print(one_line(f"samestory: {left}: {status.summary_problem}"))


def note_backlog(client: Client) -> None:
    """Say so if what is about to be shown is not all there is."""
    status = client.status()
    if pending := status.backlog.pending_count:
        idle = not status.worker_count
        advice = "; `samestory serve` or `samestory store finish` does that" if idle else ""
        err.print(f"samestory: {pending:,} article(s) are still to be clustered{advice}")
    if failed := status.backlog.failed_count:
        err.print(f"samestory: {failed:,} article(s) were set aside; see `samestory store failed`")


def export_rows(
    client: Client, full: bool, where: EventFilter | None = None
) -> Iterator[dict[str, Any]]:
    """Yield each article's id, event and story, and with `full` its fields and its original."""
    for stored in client.articles(full, where):
        article = stored.article
        row: dict[str, Any] = article_to_row(article) if full else {"id": given_id(article)}
        row["event"] = stored.event_id or None
        row["story"], row["story_title"] = stored.story_id or None, stored.story_title or None
        if full:
            row["reprint_of"] = stored.original_id or None
        yield row


def label_rows(client: Client) -> Iterator[dict[str, Any]]:
    """Yield the corrections as pairs of whole articles."""

    @lru_cache(maxsize=256)
    def row(article_id: str) -> dict[str, Any]:
        reply = client.ingest_service.GetArticle(GetArticleRequest(article_id=article_id))
        return article_to_row(reply.article.article)

    for reply in client.correction_service.StreamLabels(StreamLabelsRequest()):
        for label in reply.labels:
            yield {
                "a": row(label.left_id),
                "b": row(label.right_id),
                "label": int(label.same_event),
            }
