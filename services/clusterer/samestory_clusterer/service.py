"""The clusterer: the store, the workers that keep its events current, and the query API."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from samestory.plugins.listing import PluginServicer
from samestory.plugins.summarizer import load_summarizer
from samestory.settings import Settings
from samestory.telemetry import reporting
from samestory_clusterer.alerts.api import AlertServicer
from samestory_clusterer.alerts.firing import follow_changes
from samestory_clusterer.alerts.sending import Sender
from samestory_clusterer.analytics.servicer import AnalyticsServicer
from samestory_clusterer.api.corrections import CorrectionServicer
from samestory_clusterer.api.events import EventServicer
from samestory_clusterer.api.ingest import IngestServicer
from samestory_clusterer.api.status import StatusServicer
from samestory_clusterer.api.stories import StoryServicer
from samestory_clusterer.api.watching import Watching
from samestory_clusterer.coverage.servicer import CoverageServicer
from samestory_clusterer.flow.intake import Intake
from samestory_clusterer.flow.polling import Poller
from samestory_clusterer.flow.summarizing import SummaryWorker
from samestory_clusterer.flow.writer import Writer
from samestory_clusterer.peers import connect_peers
from samestory_clusterer.store.database import Database
from samestory_clusterer.topics.api import TopicServicer
from samestory_clusterer.topics.worker import TopicWorker


@contextmanager
def open_service(settings: Settings, draining: threading.Event) -> Iterator[Sequence[object]]:
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(settings)))
        peers = stack.enter_context(connect_peers(settings, database))
        intake = Intake(database, settings.clusterer.max_pending)
        writer = Writer(database, peers, settings, draining)

        def start(
            name: str, work: Callable[[], None], patience: float = settings.drain_seconds
        ) -> None:
            thread = threading.Thread(target=work, name=name, daemon=True)
            thread.start()
            # Work that does not end in time is as safe to cut off as by a crash.
            stack.callback(thread.join, patience)
            stack.callback(database.wake)
            stack.callback(draining.set)

        summaries = None
        if summarizer := load_summarizer(settings):
            summaries = SummaryWorker(summarizer, database, writer, peers.finder.enricher, draining)
        if settings.clusterer.writer:
            if summaries:
                start("summaries", summaries.run, patience=1)  # A server may take minutes.
            start("writer", writer.run)
            for name, worker in writer.workers.items():
                start(name, worker.run)
            start("topics", TopicWorker(database, writer, peers.enricher, settings, draining).run)
            start("alerts", lambda: follow_changes(database, writer, settings.alerts, draining))
            start("webhooks", Sender(database, writer, settings, draining).run)
            poller = Poller(database, intake, writer, settings, draining)
            start("poller", poller.run)
            stack.callback(poller.cancel)
        status = StatusServicer(database, writer, summaries)
        stack.enter_context(reporting(status.gauges))
        watching = Watching(database, draining)
        yield [
            IngestServicer(database, intake, writer, peers.linker, draining),
            EventServicer(database, peers, watching),
            StoryServicer(database, peers, watching),
            CorrectionServicer(database),
            status,
            PluginServicer(("algorithm", "summarizer"), settings),
            AnalyticsServicer(database, peers.linker),
            CoverageServicer(database, peers.linker, settings.clusterer.outlet_groups),
            TopicServicer(database, peers.linker),
            AlertServicer(database, peers.linker, settings.alerts),
        ]
