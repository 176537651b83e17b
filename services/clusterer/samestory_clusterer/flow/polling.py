"""Scraping the configured outlets on a schedule. Only the writer does, so it happens once."""

import threading
import time
from collections.abc import Mapping
from typing import Any

import structlog
from sqlalchemy import delete, func, select, update

from samestory.errors import SamestoryError
from samestory.rpc.client import connect
from samestory.settings import Settings
from samestory.v1.article_pb2 import Article
from samestory.v1.ingest_pb2 import INGEST_OUTCOME_REFUSED
from samestory.v1.scraper_pb2 import OutletMemory, OutletOutcome, ScrapeOutletsRequest
from samestory.v1.scraper_pb2_grpc import ScraperServiceStub
from samestory_clusterer.flow.intake import Intake
from samestory_clusterer.flow.poll_memory import Remembered
from samestory_clusterer.flow.writer import Writer
from samestory_clusterer.store.articles import numbers_of, read_articles
from samestory_clusterer.store.database import Database, among, storable
from samestory_clusterer.store.rows import upsert_rows
from samestory_clusterer.store.schema import articles, polled_outlets, state

# A poll that failed as a whole, say with the scraper still starting, is soon tried again.
_RETRY_SECONDS = 30
_LONGEST_POLL_SECONDS = 3600

log = structlog.get_logger()


class Poller:
    def __init__(
        self,
        database: Database,
        intake: Intake,
        writer: Writer,
        settings: Settings,
        stopping: threading.Event,
    ) -> None:
        self._database = database
        self._intake = intake
        self._writer = writer
        self._settings = settings
        self._stopping = stopping
        self._call: Any = None
        self._remembered = Remembered(settings.data_dir)

    def run(self) -> None:
        interval = self._settings.clusterer.poll_minutes * 60
        due = 0.0
        while not self._stopping.wait(0.5):
            if not self._writer.lease or time.monotonic() < due:
                continue
            due = time.monotonic() + (interval or _RETRY_SECONDS)
            try:
                if not (interval and self._settings.scraper.outlets):
                    self._stand_down()
                    return
                problem = self._try_poll()
                if self._stopping.is_set():
                    return
                with self._database.write() as connection:
                    connection.execute(update(state).values(poll_error=storable(problem, 500)))
            except SamestoryError as error:
                problem = str(error)
            if problem:
                log.warning("polling failed", error=problem)
                due = min(due, time.monotonic() + _RETRY_SECONDS)

    def cancel(self) -> None:
        """Break off the poll in progress; a slow outlet must not hold up a shutdown."""
        if self._call:
            self._call.cancel()

    def _stand_down(self) -> None:
        """Nothing is polled, so the status must not go on showing an earlier run's troubles."""
        with self._database.write() as connection:
            connection.execute(update(state).where(state.c.poll_error != "").values(poll_error=""))
            if not self._settings.scraper.outlets:
                connection.execute(delete(polled_outlets))

    def _try_poll(self) -> str:
        """Return why the poll failed as a whole, if it did."""
        try:
            self._poll()
        except SamestoryError as error:
            return str(error)
        except Exception:
            log.exception("polling failed")
            return "internal error; see the clusterer's log"
        finally:
            self._remembered.save()
        return ""

    def _poll(self) -> None:
        """Ingest each outlet's articles as it finishes."""
        with self._database.read() as connection:
            held = among(articles.c.id, self._remembered.article_ids())
            urls = dict(connection.execute(select(articles.c.id, articles.c.url).where(held)).all())
        request = ScrapeOutletsRequest(memory=self._remembered.recall(urls))
        batch: list[Article] = []
        stored: dict[str, str] = {}
        polled: dict[str, str] = {}
        with connect(self._settings, "scraper") as channel:
            scraper = ScraperServiceStub(channel)
            self._call = scraper.ScrapeOutlets(request, timeout=_LONGEST_POLL_SECONDS)
            try:
                for reply in self._call:
                    if reply.HasField("article"):
                        batch.append(reply.article)
                    elif reply.HasField("outcome"):
                        stored |= self._ingest(batch)
                        batch = []
                        self._remember(reply.outcome.memory, stored)
                        polled[self._record(reply.outcome)] = reply.outcome.memory.key
            except SamestoryError as error:
                if error.reason == "NO_NETWORK":  # It comes after every outlet's outcome.
                    self._forget_others(polled)
                raise
        self._forget_others(polled)

    def _ingest(self, batch: list[Article]) -> dict[str, str]:
        """Return, by each article's id, the id under which it was stored, or "" if it was not."""
        sent = [article.id for article in batch]
        results = self._intake.accept(batch).results if batch else ()
        ids = ("" if one.outcome == INGEST_OUTCOME_REFUSED else one.article_id for one in results)
        return dict(zip(sent, ids, strict=True))

    def _remember(self, memory: OutletMemory, stored: Mapping[str, str]) -> None:
        """An article that was not sent, because it is unchanged, may still have moved up."""
        ranked = {
            page.article_id: page
            for page in memory.pages
            if page.front_page_rank and page.article_id not in stored
        }
        with self._database.read() as connection:
            held = read_articles(connection, numbers_of(connection, ranked).values()).values()
        risen = []
        for article in held:
            page = ranked[article.id]
            if not 0 < article.front_page_rank <= page.front_page_rank:
                article.front_page_rank = page.front_page_rank
                article.front_page_area = page.front_page_area
                risen.append(article)
        self._ingest(risen)
        for page in memory.pages:
            page.article_id = stored.get(page.article_id, page.article_id)
        self._remembered.keep(memory)

    def _record(self, outcome: OutletOutcome) -> str:
        """Note the outlet's state for the status, and return its name there."""
        name, now, error = storable(outcome.outlet, 200), int(time.time()), outcome.error
        if not error and outcome.failed_count and not outcome.read_count:
            error = f"none of its article pages could be read: {'; '.join(outcome.notes)}"
        with self._database.write() as connection:
            last = select(func.max(polled_outlets.c.succeeded)).where(
                polled_outlets.c.outlet == name
            )
            succeeded = connection.scalar(last) if error else now
            row = (name, now, succeeded, outcome.article_count, storable(error, 500))
            upsert_rows(connection, polled_outlets, [row])
            if not error:  # Whatever stopped the last poll is over.
                connection.execute(update(state).values(poll_error=""))
        return name

    def _forget_others(self, polled: Mapping[str, str]) -> None:
        """The others are no longer in the settings. `polled` maps names to keys in the memory."""
        self._remembered.keep_only(set(polled.values()))
        with self._database.write() as connection:
            connection.execute(
                delete(polled_outlets).where(~among(polled_outlets.c.outlet, polled))
            )
